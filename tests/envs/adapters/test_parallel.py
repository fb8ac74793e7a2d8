"""The Parallel environments."""

import random

import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from icegames.envs import IllegalActionError
from support.games import each_setup, pick, started

pytestmark = pytest.mark.filterwarnings("ignore:reset.. ignores", "ignore:.*forfeit")


@each_setup
def test_pettingzoos_own_tests_pass(game, options):
    parallel_api_test(game.parallel_env(**options), num_cycles=300)
    parallel_seed_test(lambda: game.parallel_env(**options))


@each_setup
def test_it_is_the_aec_game_of_the_same_seed(game, options):
    env, aec, rng = game.parallel_env(**options), started(game, options, 3), random.Random(0)
    seen, infos = env.reset(seed=3)
    while env.agents:
        assert [agent for agent in infos if infos[agent]["to_act"]] == [aec.agent_selection]
        actions = {agent: pick(seen[agent]["action_mask"], rng) for agent in env.agents}
        aec.step(actions[aec.agent_selection])
        seen, *results, infos = env.step(actions)
        assert results == [aec.rewards, aec.terminations, aec.truncations]
        assert env.position() == aec.position()


def test_it_is_made_by_name_and_needs_the_movers_action():
    env = pettingzoo.make("parallel", "icegames/glacier_collapse-v0")
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="player_0"):
        env.step({"player_1": 0})
