"""A game that is defined in the tests alone gets everything that the shipped games have."""

import numpy as np
import pytest
from pettingzoo.test import api_test

from icegames.agents import evaluate, make_agent, train
from icegames.envs import IceGamesError, make_setup
from icegames.envs.adapters.makers import Makers
from icegames.envs.core import registry
from support import pig as pig_rules
from support.contract import PROMISES

pig = Makers("pig-v0")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.GAMES, "pig-v0", pig_rules)


@pytest.mark.slow
@pytest.mark.parametrize("promise", PROMISES, ids=lambda check: check.__name__)
def test_it_keeps_the_promises_of_the_aec_env(promise):
    promise(pig, {"players": 3})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_pettingzoos_api_test_and_is_drawn():
    env = pig.env(render_mode="rgb_array")
    api_test(env, num_cycles=100)
    env.reset(seed=0)
    assert env.render().std() > 0


@pytest.mark.slow
def test_its_batch_agrees_with_its_aec_env():
    env, batch = pig.env(), pig.batch(8, seed=3)
    agent, out = make_agent("random", batch), batch.reset()
    env.reset(seed=3)
    while not out.terminated[0]:
        assert np.array_equal(out.observation[0], env.last()[0]["observation"])
        actions = agent.act(batch)
        env.step(actions[0])
        out = batch.step(actions)
    assert list(out.rewards[0]) == list(env.rewards.values())


@pytest.mark.slow
def test_search_beats_random():
    result = evaluate(make_setup("pig"), ["search:simulations=100", "random"], games=400)
    assert result.agents[0].first.low > 0.6


@pytest.mark.slow
def test_training_beats_random(tmp_path):
    run = train("pig", out=tmp_path, steps=100_000, reports={"count": 1}, learning={"games": 128})
    assert evaluate(make_setup("pig"), [run, "random"], games=1000).agents[0].first.low > 0.6


def test_it_has_no_baselines_until_somebody_writes_them():
    with pytest.raises(IceGamesError, match="has no 'walker'"):
        make_agent("walker", make_setup("pig"))
