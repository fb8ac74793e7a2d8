"""What the AEC env promises, as checks of any game module and its options."""

import copy
import json
import pickle
import random
import warnings

import numpy as np
import pytest

from support.games import is_over, mask_of, pick, snapshot, started, turns, views

PROMISES = []


def promise(check):
    PROMISES.append(check)
    return check


def moments(game, options, games=3):
    """The env at every step of a few games, their ends included."""
    env = game.env(**options)
    for seed in range(games):
        env.reset(seed=seed)
        for _ in turns(env, random.Random(seed)):
            yield env


def future(env):
    """The rest of the game under a fixed policy, which shows the dice too."""
    return [snapshot(env)[:3] for _ in turns(env, random.Random(0))]


def midgame(game, options):
    env, rng = started(game, options), random.Random(0)
    for _ in range(3):
        env.step(pick(mask_of(env), rng))
    assert not is_over(env)
    return env


@promise
def every_seat_has_the_same_spaces(game, options):
    env = game.env(**options)
    assert env.possible_agents == [f"player_{seat}" for seat in range(len(env.possible_agents))]
    for agent in env.possible_agents:
        assert env.observation_space(agent) == env.observation_space("player_0")
        assert env.action_space(agent) == env.action_space("player_0")


@promise
def every_seat_can_always_observe_a_flat_vector_and_a_mask(game, options):
    for env in moments(game, options):
        for agent in env.possible_agents:
            seen = env.observe(agent)
            assert set(seen) == {"observation", "action_mask"}
            vector, mask = seen["observation"], seen["action_mask"]
            assert (vector.dtype, vector.ndim, mask.dtype) == (np.float32, 1, np.int8)
            assert 0 <= vector.min() <= vector.max() <= 1
            assert env.observation_space(agent).contains(seen)


@promise
def the_named_parts_tile_the_observation(game, options):
    env = started(game, options)
    indices = np.arange(len(env.observe("player_0")["observation"]))
    parts = [indices[where].reshape(shape) for where, shape in env.observation_parts.values()]
    assert sorted(np.concatenate([part.ravel() for part in parts])) == list(indices)


@promise
def a_player_who_is_not_to_act_has_one_action(game, options):
    for env in moments(game, options):
        for agent in env.possible_agents:
            count = env.observe(agent)["action_mask"].sum()
            assert count >= 1 if agent == env.agent_selection and not is_over(env) else count == 1


@promise
def the_mask_holds_the_legal_actions_of_the_position(game, options):
    table = game.table(**options)
    for env in moments(game, options):
        if not is_over(env):
            table.load(env.position())
            assert env.agent_selection == f"player_{table.player}"
            assert list(np.flatnonzero(mask_of(env))) == list(table.legal_actions())


@promise
def everyone_stays_listed_and_ends_together(game, options):
    for env in moments(game, options, games=8):
        reason = (env.position()["outcome"] or {}).get("reason")
        assert env.agents == env.possible_agents
        for agent in env.agents:
            assert env.truncations[agent] is (reason == "truncated")
            assert env.terminations[agent] is (reason not in (None, "truncated"))


@promise
def the_usual_loop_hands_each_player_all_of_their_rewards(game, options):
    for seed in range(8):
        env, rng = started(game, options, seed), random.Random(seed)
        paid, received = dict.fromkeys(env.agents, 0), dict.fromkeys(env.agents, 0)
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            received[agent] += reward
            env.step(None if terminated or truncated else pick(seen["action_mask"], rng))
            for other, amount in env.rewards.items():
                paid[other] += amount
        assert received == pytest.approx(paid)
        assert env.agents == []


@promise
def infos_are_fresh_dicts_of_numbers_with_fixed_keys(game, options):
    handed_out = []
    for env in moments(game, options):
        for info in env.infos.values():
            handed_out.append((info, dict(info)))
            assert info.keys() == handed_out[0][1].keys()
            assert all(isinstance(value, int | float) for value in info.values())
        ranks = [info["rank"] for info in env.infos.values()]
        if is_over(env):
            assert ranks == [1 + sum(other < rank for other in ranks) for rank in ranks]
        else:
            assert env.infos[env.agent_selection]["rank"] == 0
    assert all(info == original for info, original in handed_out)
    assert len({id(info) for info, _ in handed_out}) == len(handed_out)


@promise
def arrays_that_were_handed_out_never_change(game, options):
    kept = []
    for env in moments(game, options, games=2):
        arrays = [env.state(), *(a for agent in env.agents for a in env.observe(agent).values())]
        kept += [(array, array.copy()) for array in arrays]
    assert all(np.array_equal(array, original) for array, original in kept)


@promise
def writing_on_what_was_handed_out_does_not_change_the_game(game, options):
    env = midgame(game, options)
    twin = copy.deepcopy(env)
    for array in [env.state(), *env.observe(env.agent_selection).values()]:
        if array.flags.writeable:
            array[:] = 0
    env.position()["tokens"].clear()
    assert future(env) == future(twin)


