"""What `train` leaves behind, and what it refuses."""

import csv
import json
import random
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

from icegames.agents import evaluate, make_agent, train
from icegames.agents.training.config import load_config
from icegames.agents.training.curves import read_rows
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.envs.common.files import shipped_names, shipped_path
from support.cli import icegames
from support.games import SETUPS, SMALL_BOARD
from support.runs import TINY, TINY_FLAGS, contents, tiny_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tiny_run(tmp_path_factory.mktemp("run"), seed=7)


def weights(folder):
    return (folder / "agent.safetensors").read_bytes()


@pytest.mark.slow
def test_a_run_holds_its_config_versions_curves_and_weights(run):
    config = tomllib.loads((run / "config.toml").read_text())
    assert (config["game"], config["seed"], config["options"]["players"]) == ("ice_dice-v0", 7, 2)
    assert json.loads((run / "versions.json").read_text())["libraries"]["numpy"] == np.__version__
    rows = list(csv.DictReader((run / "progress.csv").read_text().splitlines()))
    assert [row["steps"] for row in rows] == ["256", "512"]
    assert float(rows[0]["learning_rate"]) > float(rows[1]["learning_rate"])
    events = EventAccumulator(str(run)).Reload().Scalars("entropy")
    assert [e.value for e in events] == pytest.approx([float(row["entropy"]) for row in rows])
    assert np.asarray(Image.open(run / "curve.png")).std() > 0
    assert safetensors.numpy.load_file(run / "best" / "agent.safetensors")


