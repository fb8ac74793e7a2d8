"""The batch plays the same games as the AEC env."""

import copy
import pickle
import random

import numpy as np
import pytest

from icegames.envs.common.errors import IceGamesError
from support.games import SETUPS, each_setup, is_over, pick, started

FIELDS = ("observation", "action_mask", "player", "rewards", "terminated", "truncated", "ranks")


def first_legal(out):
    return out.action_mask.argmax(axis=1)


def frozen(out, games=slice(None)):
    return {field: getattr(out, field)[games].tobytes() for field in FIELDS}


def history(batch, out, steps=60, games=slice(None)):
    return [frozen(out := batch.step(first_legal(out)), games) for _ in range(steps)]


@each_setup
@pytest.mark.parametrize("copies", [True, False])
def test_game_0_is_the_aec_game_of_the_same_seed(game, options, copies):
    batch, rng = game.batch(3, copy=copies, **options), random.Random(0)
    for seed in range(6):
        env, out = started(game, options, seed), batch.reset(seed=seed)
        while not is_over(env):
            assert env.agent_selection == f"player_{out.player[0]}"
            seen = env.observe(env.agent_selection)
            assert np.array_equal(out.observation[0], seen["observation"])
            assert np.array_equal(out.action_mask[0], seen["action_mask"])
            actions = [pick(mask, rng) for mask in out.action_mask]
            env.step(actions[0])
            out = batch.step(actions)
            assert list(out.rewards[0]) == pytest.approx(list(env.rewards.values()))
            assert out.terminated[0] == env.terminations["player_0"]
            assert out.truncated[0] == env.truncations["player_0"]
        assert list(out.ranks[0]) == [info["rank"] for info in env.infos.values()]
        for seat, agent in enumerate(env.possible_agents):
            final = batch.final_observation(seat)[0]
            assert np.array_equal(final, env.observe(agent)["observation"])


@each_setup
def test_reused_arrays_hold_what_fresh_ones_do_across_restarts(game, options):
    fresh, reused = (game.batch(8, seed=1, copy=copies, **options) for copies in (True, False))
    out, rng, endings = fresh.reset(), random.Random(1), 0
    assert frozen(reused.reset()) == frozen(out)
    for _ in range(200):
        actions = np.array([pick(mask, rng) for mask in out.action_mask])
        out = fresh.step(actions)
        assert frozen(reused.step(actions)) == frozen(out)
        assert not (out.terminated & out.truncated).any()
        endings += (out.terminated | out.truncated).sum()
    assert endings >= 8


@each_setup
def test_copied_arrays_never_change_and_reused_ones_are_read_only(game, options):
    batch = game.batch(4, seed=0, **options)
    out = batch.step(first_legal(batch.reset()))
    before = frozen(out)
    history(batch, out)
    assert frozen(out) == before
    out = game.batch(4, seed=0, copy=False, **options).reset()
    assert not out.observation.flags.writeable
    assert not out.action_mask.flags.writeable


@each_setup
def test_a_games_dice_depend_on_the_seed_and_its_index_but_not_size_or_threads(game, options):
    def played(size, seed, games, threads=1):
        batch = game.batch(size, seed=seed, threads=threads, **options)
        return history(batch, batch.reset(), games=games)

    assert played(3, 5, slice(3)) == played(40, 5, slice(3))
    assert played(7, 5, slice(7)) == played(7, 5, slice(7), threads=3)
    assert played(3, 5, 0) != played(3, 5, 1)
    assert played(3, 5, 1) != played(3, 6, 0)


@each_setup
@pytest.mark.parametrize("copies", [True, False])
def test_copies_and_pickles_keep_the_games_and_their_dice(game, options, copies):
    batch = game.batch(4, seed=0, copy=copies, **options)
    out = copy.deepcopy(batch.step(first_legal(batch.reset())))
    twins = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    expected = history(batch, out)
    assert all(history(twin, out) == expected for twin in twins)


@each_setup
def test_bad_actions_raise_and_leave_every_game_as_it_was(game, options):
    batch, twin = (game.batch(3, seed=0, **options) for _ in range(2))
    with pytest.raises(IceGamesError, match="reset"):
        batch.step([0, 0, 0])
    out = batch.reset()
    a, b, c = legal = first_legal(out).tolist()
    size, masked = out.action_mask.shape[1], out.action_mask[2].argmin()
    bad_last = [masked, -1, c - size, size, 2**32 + c, 2**64 + c, None, 0.5, "0", [c]]
    bad_whole = [[a, b], [a, b, c, c], [legal], a, None, np.array(legal, float), [True] * 3]
    for actions in [[a, b, last] for last in bad_last] + bad_whole:
        with pytest.raises(IceGamesError) as error:
            batch.step(actions)
        assert len(str(error.value)) < 300
    assert history(batch, out) == history(twin, twin.reset())


@pytest.mark.parametrize("setup", ["sprint", "glacier"])
def test_bad_sizes_seeds_and_seats_raise(setup):
    game, options = SETUPS[setup]
    for size in (0, -1, 1.5, "4", None, True):
        with pytest.raises(IceGamesError):
            game.batch(size, **options)
    batch = game.batch(2, **options)
    out = batch.reset()
    for seed in (-1, 1.5, "x"):
        with pytest.raises(IceGamesError, match=r"(?i)seed"):
            batch.reset(seed=seed)
    for seat in (-1, out.rewards.shape[1], 0.5, None):
        with pytest.raises(IceGamesError, match=r"(?i)seat"):
            batch.final_observation(seat)
