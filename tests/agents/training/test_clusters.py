"""Training where schedulers and notebooks run it."""

import errno
import fcntl
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

from icegames.agents import evaluate, train
from icegames.agents.training import trainer
from icegames.agents.training.config import load_config
from icegames.agents.training.curves import read_rows
from icegames.agents.training.run_folder import stored_config
from icegames.envs import IceGamesError, make_setup
from support.runs import TINY_TD, tiny_run, tiny_td_run

pytestmark = pytest.mark.slow
POND = make_setup("ice_dice", board="pond", max_cycles=5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(run):
    return Path(run, "agent.safetensors").read_bytes()


def sigterm_in_first_update(patch, algorithm):
    """It comes twice, as from a scheduler and from a wrapper that passes it on."""
    from icegames.agents.training import ppo, td

    kind = {"ppo": ppo.PPOLearner, "td": td.TDLearner}[algorithm]
    update = kind.update

    def signalled(learner, done):
        for _ in range(0 if learner.steps else 2):
            signal.raise_signal(signal.SIGTERM)
        return update(learner, done)

    patch.setattr(kind, "update", signalled)


@pytest.mark.parametrize(("algorithm", "make"), [("ppo", tiny_run), ("td", tiny_td_run)])
def test_sigterm_saves_and_the_run_ends_as_an_unbroken_one(algorithm, make, monkeypatch, capsys):
    unbroken, handler = make("unbroken", POND), signal.getsignal(signal.SIGTERM)
    sigterm_in_first_update(monkeypatch, algorithm)
    with pytest.raises(SystemExit, match="143"):
        make("broken", POND)
    assert ("--resume" in capsys.readouterr().err, len(read_rows(Path("broken")))) == (True, 1)
    assert signal.getsignal(signal.SIGTERM) is handler
    assert weights(train("ice_dice", out="broken", resume=True)) == weights(unbroken)


def test_it_saves_before_the_report_in_case_the_grace_runs_out(monkeypatch):
    unbroken, measure = tiny_td_run("unbroken", POND), trainer.measure

    def killed(config, learner):
        return sys.exit("killed") if learner.steps else measure(config, learner)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="killed"):
        sigterm_in_first_update(patch, "td")
        patch.setattr(trainer, "measure", killed)
        tiny_td_run("broken", POND)
    resumed = train("ice_dice", out="broken", resume=True)
    assert [row["steps"] for row in read_rows(resumed)] == [512, 1024, 2048]
    assert weights(resumed) == weights(unbroken)


def test_a_programs_own_handler_is_called_once_the_run_is_saved(monkeypatch):
    seen = []
    sigterm_in_first_update(monkeypatch, "td")
    before = signal.signal(signal.SIGTERM, lambda *_: seen.append(len(read_rows(Path("run")))))
    try:
        run = tiny_td_run("run", POND)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert (seen, read_rows(run)[-1]["steps"]) == ([1], 2048)


