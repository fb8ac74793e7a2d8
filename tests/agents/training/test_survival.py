"""A run outlives Ctrl-C, `kill -9` and a full disk, and goes on as if nothing had happened."""

import csv
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from icegames.agents import make_agent, train
from icegames.agents.training import ppo
from icegames.envs import IceGamesError, make_setup
from support.cli import COMMAND, icegames
from support.entrants import write_run
from support.runs import TINY, TINY_FLAGS, contents, tiny_run, tiny_td_run


def steps_logged(folder):
    return [int(row["steps"]) for row in csv.DictReader((folder / "progress.csv").open())]


@pytest.fixture
def endless(tmp_path):
    """A trainer that saves after every update, once it has done so for the first time."""
    words = ["train", "ice_dice", "--out", tmp_path, "--steps", "1280000", *TINY_FLAGS]
    process = subprocess.Popen(
        [*COMMAND, *words, "--set=reports.count=10000"],
        stderr=subprocess.PIPE,
        text=True,
        # A test stops this process, and a stopped member can get its whole group hung up.
        start_new_session=True,
    )
    while not (tmp_path / "curve.png").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    yield process
    process.kill()
    process.communicate()


def go_on(folder):
    steps = steps_logged(folder)[-1] + 3 * 128
    train("ice_dice", out=folder, resume=True, steps=steps)
    assert steps_logged(folder) == list(range(128, steps + 1, 128))


@pytest.mark.slow
@pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])
def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(game, tmp_path, monkeypatch):
    settings = {"steps": 1024, "reports": TINY["reports"] | {"count": 4}}
    unbroken = tiny_run(tmp_path / "unbroken", game, **settings)
    update = ppo.PPOLearner.update

    def update_and_press_ctrl_c(learner, done):
        if learner.steps in (256, 512):  # neither update ends on a report
            os.kill(os.getpid(), signal.SIGINT)
        return update(learner, done)

    monkeypatch.setattr(ppo.PPOLearner, "update", update_and_press_ctrl_c)
    for resume in (False, True):
        with pytest.raises(KeyboardInterrupt):
            tiny_run(tmp_path / "broken", game, resume=resume, **settings)
    broken = train(game, out=tmp_path / "broken", resume=True)
    assert steps_logged(broken) == [256, 384, 512, 640, 768, 1024]
    assert (broken / "agent.safetensors").read_bytes() == (
        unbroken / "agent.safetensors"
    ).read_bytes()


@pytest.mark.slow
def test_ctrl_c_saves_and_a_second_trainer_is_kept_out(endless, tmp_path):
    for resume in (False, True):
        with pytest.raises(IceGamesError, match="Another trainer"):
            train("ice_dice", out=tmp_path, resume=resume)
    endless.send_signal(signal.SIGINT)
    message = endless.stderr.read()
    assert (endless.wait(), "--resume" in message, "Traceback" in message) == (130, True, False)
    go_on(tmp_path)


@pytest.mark.slow
def test_every_moment_of_a_run_is_whole_and_kill_9_loses_no_checkpoint(endless, tmp_path):
    for moment in range(25):  # a stopped process leaves on disk what a killed one would
        time.sleep(0.003 * moment)
        endless.send_signal(signal.SIGSTOP)
        make_agent(tmp_path, make_setup("ice_dice"))
        assert steps_logged(tmp_path)[0] == 128
        endless.send_signal(signal.SIGCONT)
    while not list(tmp_path.glob(".checkpoint*.tmp")):
        assert endless.poll() is None
    endless.kill()
    endless.wait()
    go_on(tmp_path)
    assert not list(tmp_path.rglob("*.tmp"))


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    tiny_run(tmp_path, steps=256, network={"width": 128})
    before = contents(tmp_path)
    room = (tmp_path / "checkpoint.safetensors").stat().st_size // 2

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    words = ["train", "ice_dice", "--out", tmp_path, "--resume", "--steps", 1024]
    assert "Cannot write" in icegames(*words, code=2, preexec_fn=fill_disk).stderr
    for name in ("checkpoint.safetensors", "agent.safetensors", "progress.csv"):
        assert (tmp_path / name).read_bytes() == before[tmp_path / name]
    train("ice_dice", out=tmp_path, resume=True, steps=384)
    assert steps_logged(tmp_path) == [128, 256, 384]


