"""Search: blind to the dice, and strong."""

import copy
import json
import random
from itertools import pairwise

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent, solve
from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support.games import each_setup, is_over, mask_of, started, turns


@each_setup
def test_its_choice_is_the_same_whatever_the_coming_rolls(game, options):
    env, other = started(game, options), game.env(**options)
    for number, _ in zip(range(12), turns(env, random.Random(0)), strict=False):
        if not is_over(env):
            other.reset(seed=100 + number, options={"position": env.position()})
            choices = {make_agent("search", e, seed=5, simulations=60).act(e) for e in (env, other)}
            assert len(choices) == 1


@pytest.mark.slow
def test_a_users_agent_cannot_learn_the_rolls_from_a_copy_of_its_env():
    class Peeker:
        def act(self, env):
            action, future = mask_of(env).argmax(), copy.deepcopy(env)
            future.step(action)
            foreseen[json.dumps(env.position())] = future.position()["roll"]
            return action

    foreseen, right = {}, []
    result = evaluate(ice_dice_v0.env(max_cycles=40), [Peeker()], games=10, records=True)
    for record in result.records:
        for now, then in pairwise(frame.table.position() for frame in record.frames()):
            right.append(foreseen[json.dumps(now)] == then["roll"])
    assert len(right) > 400
    assert np.mean(right) < 0.25


@pytest.mark.slow
def test_it_loses_almost_nothing_against_the_exact_values():
    env = started(ice_dice_v0, {"board": "pond"})
    search, solution, losses = make_agent("search", env, simulations=1000), solve(env), []
    for seed in range(10):
        env.reset(seed=seed)
        while not is_over(env):
            values, action = solution.action_values(env.position()), search.act(env)
            losses.append(max(values.values()) - values[action])
            env.step(action)
    assert np.mean(losses) < 0.003


@pytest.mark.slow
def test_it_beats_walker_in_glacier_collapse():
    result = evaluate(glacier_collapse_v0.env(), ["search:simulations=200", "walker"], games=200)
    assert result.agents[0].first.low > 0.5


def test_a_budget_of_time_gives_a_legal_move_and_an_analysis_of_each():
    env = started(glacier_collapse_v0, {"players": 3})
    search = make_agent("search", env, seconds=0.01)
    assert mask_of(env)[search.act(env)]
    analysis = search.analyse(env)
    assert sorted(analysis.actions) == list(mask_of(env).nonzero()[0])
    assert analysis.simulations.all()


@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_a_trained_network_can_guide_it(game):
    env = started(game, {})
    guide, asked = make_agent("pretrained", env, sample=True), []
    weigh, guide.weigh = guide.weigh, lambda positions: asked.append(0) or weigh(positions)
    search = make_agent("search", env, simulations=300, guide=guide)
    for _ in range(4):
        env.step(search.act(env))
    assert len(asked) > 4
    assert not is_over(env)
