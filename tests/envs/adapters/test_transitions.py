"""A seat's transitions on the batch are what the AEC env's `last()` tells it."""

import numpy as np
import pytest

from icegames.envs import IceGamesError, IllegalActionError, TransitionCollector, ice_dice_v0
from icegames.envs.core.game import PLAYING
from support.games import SETUPS, pick

GAMES = 3


def told_by_last(env, actions):
    """One game's transitions, by seat, with the env's final observation for a seat that ended."""
    told, pending, actions = {}, {}, iter(actions)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        seat = env.possible_agents.index(agent)
        if seat in pending:
            told.setdefault(seat, []).append((*pending[seat], reward, seen, truncated))
        pending[seat] = seen, None if terminated or truncated else next(actions)
        env.step(pending[seat][1])
    return told


def first_game(collector, out, rng):
    """Play until game 0 ends: its actions, and its transitions, each with whether it was over."""
    actions, rows, is_over = [], [], False
    while not is_over:
        chosen = [pick(mask, rng) for mask in out.action_mask]
        out, found = collector.step(chosen, copied=np.array(chosen)[:, None] * [1, 2])
        assert np.array_equal(found.extras["copied"], found.action[:, None] * [1, 2])
        actions.append(chosen[0])
        is_over = out.terminated[0] or out.truncated[0]
        rows += [(found, i, is_over) for i in np.flatnonzero(found.game == 0)]
    return out, actions, rows


def compare(name, games, copy=True, **aids):
    """Check game 0's episodes against the AEC env, and return the kinds of case that they held."""
    game, options = SETUPS[name]
    env = game.env(**options, **aids)
    collector = TransitionCollector(game.batch(GAMES, copy=copy, **options, **aids))
    out, rng, met = collector.reset(seed=5), np.random.default_rng(0), set()
    for number in range(games):
        out, actions, rows = first_game(collector, out, rng)
        env.reset(seed=None if number else 5)
        told = told_by_last(env, actions)
        assert len(rows) == len(actions)
        for t, i, game_is_over in rows:
            seen, action, reward, after, timed_out = told[t.seat[i]].pop(0)
            is_last = not told[t.seat[i]]
            is_playing = env.table().standings()[t.seat[i]] == PLAYING
            assert np.array_equal(t.observation[i], seen["observation"])
            assert np.array_equal(t.action_mask[i], seen["action_mask"])
            assert (t.action[i], t.reward[i]) == (action, pytest.approx(reward, abs=1e-5))
            assert t.truncated[i] == (timed_out and is_playing)
            assert t.terminated[i] == (is_last and not t.truncated[i])
            if game_is_over or not is_last:  # the env tells an early finisher only at the end
                assert np.array_equal(t.next_observation[i], after["observation"])
                assert np.array_equal(t.next_action_mask[i], after["action_mask"])
            else:
                met.add("ended early")
                assert t.next_action_mask[i].sum() == 1
            met |= {"truncated"} if t.truncated[i] else set()
            met |= {"terminated at the time limit"} if timed_out and t.terminated[i] else set()
    return met


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("copy", [True, False])
def test_they_match_the_aec_env(name, copy):
    compare(name, 3, copy)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["circuit", "thin_ice", "solo"])
@pytest.mark.parametrize("view", ["compact", "planes", "moves"])
def test_they_match_it_in_every_view_and_with_shaping(name, view):
    compare(name, 3, copy=False, view=view, shaping=0.5, gamma=0.9)


def test_a_seat_ends_by_itself_whatever_becomes_of_the_game():
    assert compare("thin_ice", 20) == {"ended early", "truncated", "terminated at the time limit"}


def test_a_seat_that_acts_twice_running_gets_its_result_at_once():
    game, options = SETUPS["glacier"]
    collector = TransitionCollector(game.batch(1, seed=0, **options))
    out, repeats = collector.reset(), 0
    for _ in range(12):
        mover = out.player[0]
        out, found = collector.step(out.action_mask.argmax(axis=1))
        assert (mover in found.seat) == (out.player[0] == mover)
        repeats += out.player[0] == mover
    assert repeats


def test_a_reset_drops_the_actions_that_were_waiting():
    batch = ice_dice_v0.batch(GAMES, seed=0, starts="random")
    collector = TransitionCollector(batch)
    collector.step(collector.reset().action_mask.argmax(axis=1))
    out = collector.reset(positions=batch.positions())
    assert collector.step(out.action_mask.argmax(axis=1))[1].observation.shape[0] == 0


def test_misuse_is_refused_and_loses_nothing():
    batch = ice_dice_v0.batch(GAMES, seed=0, starts="random")
    collector, marks = TransitionCollector(batch), np.arange(GAMES)
    with pytest.raises(IceGamesError, match="reset"):
        collector.step([0] * GAMES)
    first = collector.reset().action_mask.argmax(axis=1)
    out, _ = collector.step(first, mark=marks)
    legal = out.action_mask.argmax(axis=1)
    with pytest.raises(IllegalActionError):
        collector.step(out.action_mask.argmin(axis=1), mark=marks)
    with pytest.raises(IceGamesError, match="an entry for each of 3 games"):
        collector.step(legal, mark=0)
    for extras in ({}, {"mark": marks / 2}, {"mark": marks, "more": marks}):
        with pytest.raises(IceGamesError, match="the same extras"):
            collector.step(legal, **extras)
    out, found = collector.step(legal, mark=-marks)
    assert np.array_equal([found.action, found.extras["mark"]], [first, marks])

    out = batch.step(out.action_mask.argmax(axis=1))
    with pytest.raises(IceGamesError, match="only through it"):
        collector.step(out.action_mask.argmax(axis=1), mark=marks)
    with pytest.raises(IceGamesError, match="batch"):
        TransitionCollector(ice_dice_v0.env())


def test_extras_and_actions_may_be_views_of_a_batchs_own_output():
    collector = TransitionCollector(ice_dice_v0.batch(GAMES, seed=0, starts="random", copy=False))
    out, count = collector.reset(), 0
    for _ in range(10):
        out.ranks[:, 0] = out.action_mask.argmax(axis=1)  # an array that the step overwrites
        actions = out.ranks[:, 0]
        out, found = collector.step(actions, who=out.player, seen=out.observation)
        assert np.array_equal(found.extras["who"], found.seat)
        assert np.array_equal(found.extras["seen"], found.observation)
        assert np.array_equal(found.action, found.action_mask.argmax(axis=1))
        count += len(found.seat)
    assert count