def test_jobs_that_start_together_get_a_folder_each(monkeypatch):
    check, others = trainer.check_opponent, []

    def start_another(config):  # before the first has written anything
        monkeypatch.setattr(trainer, "check_opponent", check)
        others.append(tiny_td_run(None, POND, seed=1))

    monkeypatch.setattr(trainer, "check_opponent", start_another)
    assert [tiny_td_run(None, POND), *others] == [Path(f"runs/ice_dice-{n}") for n in (1, 2)]
    assert train("ice_dice", resume=True) == others[0]


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_with_no_locks_works(number, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    tiny_td_run("local", POND)  # the kernels' cache has locks of its own
    monkeypatch.setattr(fcntl, "flock", refuse)
    assert weights(tiny_td_run("network/run", POND)) == weights("local")
    assert evaluate(POND, ["random"], games=2, records="network/games").games == 2
    assert train("ice_dice", out="local", resume=True)  # its lock file is still there
    said = capsys.readouterr().err
    assert ("'network/run' has no file locks" in said, "'network' has no" in said) == (True, True)


def test_progress_shows_in_a_notebook_but_not_in_a_file(monkeypatch):
    def shown_on(stream, progress=True):
        monkeypatch.setattr(sys, "stderr", stream)
        tiny_td_run(None, POND, progress=progress)
        evaluate(POND, ["random"], games=2, progress=progress)
        stream.seek(0)
        text = stream.read()
        return "step/s" in text, "game/s" in text

    assert shown_on(io.StringIO()) == (True, True)  # like a kernel's, it is no terminal
    assert shown_on(io.StringIO(), progress=False) == (False, False)
    with Path("log").open("w+") as log:
        assert shown_on(log) == (False, False)


@pytest.mark.parametrize(("backend", "check"), [("inline", "True"), ("pdf", "chosen == 'pdf'")])
def test_curves_are_drawn_whatever_backend_is_inherited(backend, check):
    program = f"""
import os
from icegames.agents.training.curves import draw_curves
assert draw_curves({{"": [{{"steps": 1, "first": 0.5}}]}}, "").startswith(b"\\x89PNG")
import matplotlib
chosen = matplotlib.get_backend(auto_select=False)
assert os.environ["MPLBACKEND"] == {backend!r} and {check}
"""
    env = os.environ | {"MPLBACKEND": backend}
    subprocess.run([sys.executable, "-c", program], env=env, check=True)


def test_what_an_sb3_callback_records_reaches_the_runs_events_and_outlives_a_resume():
    from stable_baselines3.common.callbacks import BaseCallback
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    class Notes(BaseCallback):
        def _on_step(self):
            self.logger.record("own/steps", self.num_timesteps)
            return True

        def _on_training_end(self):
            self.logger.record("own/ended", 1)

    run = tiny_run("run", POND, steps=256, callback=Notes())
    assert weights(run) == weights(tiny_run("plain", POND, steps=256))
    train("ice_dice", out=run, resume=True, steps=384, callback=Notes())
    logged = EventAccumulator(str(run)).Reload()
    assert [(e.step, e.value) for e in logged.Scalars("own/steps")] == [
        (n, n) for n in (128, 256, 384)
    ]
    assert [event.step for event in logged.Scalars("own/ended")] == [256, 384]
    assert [event.step for event in logged.Scalars("first")] == [128, 256, 384]


@pytest.mark.parametrize(
    ("game", "variant", "text"),
    [
        ("ice_dice", {"board": "mine.txt"}, "N..\n...\n..S"),
        ("ice_dice", {"boards": ["mine.txt", "pond"]}, "N..\n...\n..S"),
        ("glacier_collapse", {"cracks": "mine.txt"}, "NN\nNE\nNW\nNEN\nNES\nNW|NE"),
    ],
)
def test_a_run_needs_none_of_the_files_that_its_variants_name(game, variant, text):
    Path("home").mkdir()
    Path("home/mine.txt").write_text(text)
    settings = TINY_TD | {"td": TINY_TD["td"] | {"variants": [variant, {}]}}
    Path("home/config.toml").write_text(tomli_w.dumps(settings))
    run = train(game, "home/config.toml", out="run", callback=lambda _: False)
    train(game, "home/config.toml", out=run, resume=True, callback=lambda _: False)
    shutil.rmtree("home")
    assert read_rows(train(game, out=run, resume=True, steps=2560))[-1]["steps"] >= 2560


def test_a_runs_config_may_be_larger_than_one_that_is_typed():
    rows = ["N" + "." * 63, *["." * 64] * 62, "." * 63 + "S"]
    config = load_config(
        "ice_dice", None, {"algorithm": "td", "td": {"variants": [{"board": rows}] * 250}}
    )
    assert Path("config.toml").write_text(config.toml()) > 2**20
    assert stored_config(Path()) == config


def test_an_older_run_whose_variant_names_a_missing_file_still_opens():
    run = tiny_td_run("run", POND, steps=128)
    text = (run / "config.toml").read_text()
    (run / "config.toml").write_text(
        text.replace("variants = []", 'variants = [{board = "a.txt"}]')
    )
    assert stored_config(run).td.variants == [{"board": "a.txt"}]
    with pytest.raises(IceGamesError, match=r"a\.txt"):
        train("ice_dice", out=run, resume=True, steps=256)


def test_a_run_named_expert_does_not_become_its_own_opponent():
    settings = {"steps": 384, "self_play": {"opponents": {"expert": 1}}}
    settings["reports"] = {"opponent": "expert", "count": 3, "games": 4}
    other = tiny_run("other", POND, **settings)
    tiny_run("expert", POND, callback=lambda report: report["steps"] < 256, **settings)
    run = train("ice_dice", out="expert", resume=True)
    assert (weights(run), stored_config(run)) == (weights(other), stored_config(other))
    ours, theirs = (
        [row | {"seconds": 0, "clock": 0} for row in read_rows(r)] for r in (run, other)
    )
    assert ours == theirs
