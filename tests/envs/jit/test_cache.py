"""The cache of compiled kernels, in processes of their own."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# Prints a digest of some games, which must not depend on how the kernels came to be.
PLAY = """
import hashlib, sys
from icegames.envs import Batch, make_setup
for game in sys.argv[1:]:
    batch, digest = Batch(make_setup(game, max_cycles=20), 16, seed=0), hashlib.sha256()
    out = batch.reset()
    for _ in range(80):
        out = batch.step(out.action_mask.shape[1] - 1 - out.action_mask[:, ::-1].argmax(1))
        digest.update(out.observation.tobytes() + out.rewards.tobytes())
    print(digest.hexdigest())
"""
# The least that compiles anything: a draw from the dice.
DRAW = """
from icegames.envs.core.dice import draw, new_dice
print(draw(new_dice(0, 1), 1000))
"""
# The least that compiles something of a game: its scores, on a blank state.
SCORE = """
import sys
from icegames.envs import Positions, make_setup
for setup in map(make_setup, sys.argv[1:]):
    print(Positions(setup, setup.new_states(1)).scores())
"""
GAMES = ("ice_dice", "glacier_collapse")


def start(script, *words, **variables):
    command = [sys.executable, "-c", script, *words]
    variables = os.environ | {name: str(value) for name, value in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=variables, **pipes)


def finish(process):
    output, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    return output, errors.count("compiling")


@pytest.fixture
def copy(tmp_path):
    """The package, copied to a folder for PYTHONPATH."""
    for part in ("envs", "agents", "configs"):
        source = Path(importlib.util.find_spec(f"icegames.{part}").origin).parent
        shutil.copytree(source, tmp_path / "icegames" / part, ignore=lambda *_: ["__pycache__"])
    return tmp_path


def test_games_compiled_in_separate_processes_work_together_in_one(tmp_path):
    apart = [finish(p) for p in [start(PLAY, game, NUMBA_CACHE_DIR=tmp_path) for game in GAMES]]
    assert [notices for _, notices in apart] == [1, 1]
    together = finish(start(PLAY, *GAMES, NUMBA_CACHE_DIR=tmp_path))
    assert together == ("".join(output for output, _ in apart), 0)


def test_eight_processes_can_start_at_once_on_a_cold_cache(tmp_path):
    processes = [start(DRAW, NUMBA_CACHE_DIR=tmp_path) for _ in range(8)]
    (output,) = {finish(process)[0] for process in processes}
    assert finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 0)


def test_an_edit_to_a_helper_in_another_file_takes_effect(copy):
    before = finish(start(DRAW, PYTHONPATH=copy))[0]
    dice = copy / "icegames/envs/core/dice.py"
    dice.write_text(dice.read_text().replace("* count) >> 32", "* count) >> 63"))
    assert before != finish(start(DRAW, PYTHONPATH=copy))[0] == "0\n"


def test_an_edit_compiles_again_just_what_it_may_change(copy):
    def compiled(**variables):
        errors = start(SCORE, *GAMES, PYTHONPATH=copy, **variables).communicate()[1]
        return re.findall(r"compiling the rules for (\w+)", errors)

    assert compiled() == list(GAMES)
    edits = {"jit/bits.py": GAMES, "glacier/cracks.py": GAMES[1:], "ice_dice/game.py": GAMES[:1]}
    for name, games in edits.items():
        file = copy / "icegames/envs" / name
        file.write_text(file.read_text() + "# edited\n")
        assert compiled() == list(games)
    assert compiled(NUMBA_BOUNDSCHECK=2) == list(GAMES)
    assert compiled() == []


def test_an_edit_to_the_file_that_gathers_a_game_takes_effect(copy):
    before = finish(start(SCORE, GAMES[1], PYTHONPATH=copy))[0]
    with (copy / "icegames/envs/glacier/game.py").open("a") as file:
        file.write("from icegames.envs.glacier.moves import idle_action as payoff\n")
        file.write("from icegames.envs.glacier.rules import next_on_ice as standing\n")
    assert finish(start(SCORE, GAMES[1], PYTHONPATH=copy))[0] != before


def test_a_cache_is_shared_between_installs_and_processors(copy, tmp_path):
    cache = {"NUMBA_CACHE_DIR": tmp_path / "kernels"}
    output = finish(start(DRAW, **cache))[0]
    assert finish(start(DRAW, NUMBA_CPU_NAME="generic", **cache)) == (output, 1)
    assert finish(start(DRAW, PYTHONPATH=copy, **cache)) == (output, 0)


def test_a_cache_that_cannot_be_written_to_is_still_read(tmp_path):
    output = finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path))[0]
    read_only = "import os; os.access = lambda *_, **__: False"  # root ignores permissions
    assert finish(start(read_only + DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 0)


@pytest.mark.parametrize("error", ["ENOLCK", "ENOSYS"])
def test_a_cache_works_on_a_disk_without_locks(tmp_path, error):
    no_locks = f"""
import errno, fcntl
def refuse(*_): raise OSError(errno.{error}, "No locks available")
fcntl.flock = fcntl.lockf = refuse"""
    notices = [finish(start(no_locks + DRAW, NUMBA_CACHE_DIR=tmp_path))[1] for _ in range(2)]
    assert notices == [1, 0]


def test_turning_the_compiler_off_is_explained():
    errors = start(DRAW, NUMBA_DISABLE_JIT=1).communicate()[1]
    assert "IceGamesError: icegames cannot run with NUMBA_DISABLE_JIT" in errors


def test_a_read_only_install_with_no_writable_home_works(copy):
    # Root ignores permissions, so a file stands wherever a cache folder would be made.
    for folder in [path for path in copy.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    home = copy / "icegames/__pycache__"
    variables = {"PYTHONPATH": copy, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    assert finish(start(DRAW, **variables)) == (finish(start(DRAW))[0], 1)
    assert not list(copy.rglob("*.nbc"))


def test_a_damaged_cache_is_compiled_again(tmp_path):
    output = finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path))[0]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 1)
    assert finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 0)


def test_a_cache_with_one_wrong_bit_is_compiled_again(tmp_path):
    output = finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path))[0]
    for file in tmp_path.rglob("*.nbc"):
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1  # inside compiled code, so that the file still unpickles
        file.write_bytes(content)
    assert finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 1)
    assert finish(start(DRAW, NUMBA_CACHE_DIR=tmp_path)) == (output, 0)
