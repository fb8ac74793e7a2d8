"""The Pgx adapter. `make test-examples` installs mctx."""

import functools
import xml.etree.ElementTree as ET

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
import pytest
from pgx.experimental import auto_reset

from icegames.agents import Record, evaluate, policy_agent, read_transitions
from icegames.envs import IceGamesError, Table, make_setup
from icegames.envs.pgx import make

SHAPED = {"shaping": 0.5, "gamma": 0.9}
SETUPS = [
    ("ice_dice", {"board": "pond", "view": "compact", **SHAPED}),
    (
        "ice_dice",
        {"objective": "king_of_the_hill", "players": 7, "max_cycles": 3, "view": "planes"},
    ),
    (
        "ice_dice",
        {"boards": ["pond", "rink"], "starts": "random", "view": "moves", "max_cycles": 20},
    ),
    ("glacier_collapse", {"size": 8, "players": 3, "view": "compact", "max_cycles": 12, **SHAPED}),
    ("glacier_collapse", {"size": 7, "max_cycles": 12}),
]
each_setup = pytest.mark.parametrize("game, options", SETUPS)


def keys(seed, *shape):
    return jax.random.split(jax.random.key(seed), shape)


def any_legal(state, key):
    return jax.random.categorical(key, jnp.log(state.legal_action_mask))


def rollout(env, step, steps, key):
    def move(state, key):
        choosing, rolling = jax.random.split(key)
        return (after := step(state, any_legal(state, choosing), rolling)), after

    return jax.lax.scan(move, env.init(key), jax.random.split(key, steps))[1]


def same(one, other):
    pairs = zip(jax.tree.leaves(one), jax.tree.leaves(other), strict=True)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


@each_setup
def test_with_chance_steps_it_keeps_in_step_with_a_table(game, options):
    env, draws = make(game, chance_steps=True, **options), np.random.default_rng(0)
    step, roll, observe = jax.jit(env.step), jax.jit(env.roll), jax.jit(env.observe)
    for _ in range(4):
        table, actions, rolls = Table(env.setup), [], []
        state, totals = env.states(table), 0
        while not table.is_over:
            assert (state.current_player, state.chances) == (table.player, table.chances)
            assert np.array_equal(state.observation, table.observation())
            assert np.array_equal(state.legal_action_mask, table.action_mask())
            if table.chances:
                assert env.num_outcomes >= table.chances
                rolls.append(int(draws.integers(table.chances)))
                table.roll(rolls[-1])
                state = roll(state, rolls[-1])
            else:
                action = int(draws.choice(table.legal_actions()))
                actions.append(table.copy("plain").parse(table.describe(action)))
                table.play(action)
                state = step(state, action)
            totals += np.array(state.rewards)
        assert np.array_equal(observe(state, 1), table.observation(1))
        assert env.positions(state).table(0).position() == table.position()
        assert state.truncated == (table.position()["outcome"]["reason"] == "truncated")
        data = read_transitions([Record(env.setup.plain, actions, rolls)], **env.setup.aids)
        assert totals == pytest.approx(
            np.bincount(data.seat, data.reward, env.num_players), abs=1e-5
        )


@each_setup
def test_pgxs_conventions(game, options):
    """The checks of Pgx's `api_test`, which never ends a truncated game."""
    env = make(game, **options)
    with jax.debug_nans(True):
        first = jax.jit(env.init)(jax.random.PRNGKey(0))
    assert isinstance(env, pgx.Env) and isinstance(first, pgx.State) and first.env_id == env.id
    assert (first.observation.shape, first.legal_action_mask.shape) == (
        env.observation_shape,
        (env.num_actions,),
    )
    assert first._step_count == 0 and not first.rewards.any() and first.legal_action_mask.any()
    public = {name: str(value.dtype) for name, value in vars(first).items() if name[0] != "_"}
    assert public == {
        **{"current_player": "int32", "observation": "float32", "rewards": "float32"},
        **dict.fromkeys(("terminated", "truncated", "legal_action_mask"), "bool"),
    }
    states = jax.device_get(
        jax.jit(jax.vmap(functools.partial(rollout, env, env.step, 70)))(keys(1, 16))
    )
    ended = states.terminated | states.truncated
    was_over = ended[:, :-1]
    assert ended[:, -1].any() and not (states.terminated & states.truncated).any()
    assert states.legal_action_mask[ended].all() and not states.rewards[:, 1:][was_over].any()
    assert (np.diff(states._step_count) == ~was_over).all() and states.current_player.min() >= 0
    for field in (states.observation, states.terminated, states.truncated, states.current_player):
        assert np.array_equal(field[:, 1:][was_over], field[:, :-1][was_over])
    positions = env.positions(states)
    assert np.array_equal(positions.observation().ravel(), states.observation.ravel())
    if not env.setup.shaping:
        assert np.allclose(positions.payoffs().ravel(), states.rewards.cumsum(axis=1).ravel())