@promise
def actions_may_be_ints_numpy_integers_or_0d_arrays(game, options):
    results = []
    for kind in (int, np.int64, np.int32, np.uint16, np.array):
        env = midgame(game, options)
        env.step(kind(mask_of(env).argmax()))
        results.append(snapshot(env))
    assert all(result == results[0] for result in results)


@promise
def an_action_outside_the_space_raises_and_changes_nothing(game, options):
    env = midgame(game, options)
    twin, legal, size = copy.deepcopy(env), int(mask_of(env).argmax()), len(mask_of(env))
    out_of_range = [-1, legal - size, size, 2**32 + legal, 2**64 + legal, 10**5000]
    wrong_type = [None, True, float(legal), np.nan, str(legal), "x" * 9999, [legal], {}]
    arrays = [np.array([legal, legal]), np.array(float(legal)), np.array([])]
    for action in out_of_range + wrong_type + arrays:
        with pytest.raises(ValueError, match=r"(?i)action") as error:
            env.step(action)
        assert len(str(error.value)) < 300
    assert snapshot(env) == snapshot(twin)
    assert future(env) == future(twin)


@promise
def a_masked_action_forfeits_by_default(game, options):
    env = midgame(game, options)
    offender = env.agent_selection
    with pytest.warns(UserWarning, match=offender):
        env.step(mask_of(env).argmin())
    assert env.rewards == {agent: -1 if agent == offender else 0 for agent in env.agents}
    assert all(env.terminations.values())
    assert not any(env.truncations.values())
    seat = env.possible_agents.index(offender)
    assert env.position()["outcome"] == {"reason": "forfeit", "player": seat}
    assert env.infos[offender]["rank"] == len(env.agents)


@promise
def a_masked_action_can_raise_instead_and_then_changes_nothing(game, options):
    rng = random.Random(0)
    for env in moments(game, {**options, "on_illegal": "raise"}, games=2):
        if is_over(env):
            continue
        before, masked = snapshot(env), np.flatnonzero(mask_of(env) == 0)
        for action in rng.choices(masked, k=6):
            with pytest.raises(ValueError, match=rf"\b{action}\b") as error:
                env.step(action)
            assert 30 < len(str(error.value)) < 300
        assert snapshot(env) == before


@promise
def copies_and_pickles_keep_the_game_and_its_dice(game, options):
    env = midgame(game, options)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = future(env)
    env.reset()
    following = future(env)
    for twin in twins:
        assert future(twin) == expected
        twin.reset()
        assert future(twin) == following


@promise
def the_seed_alone_decides_the_dice(game, options):
    env = started(game, options, seed=1)
    first = future(env)
    env.reset()
    assert future(env) != first
    env.reset(seed=1)
    assert future(env) == first
    assert future(started(game, options, seed=2)) != first


@promise
def state_is_the_view_from_seat_0(game, options):
    for env in moments(game, options, games=1):
        assert np.array_equal(env.state(), env.observe("player_0")["observation"])
        assert env.state_space.contains(env.state())


@promise
def order_checks_are_built_in(game, options):
    env = game.env(**options)
    assert env.unwrapped is env
    for call in (lambda: env.step(0), lambda: env.observe("player_0"), env.state, env.position):
        with pytest.raises(ValueError, match="reset"):
            call()
    env.reset(seed=0)
    future(env)
    before = snapshot(env)
    with pytest.raises(ValueError, match="None"):
        env.step(0)
    assert snapshot(env) == before


@promise
def a_position_survives_json_and_looks_the_same_in_a_fresh_env(game, options):
    for env in moments(game, options, games=1):
        if not is_over(env):
            fresh, position = game.env(**options), env.position()
            fresh.reset(seed=9, options={"position": json.loads(json.dumps(position))})
            assert fresh.position() == position
            assert fresh.agent_selection == env.agent_selection
            assert views(fresh) == views(env)
            assert not any(fresh.rewards.values())


@promise
def a_position_looks_the_same_in_an_env_that_has_shown_others(game, options):
    saved = [(env.position(), views(env)) for env in moments(game, options) if not is_over(env)]
    random.Random(0).shuffle(saved)
    used = game.env(**options)
    for position, expected in saved:
        used.reset(options={"position": position})
        assert views(used) == expected


@promise
def positions_that_differ_look_different_to_every_seat(game, options):
    shown = {}
    for env in moments(game, options, games=10):
        if not is_over(env):
            for seat, view in enumerate(views(env)):
                key = (seat, env.position())
                assert shown.setdefault(view["observation"], key) == key


@promise
def only_an_unknown_reset_option_warns(game, options):
    env = started(game, options)
    with pytest.warns(UserWarning, match="positon"):
        env.reset(options={"positon": env.position()})
    with warnings.catch_warnings(action="error"):
        env.reset(options={})
        future(env)
