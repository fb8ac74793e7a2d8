"""Compile all of one game's kernels: `python tests/warm_up.py GAME`.

Only entries are cached, so each process that meets a new one compiles the game's helpers again.
Tests start many processes. One that has compiled everything first saves them minutes.
"""

import sys
import tempfile

from icegames.agents import evaluate, make_agent, train
from icegames.envs import Batch, GameEnv, make_setup

setup = make_setup(sys.argv[1], max_cycles=3)
for view in ("plain", "compact", "moves"):
    env, batch = GameEnv(setup.with_options(view=view, shaping=1)), Batch(setup.with_view(view), 2)
    env.reset(), batch.reset()
    env.step(make_agent("random", env).act(env))
    env.reset(options={"position": env.position()})
    env.table().key(), env.table().observation()
agents = ["greedy", "search:simulations=8", "expert:simulations=8"]
for agent in agents:
    evaluate(setup, [agent], games=2, adjust_luck=True)
with tempfile.TemporaryDirectory() as folder:
    train(setup, out=folder, algorithm="td", steps=1, reports={"count": 1, "games": 4})