@pytest.mark.slow
def test_resuming_refuses_settings_that_would_make_it_another_run(tmp_path):
    tiny_run(tmp_path, steps=128)
    before = contents(tmp_path)
    for change, message in [
        ({"seed": 1}, "seed = 0, not 1"),
        ({"options": {"players": 3}}, "options.players = 2, not 3"),
    ]:
        with pytest.raises(IceGamesError, match=message):
            train("ice_dice", out=tmp_path, resume=True, **change)
    with pytest.raises(IceGamesError, match="plays ice_dice-v0"):
        train("glacier_collapse", out=tmp_path, resume=True)
    assert contents(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": 100}, "256 steps already"),
        ({"reports": {"opponent": "wlaker"}}, "reports.opponent, 'wlaker', cannot be made"),
        ({"reports": {"exploit": True}}, "reports.exploit"),
        (None, "no checkpoint"),
    ],
)
def test_resuming_never_spoils_what_a_run_has(change, message, tmp_path):
    tiny_run(tmp_path, steps=256)
    if change is None:
        (tmp_path / "checkpoint.safetensors").unlink()
    before = contents(tmp_path)
    with pytest.raises(IceGamesError, match=message):
        train("ice_dice", out=tmp_path, resume=True, **change or {})
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_run_that_plays_another_run_resumes_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = make_setup("ice_dice", board="pond")
    tiny_run("teacher", game, steps=128)
    tiny_run("pupil", game, steps=128, self_play={"opponents": {"teacher:sample=true": 1}})
    monkeypatch.chdir("pupil")
    assert steps_logged(train("ice_dice", out=".", resume=True, steps=256)) == [128, 256]


def reports(folder):
    rows = csv.DictReader((folder / "progress.csv").read_text().splitlines())
    return [{k: v for k, v in row.items() if k not in ("seconds", "clock")} for row in rows]


def weights(folder):
    return (folder / "agent.safetensors").read_bytes()


FRAGILE = """
import pathlib

class Agent:
    def __init__(self, env):
        assert not pathlib.Path("factory").exists(), "oops"

    def act(self, env):
        assert not pathlib.Path("act").exists(), "oops"
        return env.observe(env.agent_selection)["action_mask"].argmax()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("make", "fault"), [(tiny_run, "act"), (tiny_td_run, "factory")])
def test_an_opponent_that_fails_in_a_report_is_named_and_costs_no_learning(
    make, fault, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("fragile.py").write_text(FRAGILE)
    settings = {"reports": TINY["reports"] | {"opponent": "fragile:Agent", "count": 4}}
    settings["options"] = {"max_cycles": 5}
    unbroken, broken = make("unbroken", **settings), Path("broken")
    with pytest.raises(IceGamesError, match=r"reports\.opponent, 'fragile:Agent', .*oops"):
        make(broken, callback=lambda _: Path(fault).touch(), **settings)
    assert (len(reports(broken)), weights(broken) != weights(broken / "best")) == (1, True)

    other = shutil.copytree(broken, Path("other"))
    train("ice_dice", out=other, resume=True, reports={"opponent": "greedy"})
    assert weights(other) == weights(unbroken)
    assert [row["opponent_changes"] for row in reports(other)] == ["", "1", "1", "1"]

    Path(fault).unlink()
    train("ice_dice", out=broken, resume=True)
    assert (weights(broken), reports(broken)) == (weights(unbroken), reports(unbroken))


@pytest.mark.slow
def test_a_finished_run_is_measured_against_a_new_opponent_once(tmp_path):
    tiny_td_run(tmp_path, reports=TINY["reports"] | {"opponent": "random"})
    for _ in range(2):
        train("ice_dice", out=tmp_path, resume=True, reports={"opponent": "greedy"})
    assert steps_logged(tmp_path) == [1024, 2048, 2048]
    assert 'opponent = "greedy"' in (tmp_path / "config.toml").read_text()
    assert weights(tmp_path / "best") == weights(tmp_path)


@pytest.mark.slow
def test_a_run_goes_on_when_a_run_that_it_plays_has_moved(tmp_path, monkeypatch):
    def against(run):
        played = {"opponents": {f"{run}:sample=true": 1}}
        return {"self_play": played, "reports": TINY["reports"] | {"opponent": run}}

    monkeypatch.chdir(tmp_path)
    teacher = write_run(Path("teacher"), make_setup("ice_dice"))
    unbroken = tiny_run("unbroken", **against("teacher"))
    told = tiny_run("told", callback=lambda _: False, **against("teacher"))
    untold, without_copy = (shutil.copytree(told, Path(name)) for name in ("untold", "old"))
    shutil.rmtree(without_copy / "opponents")
    teacher.rename("moved")
    write_run(Path("stranger"), make_setup("ice_dice"), seed=1)
    with pytest.raises(IceGamesError, match=r"has self_play\.opponents"):
        train("ice_dice", out=told, resume=True, **against("stranger"))
    for folder, changes in [
        (untold, {}),
        (told, against("moved")),
        (without_copy, against("moved")),
    ]:
        train("ice_dice", out=folder, resume=True, **changes)
        assert (weights(folder), reports(folder)) == (weights(unbroken), reports(unbroken))


@pytest.mark.slow
def test_files_that_another_program_has_open_do_not_stop_training(tmp_path, monkeypatch, capsys):
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name in ("progress.csv", "curve.png") and target.exists():
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        tiny_td_run(tmp_path, reports=TINY["reports"] | {"count": 4})
    assert capsys.readouterr().err.count("progress.csv is read-only or open") == 1
    assert steps_logged(tmp_path) == [512]
    train("ice_dice", out=tmp_path, resume=True)
    assert steps_logged(tmp_path) == [512, 1024, 1536, 2048]