@pytest.mark.slow
def test_tensorboard_gets_the_settings_and_each_report_once_whatever_a_crash_left(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (events,) = copy.glob("events.*")
    events.write_bytes(events.read_bytes()[:-200])
    train("ice_dice", out=copy, resume=True, steps=640)
    logged = EventAccumulator(str(copy)).Reload()
    assert [event.step for event in logged.Scalars("first")] == [256, 512, 640]
    (start,) = logged.PluginTagToContent("hparams").values()
    settings = parse_session_start_info_plugin_data(start).hparams
    assert (settings["seed"].number_value, settings["network.view"].string_value) == (7, "moves")


@pytest.mark.slow
def test_a_dict_is_a_config(run, tmp_path):
    config = tomllib.loads((run / "config.toml").read_text())
    assert weights(train("ice_dice", config, out=tmp_path)) == weights(run)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_run_and_its_config_repeats_it(run, tmp_path):
    assert weights(train("ice_dice", run / "config.toml", out=tmp_path / "same")) == weights(run)
    assert weights(tiny_run(tmp_path / "other", seed=8)) != weights(run)


@pytest.mark.slow
def test_minutes_take_the_place_of_steps_and_are_the_total_when_resuming(tmp_path):
    def last_report(**settings):
        train("ice_dice", out=tmp_path, **settings)
        return read_rows(tmp_path)[-1]

    first = last_report(**TINY | {"steps": None, "minutes": 0.005})
    assert first["seconds"] >= 0.3
    assert "steps" not in tomllib.loads((tmp_path / "config.toml").read_text())
    assert last_report(resume=True) == first
    with pytest.raises(IceGamesError, match="minutes is the total"):
        last_report(resume=True, minutes=0.001)
    longer = last_report(resume=True, minutes=first["seconds"] / 60 + 0.001)
    assert longer["steps"] > first["steps"]
    assert longer["seconds"] >= first["seconds"] + 0.06
    assert longer["learning_rate"] < 1e-3  # most of the time was over: it starts at 3e-3
    assert last_report(resume=True, steps=int(longer["steps"]) + 1)["steps"] > longer["steps"]


@pytest.mark.slow
def test_the_trainer_and_its_curves_import_no_torch(tmp_path):
    program = """
import pathlib, sys
from icegames.agents.training import curves, trainer
row = {"steps": 1, "first": 0.5, "seconds": 1, "clock": 1}
curves.Curves(pathlib.Path(), "", {"seed": 1}).write([row])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_the_best_agent_is_that_of_the_best_report(tmp_path):
    reports = {"count": 8, "games": 40, "opponent": "random"}
    tiny_run(tmp_path, steps=1024, options={"board": SMALL_BOARD}, reports=reports)
    rows = list(csv.DictReader((tmp_path / "progress.csv").read_text().splitlines()))
    setup = make_setup("ice_dice", board=SMALL_BOARD)
    again = evaluate(setup, [tmp_path / "best", "random"], games=40, seed=2**32).agents[0]
    assert again.reward.mean == pytest.approx(max(float(row["reward"]) for row in rows))


@pytest.mark.slow
def test_the_exact_chance_can_be_logged_as_a_curve(tmp_path):
    tiny_run(tmp_path, options={"board": SMALL_BOARD}, reports=TINY["reports"] | {"exploit": True})
    rows = csv.DictReader((tmp_path / "progress.csv").read_text().splitlines())
    assert [0 < float(row["against_best_reply"]) < 0.6 for row in rows] == [True, True]


@pytest.mark.slow
@pytest.mark.parametrize("view", ["moves", "plain"])
@pytest.mark.parametrize("name", ["hill", "generated", "solo", "thin_ice"])
def test_any_options_train_and_the_agent_plays(name, view, tmp_path):
    game, options = SETUPS[name]
    env = game.env(**options)
    tiny_run(tmp_path, env.setup.name, steps=128, options=options, network={"view": view})
    env.reset(seed=0)
    for sample in (False, True):
        agent = make_agent(tmp_path, env, sample=sample)
        chances, mask = agent.action_probabilities(env), env.last()[0]["action_mask"]
        assert chances @ mask == pytest.approx(1)
        assert chances[agent.act(env)] > 0


@pytest.mark.slow
def test_a_run_needs_no_board_file_afterwards(tmp_path):
    (tmp_path / "mine.txt").write_text("\n".join(SMALL_BOARD))
    (tmp_path / "mine.toml").write_text('[options]\nboard = "mine.txt"\n')
    train("ice_dice", tmp_path / "mine.toml", out=tmp_path / "run", **TINY)
    (tmp_path / "mine.txt").unlink()
    env = ice_dice_v0.env(board=SMALL_BOARD)
    env.reset(seed=0)
    assert env.last()[0]["action_mask"][make_agent(tmp_path / "run", env).act(env)]


def test_loading_leaves_the_global_generators_alone(run):
    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before, batch = generators(), ice_dice_v0.batch(4)
    batch.reset()
    make_agent(run, batch, sample=True).act(batch)
    assert generators() == before


def test_a_run_refuses_other_options(run):
    with pytest.raises(IceGamesError, match="trained with players=2, not 3"):
        make_agent(run, ice_dice_v0.env(players=3))


def test_a_folder_that_holds_anything_is_never_overwritten(run, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for folder in (run, tmp_path):
        before = contents(folder)
        with pytest.raises(IceGamesError, match="not empty"):
            tiny_run(folder)
        assert contents(folder) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"step": 5}, "Did you mean 'steps'"),
        ({"learning": {"epoch": 2}}, "Did you mean 'epochs'"),
        ({"learning": {"gamma": 2}}, "learning.gamma"),
        ({"learning": {"games": 65_536, "rollout": 4096}, "steps": 10**9}, "GB"),
        ({"learning": 3}, "learning"),
        ({"steps": 0}, "steps"),
        ({"minutes": 1}, "either steps or minutes"),
        ({"steps": None, "minutes": 0}, "minutes"),
        ({"algorithm": "dqn"}, "algorithm.*'ppo'"),
        ({"options": {"playrs": 3}}, "Did you mean 'players'"),
        ({"self_play": {"opponents": {"walkr": 1}}}, "Did you mean 'walker'"),
        ({"self_play": {"opponents": {}}}, "at least one opponent"),
        ({"reports": {"opponent": "nobody"}}, "Unknown agent"),
        ({"reports": {"exploit": True}, "options": {"players": 3}}, "(?i)two|2 players"),
        ({"device": "cuda:99"}, "--device cpu"),
        ({"config": "glacier_collapse"}, "config is for"),
        ({"config": "missing.toml"}, "missing.toml"),
        ({"config": {"stepz": 1}}, "Did you mean 'steps'"),
        ({"callback": 3}, "callback is a function"),
        ({"policy": dict}, "subclass of"),
        ({"policy": "nowhere:Policy"}, "Cannot load the policy"),
        ({"init": "missing"}, "no run folder"),
        ({"resume": True}, "no run to resume"),
    ],
)
def test_bad_settings_are_named_and_no_folder_is_made(settings, message, tmp_path):
    with pytest.raises(IceGamesError, match=message):
        tiny_run(tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", sorted(set(shipped_names("presets")) - {"defaults", "td"}))
def test_each_preset_loads(name):
    preset = tomllib.loads(shipped_path("presets", name).read_text())
    assert load_config(preset["game"], name, {}).steps == preset["steps"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["agent.json", "agent.safetensors", "checkpoint.safetensors", "config.toml"]
)
def test_a_cut_or_changed_file_loads_rightly_or_gets_a_clear_error(run, name, tmp_path):
    copy, whole = shutil.copytree(run, tmp_path / "run"), (run / name).read_bytes()
    batch, rng, refused = ice_dice_v0.batch(8, seed=0), random.Random(0), 0
    batch.reset()
    expected = make_agent(run, batch, sample=True).action_probabilities(batch)
    for trial in range(24):
        at = rng.randrange(len(whole) if trial % 3 else min(len(whole), 400))
        changed = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        (copy / name).write_bytes(changed if trial % 2 else whole[:at])
        try:
            if name.startswith(("checkpoint", "config")):
                train("ice_dice", out=copy, resume=True, steps=512)
            found = make_agent(copy, batch, sample=True).action_probabilities(batch)
        except IceGamesError:
            refused += 1
        else:
            assert np.array_equal(found, expected)
    assert refused >= 12


def test_foreign_weights_and_later_versions_are_refused(run, tmp_path):
    copy, setup = shutil.copytree(run, tmp_path / "run"), make_setup("ice_dice")
    safetensors.numpy.save_file({"w": np.zeros(3)}, copy / "agent.safetensors")
    with pytest.raises(IceGamesError, match="not in the 'icegames-weights' format"):
        make_agent(copy, setup)
    torch.save({"w": 1}, copy / "agent.safetensors")
    with pytest.raises(IceGamesError, match="not a safetensors file"):
        make_agent(copy, setup)
    card = json.loads((copy / "agent.json").read_text())
    (copy / "agent.json").write_text(json.dumps(card | {"version": 99}))
    with pytest.raises(IceGamesError, match="Upgrade icegames"):
        make_agent(copy, setup)


@pytest.mark.slow
def test_the_commands_train_number_their_runs_and_compare_them(run, tmp_path):
    (tmp_path / "runs" / "ice_dice-4").mkdir(parents=True)
    words = ["train", "ice_dice", "--players", 3, "--steps", 256, "--json", *TINY_FLAGS]
    done = icegames(*words, cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (report["run"], report["evaluation"]["options"]["players"]) == ("runs/ice_dice-5", 3)
    assert "step/s" not in done.stderr
    odd_name = (tmp_path / report["run"]).rename(tmp_path / "_$\\odd$")
    icegames("compare", run, odd_name, "--out", "both.png", cwd=tmp_path)
    assert Image.open(tmp_path / "both.png").width > 500
    assert "exists" in icegames("compare", run, "--out", "both.png", cwd=tmp_path, code=2).stderr
