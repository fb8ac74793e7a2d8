"""Discounted by its own decisions, each seat's shaping terms add up to the ends alone."""

import gymnasium
import numpy as np
import pytest

from icegames.agents import evaluate, make_agent
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from support.games import SETUPS, each_setup

WEIGHT, GAMMA = 0.5, 0.9
AIDS = {"shaping": WEIGHT, "gamma": GAMMA}


def potential(env, seat):
    return env.positions().potentials(np.array([seat]))[0]


@each_setup
@pytest.mark.parametrize("player", ["walker", "random"])
def test_each_seats_terms_telescope(game, options, player):
    env = game.env(**options, **AIDS)
    agent = make_agent(player, env)
    for seed in range(4):
        env.reset(seed=seed)
        first, terms = {}, {name: [] for name in env.agents}
        for name in env.agent_iter():
            _, reward, terminated, truncated, info = env.last()
            seat = env.possible_agents.index(name)
            if name in first:
                terms[name].append(reward - info["true_reward"])
            if not (terminated or truncated):
                first.setdefault(name, potential(env, seat))
            elif name in first:
                unfinished = truncated and env.position().get("status", "." * 9)[seat] in "ice."
                end = GAMMA ** len(terms[name]) * potential(env, seat) * unfinished
                total = sum(GAMMA**t * term for t, term in enumerate(terms[name]))
                assert total == pytest.approx(WEIGHT * (end - first[name]), abs=1e-9)
            env.step(None if terminated or truncated else agent.act(env))
        assert any(map(any, terms.values()))


@each_setup
def test_the_batch_and_the_parallel_env_pay_what_the_aec_env_pays(game, options):
    env, parallel = game.env(**options, **AIDS), game.parallel_env(**options, **AIDS)
    batch, unshaped = game.batch(4, 3, **options, **AIDS), game.batch(4, 3, **options)
    agent = make_agent("random", batch)
    env.reset(seed=3), parallel.reset(seed=3), batch.reset(), unshaped.reset()
    for _ in range(200):
        actions = agent.act(batch)
        step = batch.step(actions)
        _, rewards, _, _, infos = parallel.step({env.agent_selection: actions[0]})
        env.step(actions[0])
        assert rewards == env.rewards
        assert np.allclose(step.rewards[0], list(rewards.values()), atol=1e-6)
        assert np.array_equal(batch.true_rewards, unshaped.step(actions).rewards)
        assert np.allclose(batch.true_rewards[0], [i["true_reward"] for i in infos.values()])
        if not parallel.agents:
            env.reset(), parallel.reset()


@pytest.mark.parametrize("name", ["IceDice", "GlacierCollapse"])
def test_one_seat_terms_telescope_too(name):
    env = gymnasium.make(f"icegames/{name}-v0", **AIDS)
    envs = gymnasium.make_vec(f"icegames/{name}-v0", 1, **AIDS)
    seat, agent = env.reset(seed=1)[1]["seat"], make_agent("walker", env)
    envs.reset(seed=1)
    total, discount, first, over = 0, 1, potential(env.unwrapped, seat), False
    while not over:
        action = agent.act(env)
        _, reward, over, _, info = env.step(action)
        assert envs.step([action])[1][0] == reward
        total, discount = total + discount * (reward - info["true_reward"]), discount * GAMMA
    assert total == pytest.approx(-WEIGHT * first)


def test_shaping_can_fade_and_come_back():
    env, batch = (
        glacier_collapse_v0.env(players=1, **AIDS),
        glacier_collapse_v0.batch(1, 0, players=1),
    )
    agent, paid = make_agent("walker", env), []
    env.reset(seed=0), batch.reset()
    batch.gamma = GAMMA
    for weight in (1.0, 0.0, 0.0, 0.5, 2.0):
        env.shaping = batch.shaping = weight
        before, action = potential(env, 0), agent.act(env)
        env.step(action)
        paid.append(weight * (GAMMA * potential(env, 0) - before))
        assert env.rewards["player_0"] == pytest.approx(paid[-1])
        assert batch.step([action]).rewards[0, 0] == pytest.approx(paid[-1])
        assert env.infos["player_0"]["true_reward"] == env.true_rewards["player_0"] == 0
    assert np.count_nonzero(paid) == 3


def test_evaluations_report_the_true_reward():
    game, options = SETUPS["glacier"]
    shaped, plain = (
        evaluate(game.env(**options, **aids), ["walker"], games=20) for aids in (AIDS, {})
    )
    assert shaped == plain


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ice_dice_v0.env(shaping="much"), "shaping is a number"),
        (lambda: ice_dice_v0.env(shaping=float("nan")), "shaping is a number"),
        (lambda: ice_dice_v0.batch(2, shaping=1, gamma=1.5), "gamma is from 0 to 1"),
        (lambda: ice_dice_v0.table(shaping=1), "no rewards to shape"),
    ],
)
def test_bad_shaping_is_refused(make, message):
    with pytest.raises(IceGamesError, match=message):
        make()
