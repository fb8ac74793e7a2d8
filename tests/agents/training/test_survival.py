"""A run outlives Ctrl-C, `kill -9` and a full disk, and goes on as if nothing had happened."""

import csv
import os
import resource
import signal
import subprocess
import time

import pytest

from icegames.agents import make_agent, train
from icegames.agents.training import ppo
from icegames.envs import IceGamesError, make_setup
from support.cli import COMMAND, icegames
from support.runs import TINY, TINY_FLAGS, contents, tiny_run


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
        ({"reports": {"opponent": "greedy"}}, "reports.opponent = 'walker'"),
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
