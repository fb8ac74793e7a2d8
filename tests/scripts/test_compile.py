"""`icegames compile`"""

import subprocess
import sys

from support.cli import icegames

# What the command loads stays in the process. With an empty cache, anything else says "compiling".
COMPILE_THEN_USE = """
import os, sys, numba
from icegames.agents import evaluate, exploit, train
from icegames.agents.gym.vector import OneSeatVectorEnv
from icegames.envs import make_setup
from icegames.scripts.cli import build_app

build_app(("compile",))(["compile"], standalone_mode=False)
print("Compiled.", file=sys.stderr)
os.environ["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR = "empty"
for setup in (
    make_setup("ice_dice", board="pond"),
    make_setup("ice_dice", board="generated", objective="king_of_the_hill", max_cycles=9),
    make_setup("glacier_collapse", size=20, players=3),
):
    agents = ["search:simulations=5", "expert:simulations=5"]
    result = evaluate(setup, agents, games=3, adjust_luck=True, records=True)
    result.records[0].frames()
    env = OneSeatVectorEnv(setup.id, 2, view="moves", **setup.option_values())
    env.step(env.reset()[1]["action_mask"].argmax(1))
exploit(make_setup("ice_dice", board="pond"), "greedy")
brief = {"td": {"rollout": 4}, "reports": {"count": 1, "games": 3, "final_games": 3}}
train(setup, out="run", algorithm="td", steps=1, **brief)
"""


def test_nothing_is_left_to_compile_afterwards(tmp_path):
    command = [sys.executable, "-c", COMPILE_THEN_USE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["Compiled ice_dice.", "Compiled glacier_collapse."]
    assert "compiling" not in done.stderr.partition("Compiled.")[2]


def test_options_choose_what_is_compiled():
    assert "size=9" in icegames("compile", "glacier_collapse", "--size", "9").stdout
    assert "Name the game" in icegames("compile", "--size", "9", code=2).stderr
    assert "size" in icegames("compile", "ice_dice", "--size", "9", code=2).stderr
