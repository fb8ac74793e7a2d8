"""What the light install promises. `run` starts this in it, in an empty folder."""

import importlib.util
from pathlib import Path

import gymnasium

from icegames.agents import evaluate, exploit, make_agent, solve, suite, tournament, train
from icegames.envs import IceGamesError, make_setup

assert not any(map(importlib.util.find_spec, ("torch", "stable_baselines3", "matplotlib")))

pond = make_setup("ice_dice", board="pond")
for setup in (pond, make_setup("glacier_collapse")):
    run = train(setup, algorithm="td", steps=1, reports={"count": 1, "games": 4})
    assert (run / "progress.csv").exists()
    agents = [run, "walker", "greedy", "search:simulations=8", "expert:simulations=8"]
    result = tournament(setup, agents, games=4, adjust_luck=True, out=setup.name)
    assert len(result.ratings) == 5 and not result.failures
    assert "without-torch[plots]" in Path(setup.name, "report.html").read_text(encoding="utf-8")

assert 0.4 < solve(pond).game_value < 0.6
assert exploit(pond, "walker").against_best_reply < 0.5
assert evaluate(pond, ["optimal", "random"], games=100).agents[0].first.low > 0.5
assert suite("walker", tasks=["pond"]).aggregate.mean > 0

env = gymnasium.make("icegames/GlacierCollapse-v0", render_mode="rgb_array")
env.reset(seed=0)
assert env.render().ndim == 3

Path("model.zip").touch()
for needs_torch in (
    lambda: importlib.import_module("icegames.agents.sb3"),
    lambda: make_agent("sb3:model.zip", pond),
    lambda: make_agent("search:guide=pretrained", make_setup("ice_dice")),
):
    try:
        needs_torch()
    except IceGamesError as error:
        assert "pip install torch" in str(error), error
    else:
        raise AssertionError("It worked without torch.")
