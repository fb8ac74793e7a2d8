"""Each seat's trajectory and rewards are its own."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from icegames.agents import make_agent
from icegames.agents.sb3 import MovePolicy, OneSeatVecEnv, SelfPlayVecEnv
from icegames.envs import IceGamesError, make_setup
from support.games import LOOPS, SETUPS, SMALL_BOARD


def rollout(setup, steps=64, learner=None, **settings):
    """The buffer that MaskablePPO learns from, after one rollout of self-play."""
    env = SelfPlayVecEnv(setup, 32, **settings)
    model = MaskablePPO(
        MovePolicy, env, n_steps=steps, batch_size=32 * steps, n_epochs=1, learning_rate=0, seed=0
    )
    env.follow(model)
    if learner:
        learner(model)
    return model.learn(1).rollout_buffer


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("view", ["plain", "moves"])
def test_every_loser_sees_the_loss_though_it_comes_on_another_players_turn(players, view):
    buffer = rollout(make_setup("ice_dice", board=SMALL_BOARD, players=players), view=view)
    ended, rewards = buffer.episode_starts[1:] == 1, buffer.rewards[:-1]
    assert set(rewards[ended]) == {1, -1 / (players - 1)}
    assert not rewards[~ended].any()
    assert (rewards[ended] < 0).mean() == pytest.approx(1 - 1 / players, abs=0.12)


def test_a_player_who_is_sunk_by_a_rivals_crack_is_charged_for_it():
    setup = make_setup("glacier_collapse", size=7, cracks=LOOPS, players=3)
    env = OneSeatVecEnv(setup, 256, "random", seat=2, seed=0)
    walker, eaten = make_agent("walker", setup), 0
    env.reset()
    for _ in range(12):
        walking = [env.positions().table(i).position()["phase"] == "move" for i in range(256)]
        _, rewards, done, _ = env.step(walker.act(env.positions()))
        assert np.array_equal(rewards != 0, done)
        eaten += np.count_nonzero(rewards[walking] == -0.25)  # walkers never cross
    assert eaten > 0


@pytest.mark.parametrize("view", ["plain", "moves"])
def test_a_game_that_is_cut_off_is_bootstrapped(view):
    def value_everything_at_five(model):
        heads = model.policy.network.heads
        with torch.no_grad():
            heads.weight.zero_()
            heads.bias.fill_(5)

    setup = make_setup("ice_dice", max_cycles=1, starts="random")
    buffer = rollout(setup, 4, value_everything_at_five, view=view)
    assert buffer.rewards == pytest.approx(np.full((4, 32), 0.99 * 5))


@pytest.mark.parametrize("name", ["circuit", "hill", "thin_ice"])
def test_shaping_adds_nothing_to_a_finished_game_that_depends_on_how_it_went(name):
    game, options = SETUPS[name]
    setup = game.env(**options | {"max_cycles": 500}).setup
    plain, shaped = (
        OneSeatVecEnv(setup, 64, seed=1, seat=0, shaping=weight, gamma=1) for weight in (0, 1)
    )
    plain.reset(), shaped.reset()
    start = shaped.positions().potentials(np.zeros(64, int))
    agent, added, playing, moved = make_agent("walker", setup), np.zeros(64), np.ones(64, bool), 0
    while playing.any():
        actions = agent.act(plain.positions())
        (_, true, done, _), (_, paid, _, _) = plain.step(actions), shaped.step(actions)
        added += (paid - true) * playing
        moved += np.count_nonzero((paid - true)[~done])
        playing &= ~done
    assert moved
    assert added == pytest.approx(-start, abs=1e-4)


@pytest.mark.parametrize("name", SETUPS)
def test_the_moves_view_offers_distinct_legal_moves_and_hides_none_that_fit(name):
    game, options = SETUPS[name]
    env = OneSeatVecEnv(game.env(**options), 16, "random", view="moves", seed=0)
    rng, seen = np.random.default_rng(0), env.reset()
    for _ in range(60):
        assert np.isfinite(seen).all()
        assert all(env.observation_space.contains(game) for game in seen)
        legal, masks = env.positions().action_mask(view="plain"), env.action_masks()
        for row, actions in enumerate(env.positions().observed().actions):
            offered = set(actions[masks[row]])
            assert len(offered) == min(legal[row].sum(), masks.shape[1])
            assert offered <= set(np.flatnonzero(legal[row]))
        seen, *_ = env.step((masks * rng.random(masks.shape)).argmax(1))


@pytest.mark.slow
def test_the_pool_keeps_the_newest_versions():
    env = SelfPlayVecEnv(make_setup("ice_dice"), 8, pool_size=3, remember_every=32, view="moves")
    model = MaskablePPO(MovePolicy, env, n_steps=4, batch_size=32, seed=0)
    env.follow(model)
    model.learn(32 * 6)
    heads = [next(v for k, v in weights.items() if "heads.weight" in k) for weights in env.pool]
    assert len(heads) == 3
    assert not torch.equal(heads[0], heads[1])
    assert not torch.equal(heads[2], model.policy.network.heads.weight)


def test_self_play_without_a_model_says_what_to_call():
    with pytest.raises(IceGamesError, match="follow"):
        SelfPlayVecEnv(make_setup("ice_dice"), 8, seat=1).reset()