@pytest.mark.parametrize("game, options", SETUPS[::3])
def test_dice_follow_from_a_games_own_key_and_restarts_are_pgxs(game, options):
    env = make(game, **options | {"max_cycles": 6})
    ours = functools.partial(rollout, env, env.step_and_reset, 60)
    nested = jax.jit(jax.vmap(jax.vmap(ours)))(keys(0, 2, 3))
    theirs = functools.partial(rollout, env, auto_reset(env.step, env.init), 60)
    alone = jax.jit(theirs)(keys(0, 2, 3)[1, 2])
    assert (alone.terminated | alone.truncated).any()
    assert same(alone, jax.tree.map(lambda field: field[1, 2], nested))
    assert not same(alone, jax.tree.map(lambda field: field[1, 1], nested))


def test_the_dice_are_fair():
    env = make("ice_dice", starts="random")
    games = env.positions(jax.vmap(env.init)(jax.vmap(jax.random.PRNGKey)(jnp.arange(1200))))
    rolls = np.bincount([games.table(i).position()["roll"] for i in range(1200)])[1:]
    assert len(rolls) == 6 and abs(rolls - 200).max() < 50


@each_setup
def test_wild_actions_forfeit_and_states_of_zeros_do_nothing(game, options):
    env, key = make(game, chance_steps=False, **options), jax.random.key(0)
    state, step = env.init(key), jax.jit(jax.vmap(env.step, (None, 0, None)))
    actions = jnp.array([-(2**31), -2, -1, *range(env.num_actions + 1), 2**31 - 1])
    after = jax.device_get(step(state, actions, key))
    is_illegal = np.append([True] * 3, np.append(~state.legal_action_mask, [True] * 2))
    fine = np.where(np.arange(env.num_players) == state.current_player, -1, env.num_players - 1)
    assert after.terminated[is_illegal].all() and (after.rewards[is_illegal] == fine).all()
    assert not after.terminated[~is_illegal].any()
    zeros = jax.tree.map(jnp.zeros_like, state)
    after = step(zeros, actions, key)
    assert after.terminated.all() and not after.rewards.any()
    assert step(jax.tree.map(lambda field: field[0], after), actions, key).terminated.all()
    assert np.isfinite(env.observe(zeros, 99)).all()


def test_stochastic_muzero_searches_it():
    env = make("glacier_collapse", chance_steps=True, size=8, view="compact")
    states = jax.vmap(env.init)(keys(0, 4))

    def decide(_, key, action, state):
        after = jax.vmap(env.step)(state, action)
        logits, value = jnp.log(env.chance_probabilities(after)), jnp.zeros(4)
        return mctx.DecisionRecurrentFnOutput(chance_logits=logits, afterstate_value=value), after

    def chance(_, key, outcome, state):
        after = jax.vmap(env.roll)(state, outcome)
        logits, zeros = jnp.where(after.legal_action_mask, 0.0, -1e9), jnp.zeros(4)
        found = {"value": zeros, "reward": after.rewards[:, 0], "discount": zeros + 1}
        return mctx.ChanceRecurrentFnOutput(action_logits=logits, **found), after

    mask = states.legal_action_mask
    root = mctx.RootFnOutput(prior_logits=0.0 * mask, value=jnp.zeros(4), embedding=states)
    found = mctx.stochastic_muzero_policy(None, jax.random.key(0), root, decide, chance, 60, ~mask)
    assert mask[jnp.arange(4), found.action].all()
    assert found.search_tree.embeddings.afterstate_embedding.chances.max() == 6


def test_pictures_and_refusals(tmp_path):
    env, key = make("ice_dice", board="pond"), jax.random.key(0)
    state, states = env.init(key), jax.vmap(env.init)(keys(0, 3))
    states.save_svg(tmp_path / "a.svg", color_theme="dark", scale=0.5)
    assert len(ET.parse(tmp_path / "a.svg").getroot()) == 3 == 3 * len(ET.XML(state._repr_html_()))
    assert same(env.states(env.positions(states)).observation, states.observation)
    for call, said in [
        (lambda: env.step(state, 0), "give a key"),
        (lambda: env.step(states, 0, key), "use jax.vmap"),
        (lambda: env.step(state, 0.5, key), "one integer"),
        (lambda: make("ice_dice").step(state, 0, key), "another game or options"),
        (lambda: env.roll(state, 0), "chance_steps=True"),
        (lambda: make("ice_dice", veiw="compact"), "Unknown option"),
    ]:
        with pytest.raises(IceGamesError, match=said):
            call()


def test_a_jitted_policy_in_bfloat16_is_compiled_once_for_each_size():
    setup, traced = make_setup("ice_dice", board="pond", view="compact"), []

    def scores(observations, masks):
        traced.append(len(masks))
        return (observations[:, : masks.shape[1]] > 0.5).astype(jnp.bfloat16)

    padded = policy_agent(jax.jit(scores), setup, batch_sizes=(8, 32))
    found = evaluate(setup, [padded, "walker"], games=100).agents[0].reward
    assert sorted(traced) == [8, 32]
    unpadded = policy_agent(lambda seen, masks: seen[:, : masks.shape[1]] > 0.5, setup)
    assert found == evaluate(setup, [unpadded, "walker"], games=100).agents[0].reward
