"""SB3's stock policies on the views, and what the SB3 envs and `train` take from an env."""

import tomllib

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from icegames.agents import evaluate, make_agent, train
from icegames.agents.sb3 import OneSeatVecEnv, PlanesExtractor, SelfPlayVecEnv, agent_from_model
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from support.games import SETUPS

CNN = {"policy": "CnnPolicy", "policy_kwargs": {"features_extractor_class": PlanesExtractor}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "view", "settings"),
    [
        ("circuit", "planes", CNN),
        ("thin_ice", "planes", CNN),
        ("thin_ice", "compact", {"policy": "MlpPolicy"}),
    ],
)
def test_a_stock_policy_trains_is_saved_and_plays(name, view, settings, tmp_path):
    game, options = SETUPS[name]
    envs = SelfPlayVecEnv(game.env(**options, view=view, shaping=0.5), 8, remember_every=64)
    model = MaskablePPO(env=envs, n_steps=8, n_epochs=1, seed=0, **settings)
    envs.follow(model)
    before = [weights.clone() for weights in model.policy.parameters()]
    model.learn(128).save(tmp_path / "model")
    assert not any(a.equal(b) for a, b in zip(before, model.policy.parameters(), strict=True))

    loaded, plain = MaskablePPO.load(tmp_path / "model"), game.env(**options)
    agent, seen = agent_from_model(loaded, plain), envs.reset()
    for _ in range(5):
        actions, _ = model.predict(seen, action_masks=envs.action_masks(), deterministic=True)
        assert np.array_equal(agent.act(envs), actions)
        seen, *_ = envs.step(actions)
    result = evaluate(plain, [agent, *["random"] * (options["players"] - 1)], games=12)
    assert (result.agents[0].games, result.agents[0].forfeits) == (12, 0)


def test_the_extractor_refuses_another_view():
    with pytest.raises(IceGamesError, match="view='planes'"):
        MaskablePPO(env=OneSeatVecEnv(ice_dice_v0.env(), 2, "random"), **CNN)


@pytest.mark.parametrize("kind", [OneSeatVecEnv, SelfPlayVecEnv])
def test_the_view_and_shaping_come_from_the_env_unless_given(kind):
    aids = {"view": "compact", "shaping": 0.5, "gamma": 0.9}
    env = glacier_collapse_v0.env(**aids)
    inherited, given, changed = (
        kind(env, 4, "walker", seed=0),
        kind(glacier_collapse_v0.env(), 4, "walker", seed=0, **aids),
        kind(env, 4, "walker", seed=0, view="plain", shaping=0),
    )
    assert inherited.action_space == env.action_space("player_0") != changed.action_space
    assert np.array_equal(inherited.reset(), given.reset())
    changed.reset()
    rewards = [e.step(make_agent("walker", e).act(e))[1] for e in (inherited, given, changed)]
    assert np.array_equal(rewards[0], rewards[1])
    assert (rewards[0].all(), rewards[2].any(), inherited.true_rewards.any()) == (
        True,
        False,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("view", ["compact", "planes"])
def test_train_takes_the_view_and_shaping_of_its_env(view, tmp_path):
    env = glacier_collapse_v0.env(size=7, max_cycles=5, view=view, shaping=0.25, gamma=0.9)
    brief = {
        "learning": {"games": 8, "rollout": 8, "minibatch": 64},
        "reports": {"count": 1, "games": 4, "final_games": 0},
    }
    run = train(env, out=tmp_path, algorithm="ppo", steps=64, **brief)
    config = tomllib.loads((run / "config.toml").read_text())
    learning = config["learning"]
    assert (config["network"]["view"], learning["shaping"], learning["gamma"]) == (view, 0.25, 0.9)
    env.reset(seed=0)
    assert env.last()[0]["action_mask"][make_agent(run, env).act(env)]


def test_an_expert_plays_the_same_games_in_the_moves_view():
    views = [
        OneSeatVecEnv(ice_dice_v0.env(board="pond"), 16, "random", view=view, seed=0)
        for view in ("plain", "moves")
    ]
    rewards = []
    for envs in views:
        envs.reset()
        expert = make_agent("walker", envs)
        rewards.append(np.array([envs.step(expert.act(envs))[1] for _ in range(20)]))
    assert rewards[0].any()
    assert np.array_equal(*rewards)
