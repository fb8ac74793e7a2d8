"""Subclasses of the AEC env, and PettingZoo's wrappers round it, get PettingZoo's behaviour."""

import copy

import pytest
from pettingzoo.test import api_test
from pettingzoo.utils.wrappers import TerminateIllegalWrapper

from icegames.envs import GameEnv, IllegalActionError, make_setup
from support.games import mask_of

SETUP = make_setup("ice_dice", max_cycles=20)


class Blind(GameEnv):
    def observe(self, agent):
        seen = super().observe(agent)
        return seen | {"observation": 0 * seen["observation"]}


class Hurried(GameEnv):
    """Every move costs 1, and the game stops after three."""

    def reset(self, seed=None, options=None):
        super().reset(seed, options)
        self.moves = 0

    def step(self, action):
        mover = self.agent_selection
        super().step(action)
        if action is not None:
            self.moves += 1
            self.rewards[mover] -= 1
            self._cumulative_rewards[mover] -= 1
            self.truncations = dict.fromkeys(self.agents, self.moves == 3)


def test_last_shows_what_a_subclass_observes():
    env = Blind(SETUP)
    env.reset(seed=0)
    for twin in (env, copy.deepcopy(env)):
        for _ in twin.agent_iter():
            seen, _, terminated, truncated, _ = twin.last()
            assert not seen["observation"].any()
            twin.step(None if terminated or truncated else seen["action_mask"].argmax())


def test_a_subclass_may_pay_rewards_and_end_the_game_by_its_flags():
    env, paid, flags = Hurried(SETUP), [], []
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, _, truncated, _ = env.last()
        env.step(None if truncated else seen["action_mask"].argmax())
        paid.append(sum(env.rewards.values())), flags.append(truncated)
    assert paid == [-1, -1, -1, 0, 0]
    assert flags == [False, False, False, True, True]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_api_test_passes_on_such_a_subclass():
    api_test(Hurried(SETUP), num_cycles=10)


def test_last_shows_flags_that_were_set_from_outside():
    env = GameEnv(SETUP)
    env.reset(seed=0)
    env.truncations[env.agent_selection] = True
    assert env.last()[2:4] == (False, True)
    with pytest.raises(IllegalActionError):  # all players end together
        env.step(None)


def test_pettingzoos_wrapper_ends_the_game_on_an_illegal_move():
    env = TerminateIllegalWrapper(GameEnv(SETUP), illegal_reward=-3)
    env.reset(seed=0)
    offender, rewards = env.agent_selection, {}
    env.step(mask_of(env).argmin())
    for agent in env.agent_iter():
        _, rewards[agent], terminated, _, _ = env.unwrapped.last()
        assert terminated
        env.step(None)
    assert rewards == dict.fromkeys(env.possible_agents, 0) | {offender: -3}
