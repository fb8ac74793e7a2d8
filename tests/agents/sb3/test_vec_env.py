"""SB3's `VecEnv` contract, with its own `DummyVecEnv` round our Gymnasium env as the measure."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from icegames.agents import make_agent
from icegames.agents.sb3 import OneSeatVecEnv, SelfPlayVecEnv
from icegames.envs import IceGamesError, ice_dice_v0
from support.games import is_over, started

POND = {"board": "pond"}


def both(games=3, **settings):
    theirs = DummyVecEnv(
        [lambda: gymnasium.make("icegames/IceDice-v0", **POND, **settings)] * games
    )
    return OneSeatVecEnv(ice_dice_v0.env(**POND, **settings), games), theirs


def tables():
    """A whole game, up to its winning move."""
    env, found = started(ice_dice_v0, POND), []
    agent = make_agent("greedy", env)
    while not is_over(env):
        found.append(env.table())
        env.step(agent.act(env))
    return found


def test_options_give_each_game_its_position_at_the_next_reset_alone():
    first, second = ({"position": table.position()} for table in tables()[3:5])
    ours, theirs = both()
    for options, rows in ((first, [0, 1, 2]), ([second, {}, first], [0, 2])):
        ours.set_options(options), theirs.set_options(options)
        loaded = ours.reset()
        assert (loaded[rows] == theirs.reset()[rows]).all()
        assert ours.env_method("position", indices=rows) == theirs.env_method(
            "position", indices=rows
        )
        assert (ours.reset()[rows] != loaded[rows]).any(axis=1).all()


def test_options_are_checked_at_once_and_copied():
    env, table = SelfPlayVecEnv(ice_dice_v0.env(**POND), 2, "random"), tables()[3]
    for options in ([{}], [], {"position": {}}, "position"):
        with pytest.raises(IceGamesError):
            env.set_options(options)
    with pytest.warns(UserWarning, match="positon"):
        env.set_options({"positon": table})
    env.set_options({"position": table})
    position = table.position()
    table.play(table.legal_actions()[0])
    env.reset()
    assert env.env_method("position") == [position] * 2


def test_a_loaded_game_that_is_lost_before_the_learners_turn_ends_at_the_first_step():
    table = tables()[-1]
    env = OneSeatVecEnv(table, 2, "greedy", seat=1 - table.player, seed=0)
    env.set_options([{"position": table}, {}])
    env.reset()
    _, rewards, done, _ = env.step(env.action_masks().argmax(axis=1))
    assert (list(rewards), list(done)) == ([-1, 0], [True, False])


def test_what_the_games_share_is_set_for_all_or_refused():
    env = both()[0]
    for call in (
        lambda: env.set_attr("shaping", 0.5, indices=[0]),
        lambda: env.env_method("set_wrapper_attr", "shaping", 0.5, indices=1),
        lambda: env.env_method("seed", 1, indices=1),
        lambda: env.env_method("step", 1),
        lambda: env.get_attr("shaping", indices=3),
    ):
        with pytest.raises(IceGamesError):
            call()
    assert env.get_attr("shaping", np.int64(-1)) == [0]
    env.set_attr("shaping", 0.5, indices=[2, 1, 0])
    env.env_method("set_wrapper_attr", "gamma", 0.25)
    assert env.get_attr("shaping") == [0.5] * 3
    assert env.env_method("get_wrapper_attr", "gamma", indices=[0, 1]) == [0.25] * 2
    assert env.has_attr("action_masks")
    assert not env.has_attr("nothing")


def test_one_game_is_reset_as_a_separate_env_would_be():
    ours, theirs = both()
    ours.reset(), theirs.reset()
    ours.step(ours.action_masks().argmax(axis=1))
    before = ours.env_method("position")
    for seed in range(5):
        [(seen, _)], [(expected, _)] = (
            env.env_method("reset", seed=seed, indices=1) for env in (ours, theirs)
        )
        assert (seen == expected).all()
    assert ours.env_method("position", indices=[0, 2]) == before[::2]
    np.testing.assert_equal(*(env.env_method("action_masks", indices=1) for env in (ours, theirs)))


def test_seeding_with_none_draws_a_seed_that_repeats_the_games():
    env = both(16)[0]
    seed = env.seed()[0]
    first = env.reset()
    env.seed(seed)
    assert (env.reset() == first).all()
    assert env.seed()[0] != seed


def test_it_renders_every_game_if_its_env_does():
    ours, theirs = both(2, render_mode="rgb_array")
    for env in (ours, theirs):
        env.set_options([{"position": table} for table in tables()[3:5]])
        env.reset()
    assert (ours.render() == theirs.render()).all()
    with pytest.warns(UserWarning, match="render_mode"):
        assert both()[0].render() is None


def test_it_stands_for_sb3s_monitor_and_no_other_class():
    env = both()[0]
    assert env.env_is_wrapped(Monitor, [0, 1]) == [True, True]
    assert not any(env.env_is_wrapped(type("Monitor", (), {})) + env.env_is_wrapped(VecMonitor))


def test_it_shares_no_arrays_with_its_caller():
    envs = OneSeatVecEnv(ice_dice_v0.env(**POND), 3, seed=0)
    envs.reset()
    envs.action_masks()[:] = False
    assert envs.action_masks().any(axis=1).all()
    envs.step_async(actions := envs.action_masks().argmax(axis=1))
    actions[:] = -1
    assert not envs.step_wait()[2].any()
