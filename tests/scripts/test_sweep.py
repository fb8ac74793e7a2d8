"""`icegames sweep` on this machine's cores."""

import json
import os
import signal
import subprocess
import time

import pytest

from icegames.agents.training.curves import read_curve
from icegames.envs import IceGamesError
from icegames.scripts.cli import build_app
from support.cli import COMMAND, icegames
from support.runs import TINY, TINY_FLAGS, contents, tiny_run

ROGUES = """
import os

def raises(env):
    raise RuntimeError("no luck")

def crashes(env):
    os._exit(1)
"""


def statuses(*words, cwd, code=0):
    common = ["sweep", "ice_dice", "--steps=256", "--out=out", "--workers=1", "--json", *TINY_FLAGS]
    done = icegames(*common, *words, cwd=cwd, code=code)
    assert "leaked" not in done.stderr
    runs = json.loads(done.stdout)["runs"]
    return [(run["status"], run["error"]) for run in runs]


@pytest.mark.slow
def test_a_sweep_does_only_what_is_missing_and_gives_the_runs_of_train(tmp_path):
    def run(epochs, seed, folder=None, **settings):
        folder = folder or tmp_path / "out" / f"learning.epochs={epochs}" / f"seed-{seed}"
        learning = TINY["learning"] | {"epochs": epochs}
        return tiny_run(folder, steps=256, seed=seed, learning=learning, **settings)

    finished, stopped = run(1, 0), run(3, 1, callback=lambda _: False)
    before, grid = contents(finished), ["--grid=learning.epochs=1,3", "--seeds=2"]
    assert statuses(*grid, cwd=tmp_path) == [("kept", None)] + [("trained", None)] * 3
    assert contents(finished) == before
    unbroken = run(3, 1, tmp_path / "unbroken")
    assert len({(f / "agent.safetensors").read_bytes() for f in (stopped, unbroken)}) == 1
    assert [row["steps"] for row in read_curve(stopped)] == [0, 128, 256]
    before = contents(tmp_path / "out")
    assert statuses(*grid, cwd=tmp_path) == [("kept", None)] * 4
    other = ["--steps=256", "--out=out", "--players=3", *TINY_FLAGS]
    assert (
        "players = 2" in icegames("sweep", "ice_dice", *grid, *other, cwd=tmp_path, code=2).stderr
    )
    assert contents(tmp_path / "out") == before


@pytest.mark.slow
def test_a_run_that_fails_or_crashes_stops_no_other(tmp_path):
    (tmp_path / "rogues.py").write_text(ROGUES)
    grid = "--grid=reports.opponent=rogues:crashes,rogues:raises,3,walker"
    invalid, crashed, raised, good = statuses(grid, "--seeds=1", cwd=tmp_path, code=1)
    assert "reports.opponent" in invalid[1]
    assert "died" in crashed[1]
    assert (raised[0], "no luck" in raised[1], good) == ("failed", True, ("trained", None))


@pytest.mark.parametrize(
    ("send", "number", "code"), [(os.kill, signal.SIGINT, 130), (os.killpg, signal.SIGTERM, 143)]
)
def test_a_signal_saves_the_run_in_progress_and_starts_no_other(send, number, code, tmp_path):
    """Docker signals only the main process, and SLURM and terminals the workers too."""
    words = "sweep ice_dice --board=pond --algorithm=td --steps=100000000000 --seeds=2 --workers=1"
    words += " --set=threads=1 --set=reports.games=4 --out=out"
    with subprocess.Popen(
        [*COMMAND, *words.split()], cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True
    ) as sweep:
        try:
            while not list(tmp_path.rglob("start.csv")):
                assert sweep.poll() is None, sweep.stderr.read()
                time.sleep(0.05)
            send(sweep.pid, number)
            said = sweep.communicate(timeout=300)[1].decode()
        finally:
            sweep.kill()
    assert (sweep.returncode, "Saved." in said, "Traceback" in said) == (code, True, False), said
    (run,) = tmp_path.rglob("seed-*")
    assert ((run / "checkpoint.safetensors").exists(), len(read_curve(run))) == (True, 2)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["learning.epochs"], "KEY=A,B"),
        (["learning.entropy=[0.1,0.2"], "brackets"),
        (["learning.entropy=[0.1,7],[0.1,0.2,0.3]"], r"entropy.1' = 7"),
        (["objective=[1,oposite]"], "opposite"),
        (["learning.epoch=1,2"], "Did you mean 'epochs'"),
        (["learning.epochs=1,1"], "twice"),
        (["players=2,3", "options.players=4"], "twice"),
        (["steps=1,2"], "twice"),
        (["seed=1,2"], "--seeds"),
        ([f"learning.{key}={','.join('123456789')}" for key in "abcd"], "limit"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_made(grid, message, tmp_path):
    words = ["sweep", "ice_dice", "--steps=128", f"--out={tmp_path / 'out'}"]
    with pytest.raises(IceGamesError, match=message):
        build_app()([*words, *(f"--grid={text}" for text in grid)], standalone_mode=False)
    assert not list(tmp_path.iterdir())
