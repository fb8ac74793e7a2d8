"""`--ray` on a real cluster of two nodes, which cannot see the folder that the command runs in."""

import json
import re
import sys
from pathlib import Path

import pytest

from icegames.envs import make_setup
from support.cli import COMMAND
from support.entrants import write_run, write_users_module
from support.ray_cluster import LOOPBACK, Confined, wait_for
from support.runs import TINY_TD_FLAGS, tiny_td_run

# On a node it notes which process plays there. While `hold` exists, it stops in mid-job.
WITNESS = """
import os, pathlib, time

class Witness(Drifter):
    moves = 0

    def act(self, env):
        self.moves += 1
        if self.moves == 200 and "NODE" in os.environ:
            assert not os.path.exists({folder!r} + "/mine.py")
            home = pathlib.Path.home()
            note = f"node{{os.environ['NODE']}}-{{os.getpid()}}-{{os.getppid()}}"
            (home / note).touch()
            while (home / "hold").exists():
                time.sleep(0.1)
        return super().act(env)
"""


# It saves an SB3 model whose layers only the driver's folder defines.
SAVING = """
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from icegames.agents.sb3 import OneSeatVecEnv
from icegames.envs import make_setup
from my_layers import Bent

env = VecNormalize(OneSeatVecEnv(make_setup("ice_dice", max_cycles=10), 4, seed=0))
settings = {"policy_kwargs": {"activation_fn": Bent}, "n_steps": 16, "seed": 0}
MaskablePPO("MlpPolicy", env, **settings).learn(1).save("model")
env.save("stats.pkl")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    write_users_module(folder, WITNESS.format(folder=str(folder)))
    write_run(folder / "run", make_setup("ice_dice", max_cycles=10))
    return folder


def test_a_cluster_gives_the_local_results_even_if_it_loses_a_worker_and_a_node(folder):
    evaluate = [*COMMAND, "evaluate", "ice_dice", "mine:Witness", "walker", "--max-cycles", 10]
    evaluate += ["--games", 600, "--json", "--records"]
    tournament = [*COMMAND, "tournament", "ice_dice", folder / "run", "mine:Witness", "greedy"]
    tournament += ["sb3:model.zip:normalize=stats.pkl", "--games", 100, "--json"]
    (folder / "my_layers.py").write_text("import torch\nclass Bent(torch.nn.Softsign): pass")
    with Confined() as box:
        box.run(sys.executable, "-c", SAVING, cwd=folder)
        local = box.run(*evaluate, "local.jsonl", "--workers", 1, cwd=folder).stdout
        local_ratings = box.run(*tournament, "--workers", 1, cwd=folder).stdout
        address = box.start_cluster(hidden=folder)

        (box.home / "hold").touch()
        driver = box.start(*evaluate, "ray.jsonl", "--ray", address, cwd=folder)
        wait_for(lambda: all(list(box.home.glob(f"node{n}-*")) for n in (0, 1)), driver)
        first, second = (next(box.home.glob(f"node{n}-*")).name.split("-") for n in (0, 1))
        worker, other_worker, its_raylet = first[1], *second[1:]
        box.run("sh", "-c", f"kill -9 {worker} {other_worker} {its_raylet}")
        (box.home / "hold").unlink()
        output, errors = driver.communicate(timeout=600)
        assert driver.returncode == 0, errors
        assert json.loads(output) == json.loads(local)
        games = (folder / "ray.jsonl").read_text()
        assert games == (folder / "local.jsonl").read_text()
        assert len(games.splitlines()) == 600
        assert len(list(box.home.glob("node0-*"))) == 2  # the killed worker and its successor

        ratings = box.run(*tournament, "--ray", address, cwd=folder).stdout
        assert json.loads(ratings) == json.loads(local_ratings)

        (box.home / ".ray" / "auth_token").unlink()  # a user who has not copied the cluster's token
        refused = box.run(*tournament, "--ray", address, cwd=folder, code=2, timeout=120).stderr
        assert ("token" in refused, "Traceback" in refused) == (True, False)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (f"{LOOPBACK}:7000", f"No Ray cluster answers at '{LOOPBACK}:7000': connection refused"),
        (LOOPBACK, "HOST:PORT"),
        ("auto", "Cannot join the Ray cluster"),
    ],
)
def test_an_address_that_does_not_answer_is_a_clear_error(address, message):
    with Confined() as box:
        words = [*COMMAND, "evaluate", "ice_dice", "random", "--ray", address]
        done = box.run(*words, code=2, timeout=60)
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture(scope="module")
def cluster(folder):
    """For the tests that do it no harm. They come last, since even an idle cluster takes time."""
    with Confined() as box:
        yield box, box.start_cluster(hidden=folder)


def test_a_sweep_takes_runs_and_modules_to_the_nodes_and_brings_its_runs_back(folder, cluster):
    teacher = tiny_td_run(folder / "teacher", steps=512, options={"max_cycles": 10})
    sweep = [*COMMAND, "sweep", "ice_dice", "--max-cycles=10", "--seeds=1", *TINY_TD_FLAGS]
    sweep += ["--init", teacher, "--grid", f"reports.opponent=mine:Drifter,{teacher}"]
    box, address = cluster
    for out, place in (("here", "--workers=1"), ("there", f"--ray={address}")):
        for steps in (512, 1024):
            done = box.run(*sweep, "--steps", steps, "--out", out, place, cwd=folder)
            assert "2 trained" in done.stdout
    here, there = (sorted((folder / out).glob("*/seed-0")) for out in ("here", "there"))
    for local, remote in zip(here, there, strict=True):
        for name in ("agent.safetensors", "config.toml", "start.csv", "best/agent.json"):
            assert (local / name).read_bytes() == (remote / name).read_bytes()
        assert len(list(remote.glob("events.*"))) == 1


# Its agent is in a package, imports a neighbour, and is edited between two evaluations.
EDITING = """
import importlib, pathlib, sys
import ray
from icegames.agents import evaluate
from icegames.envs import make_setup

address, connects = sys.argv[1:]
if connects == "itself":
    ray.init(address)
sys.dont_write_bytecode = True
setup, results = make_setup("ice_dice", max_cycles=3), []
for choice in (0, -1):
    pathlib.Path("team/edited.py").write_text(
        "from habits import legal\\n"
        "class Agent:\\n"
        "    def __init__(self, env): pass\\n"
        f"    def act(self, env): return legal(env)[{choice}]\\n"
    )
    edited = importlib.reload(importlib.import_module("team.edited"))
    for agents in (["team.edited:Agent", "walker"], [edited.Agent(None), "walker"]):
        there = evaluate(setup, agents, games=4, records=True, ray=address)
        here = evaluate(setup, agents, games=4, records=True)
        results.append([record.actions for record in there.records])
        assert results[-1] == [record.actions for record in here.records]
assert results[0] != results[-1]
assert ray.is_initialized() == (connects == "itself")
"""


def test_an_edited_agent_plays_its_new_code_whoever_connects(folder, cluster):
    (folder / "team").mkdir()
    (folder / "team" / "__init__.py").touch()
    box, address = cluster
    for connects in ("icegames", "itself"):
        box.run(sys.executable, "-c", EDITING, address, connects, cwd=folder)


def test_the_rllib_example_learns_with_an_env_runner_on_each_node(cluster):
    example, (box, address) = (
        Path(__file__).parents[2] / "scripts/examples/rllib_self_play.py",
        cluster,
    )
    output = box.run(sys.executable, example, 16_000, address).stdout
    assert float(re.search(r"first against random: \S+ \(([\d.]+)%", output)[1]) > 55
