"""An SB3 model plays the moves that it would make in its own env, or is refused."""

import contextlib

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from gymnasium.spaces import Box
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecCheckNan,
    VecEnvWrapper,
    VecExtractDictObs,
    VecFrameStack,
    VecNormalize,
)
from torch import nn

from icegames.agents import evaluate, exploit, make_agent, policy_agent, suite, tournament, train
from icegames.agents.sb3 import MovePolicy, OneSeatVecEnv, SelfPlayVecEnv, agent_from_model
from icegames.envs import IceGamesError, Table, make_setup
from support.runs import tiny_run

OPTIONS = {"board": "pond", "max_cycles": 6}
POND = make_setup("ice_dice", **OPTIONS)
BRIEF = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}
pytestmark = pytest.mark.filterwarnings("error:Cannot tell whether")
KEYS = ("seen", "legal")


def vector(view="plain"):
    return OneSeatVecEnv(POND, 1, "random", view=view, seed=0)


def single(**settings):
    return gymnasium.make("icegames/IceDice-v0", opponent="random", **OPTIONS, **settings)


def dummy(**settings):
    return DummyVecEnv([lambda: single(**settings)])


def trained(env):
    is_dict = isinstance(env.observation_space, gymnasium.spaces.Dict)
    return MaskablePPO("MultiInputPolicy" if is_dict else "MlpPolicy", env, **BRIEF).learn(32)


def assert_plays_as_in_its_env(agent, model):
    env = model.get_env()
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    inner = env.unwrapped
    if isinstance(inner, DummyVecEnv):
        inner.env_method("set_wrapper_attr", "update_running_mean", False)
        inner = inner.envs[0].unwrapped
    seen, done, shown = env.reset(), [True], []
    policy = (agent.model if hasattr(agent, "new_game") else agent.function).policy
    policy.features_extractor.register_forward_pre_hook(lambda _, given: shown.append(given[0]))
    for _ in range(30):
        if done[0]:
            player = agent.new_game() if hasattr(agent, "new_game") else agent
        own = model.predict(seen, action_masks=inner.action_masks(), deterministic=True)[0]
        assert player.act(inner.positions().table(0)) == own[0]
        expected = obs_as_tensor(seen, "cpu")
        torch.testing.assert_close(shown[-1], expected, check_dtype=False, atol=1e-5, rtol=0)
        seen, _, done, _ = env.step(own)


class Generous(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        seen, rewards, done, infos = self.venv.step_wait()
        return seen, rewards + 1, done, infos


class Dim(Generous):
    def step_wait(self):
        seen, *rest = self.venv.step_wait()
        return seen / 2, *rest


class Paying(gymnasium.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, reward + len(self.unwrapped.position()), *rest


class Peeking(gymnasium.ObservationWrapper):
    def observation(self, seen):
        return seen * len(self.unwrapped.position())


ENVS = {
    "compact": lambda: vector("compact"),
    "normalised": lambda: VecCheckNan(VecNormalize(vector())),
    "rewards alone": lambda: Generous(VecNormalize(vector(), norm_obs=False)),
    "normalised, then stacked": lambda: VecFrameStack(VecNormalize(vector()), 3),
    "stacked, then normalised": lambda: VecNormalize(VecFrameStack(vector(), 3)),
    "stacked planes": lambda: VecFrameStack(vector("planes"), 2, "first"),
    "dict": lambda: single(observation_keys=KEYS),
    "dict, stacked": lambda: VecFrameStack(dummy(observation_keys=KEYS), 2),
    "dict, normalised": lambda: VecNormalize(dummy(observation_keys=KEYS), norm_obs_keys=["seen"]),
    "dict, normalised, then stacked": lambda: VecFrameStack(
        VecNormalize(dummy(observation_keys=KEYS)), 3
    ),
    "extracted": lambda: VecExtractDictObs(dummy(observation_keys=KEYS), "seen"),
    "flattened dict": lambda: wrappers.FlattenObservation(single(observation_keys=KEYS)),
    "transformed": lambda: wrappers.TransformObservation(Paying(single()), lambda x: 1 - x, None),
    "rounded by its space": lambda: wrappers.TransformObservation(
        single(), lambda x: 1.9 - x / 2, Box(0, 2, POND.observer.shape, np.int8)
    ),
    "Gymnasium's normaliser": lambda: wrappers.NormalizeObservation(single()),
    "Gymnasium's stack": lambda: wrappers.FrameStackObservation(single(), 3),
    "flattened stack": lambda: wrappers.FlattenObservation(ENVS["Gymnasium's stack"]()),
    "padded stack": lambda: wrappers.FrameStackObservation(single(), 3, padding_type="zero"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ENVS)
def test_what_stood_between_the_env_and_the_model_is_applied(name):
    model = trained(ENVS[name]())
    assert_plays_as_in_its_env(make_agent(model, POND), model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "hint"),
    [
        ("compact", "", None),
        ("rewards alone", "", None),
        ("dict", "", None),
        ("normalised", ":normalize=stats.pkl", "normalize=FILE"),
        ("dict, stacked", ":frames=2", "frames=N"),
        ("dict, normalised", ":normalize=stats.pkl", "normalize=FILE"),
        ("normalised, then stacked", ":frames=3,normalize=stats.pkl", "frames=N"),
        ("stacked, then normalised", ":frames=3,normalize=stats.pkl", "frames=N"),
        ("dict, normalised, then stacked", ":frames=3,normalize=stats.pkl", "frames=N"),
        ("Gymnasium's stack", ":frames=3,padding=reset", "padding=reset"),
        ("flattened stack", ":frames=3,padding=reset", "padding=reset"),
        ("padded stack", ":frames=3,padding=zero", "frames=N"),
    ],
)
def test_a_saved_model_plays_once_its_wrappers_are_named(
    name, settings, hint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model = trained(ENVS[name]())
    model.save("model")
    if normalizer := model.get_vec_normalize_env():
        normalizer.save("stats.pkl")
    for unnamed in ("sb3:model.zip", MaskablePPO.load("model")) if hint else ():
        with pytest.raises(IceGamesError, match=hint):
            make_agent(unnamed, POND)
    assert_plays_as_in_its_env(make_agent(f"sb3:model.zip{settings}", POND), model)


@pytest.mark.parametrize("view", ["plain", "compact"])
@pytest.mark.parametrize("norm_obs", [True, False, None])
@pytest.mark.filterwarnings("ignore:.*They forfeit the game")
def test_a_saved_dqn_is_refused_only_if_its_observations_were_normalised(view, norm_obs, tmp_path):
    """It loses most games at once, by an illegal move, so normalising leaves them in range."""
    env = dummy(view=view)
    env = env if norm_obs is None else VecNormalize(env, norm_obs=norm_obs)
    settings = {"buffer_size": 40, "policy_kwargs": {"net_arch": []}, "seed": 0}
    DQN("MlpPolicy", env, **settings).learn(32).save(file := tmp_path / "model.zip")
    refused = pytest.raises(IceGamesError, match="normalize=FILE")
    with refused if norm_obs else contextlib.nullcontext():
        make_agent(f"sb3:{file}", POND)


def test_a_model_that_scaled_only_its_rewards_is_told_how_to_load(tmp_path):
    trained(VecNormalize(vector(), norm_obs=False)).save(file := tmp_path / "model")
    with pytest.raises(IceGamesError, match="force_reset=False"):
        make_agent(MaskablePPO.load(file, vector()), POND)
    model = MaskablePPO.load(file, vector(), force_reset=False)
    assert_plays_as_in_its_env(make_agent(model, POND), model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"padding": "reset"}, "needs frames"), ({"frames": 3, "padding": "rest"}, "mean 'reset'")],
)
def test_bad_padding_is_refused(settings, message):
    with pytest.raises(IceGamesError, match=message):
        agent_from_model(MaskablePPO("MlpPolicy", ENVS["padded stack"]()), POND, **settings)


def test_a_normalised_model_that_was_loaded_with_a_bare_env_is_refused(tmp_path):
    trained(VecNormalize(vector())).save(tmp_path / "model")
    with pytest.raises(IceGamesError, match="VecNormalize"):
        make_agent(MaskablePPO.load(tmp_path / "model", vector()), POND)


@pytest.mark.parametrize(
    ("make_env", "message"),
    [
        (lambda: Dim(vector()), "Dim, which changes observations"),
        (lambda: Peeking(single()), "Peeking, which reads more"),
        (lambda: wrappers.DelayObservation(single(), 1), "DelayObservation"),
        (lambda: wrappers.TimeAwareObservation(wrappers.TimeLimit(single(), 9)), "TimeAware"),
        (lambda: wrappers.TransformAction(single(), lambda a: a // 2, None), "changes actions"),
    ],
)
def test_a_wrapper_that_cannot_be_applied_is_refused_by_name(make_env, message):
    with pytest.raises(IceGamesError, match=message):
        make_agent(MaskablePPO("MlpPolicy", make_env(), **BRIEF), POND)


class Noisy(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layers = nn.Sequential(nn.Linear(space.shape[0], 8), nn.BatchNorm1d(8), nn.Dropout())

    def forward(self, seen):
        return self.layers(seen)


def test_dropout_and_batch_norm_rest_while_a_model_plays():
    settings = {"features_extractor_class": Noisy}
    model = MaskablePPO("MlpPolicy", vector(), policy_kwargs=settings, **BRIEF).learn(16)
    agent = make_agent(model, POND)
    first, second = (evaluate(POND, [agent], games=4, records=True).records for _ in range(2))
    assert [game.actions for game in first] == [game.actions for game in second]
    assert all(layer.training for layer in model.policy.modules())
    assert_plays_as_in_its_env(agent, model)


@pytest.mark.parametrize("kind", [DQN, QRDQN])
def test_dqn_plays_its_best_legal_action(kind):
    env = OneSeatVecEnv(POND, 32, "random", seed=0)
    model, seen = kind("MlpPolicy", env, buffer_size=32, seed=0), env.reset()
    own = model.predict(seen, deterministic=True)[0]
    table = make_agent(model, POND).function(seen, env.action_masks())
    assert np.array_equal(table.argmax(1), own)
    best = np.where(env.action_masks(), table, -np.inf).argmax(1)
    assert np.array_equal(make_agent(model, POND).act(env), best)


def test_a_recurrent_model_carries_its_state_through_each_game_and_seat():
    model = RecurrentPPO("MlpLstmPolicy", vector(), policy_kwargs={"lstm_hidden_size": 8}, seed=0)
    for weights in model.policy.lstm_actor.parameters():
        weights.data *= 4  # so that the past matters
    blank, changed = (torch.zeros(model.policy.lstm_hidden_state_shape),) * 2, 0

    def think(table, state):
        seen = torch.tensor(table.observation(table.player)[None])
        with torch.no_grad():
            distribution, state = model.policy.get_distribution(seen, state, torch.zeros(1))
        return np.where(table.action_mask(), distribution.distribution.logits, -99).argmax(), state

    for record in evaluate(POND, [model], games=6, records=True).records:
        states = [blank, blank]
        for table, action in record.frames():
            if action is not None:
                own, states[table.player] = think(table, states[table.player])
                assert action == own
                changed += own != think(table, blank)[0]
    assert changed


@pytest.mark.slow
def test_models_with_their_wrappers_travel_to_workers(tmp_path):
    stacked = trained(ENVS["normalised, then stacked"]())
    flattened = trained(ENVS["flattened dict"]())
    stacked.save(tmp_path / "model")
    stacked.get_vec_normalize_env().save(tmp_path / "stats")
    saved = f"sb3:{tmp_path}/model.zip:frames=3,normalize={tmp_path}/stats"
    entrants = [stacked, flattened, saved, lambda _, masks: masks]
    with (tmp_path / "log").open("w") as stacked.get_env().log:  # as a Monitor's, it cannot pickle
        alone, shared = (tournament(POND, entrants, games=20, workers=n) for n in (1, 2))
    assert alone.to_dict() == shared.to_dict()


@pytest.mark.parametrize("name", ["normalised", "dict, stacked"])
@pytest.mark.filterwarnings("ignore:.*copying the environment spec")
def test_a_model_makes_the_same_moves_as_an_opponent(name):
    model = trained(ENVS[name]())
    env = gymnasium.make("icegames/IceDice-v0", opponent=model, seat=1, **OPTIONS)
    envs = OneSeatVecEnv(POND, 1, model, seat=1)
    start = make_agent(model, POND).act(Table(POND))
    for each in (env, envs):
        each.reset()
        expected = Table(POND)
        expected.play(start)
        assert each.unwrapped.positions().table(0).position() == expected.position()


@pytest.mark.slow
def test_a_model_can_be_exploited_and_scored_on_the_tasks_that_it_fits():
    model = trained(ENVS["normalised"]())
    by_hand = policy_agent(
        lambda seen, _: (
            model.policy.get_distribution(
                torch.tensor(model.get_env().normalize_obs(seen))
            ).distribution.logits
        ),
        POND,
    )
    ours, theirs = (exploit(POND, each).against_best_reply for each in (model, by_hand))
    assert ours == theirs != exploit(POND, model.policy).against_best_reply
    pond, sprint = suite(model, tasks=["pond", "sprint"]).tasks
    assert pond.score and "options that it was trained with" in sprint.problem


@pytest.mark.slow
def test_a_run_trains_against_a_saved_model_and_resumes_without_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = trained(ENVS["normalised"]())
    model.save("model")
    model.get_env().save("stats.pkl")
    opponent = "sb3:model.zip:normalize=stats.pkl"
    settings = {"options": OPTIONS, "self_play": {"opponents": {opponent: 1}}}
    settings["reports"] = {"count": 1, "games": 8, "final_games": 0, "opponent": opponent}
    kept, left = (tiny_run(tmp_path / name, steps=128, **settings) for name in ("kept", "left"))
    monkeypatch.chdir(kept)
    train("ice_dice", out=kept, resume=True, steps=256)
    for name in ("model.zip", "stats.pkl"):
        (tmp_path / name).unlink()
    train("ice_dice", out=left, resume=True, steps=256)
    assert (left / "agent.safetensors").read_bytes() == (kept / "agent.safetensors").read_bytes()


def test_games_are_not_resumed_with_other_weights_in_the_file(tmp_path):
    spec = f"sb3:{tmp_path}/model.zip"
    MaskablePPO("MlpPolicy", vector(), seed=0).save(tmp_path / "model")
    tournament(POND, [spec, "random"], games=4, out=tmp_path / "results")
    MaskablePPO("MlpPolicy", vector(), seed=1).save(tmp_path / "model")
    with pytest.raises(IceGamesError, match="agent 'sb3:"):
        tournament(POND, [spec, "random"], games=4, out=tmp_path / "results", resume=True)


@pytest.mark.parametrize("opponent", ["latest", "past"])
def test_self_play_shows_each_version_its_own_statistics(opponent):
    envs, shown = SelfPlayVecEnv(POND, 1, opponent, seat=1, seed=0), []
    scaled, opening = VecNormalize(envs), OneSeatVecEnv(POND, 1, "random", seat=0).reset()
    model = MaskablePPO("MlpPolicy", scaled, **BRIEF)
    model.policy.features_extractor.register_forward_pre_hook(lambda _, x: shown.append(x[0]))
    scaled.obs_rms.mean += 1
    envs.follow(model)
    scaled.obs_rms.mean += 1
    envs.reset()
    assert np.allclose(shown[0], opening - {"past": 1, "latest": 2}[opponent])


def test_self_play_refuses_a_model_with_memory():
    envs = SelfPlayVecEnv(POND, 2)
    with pytest.raises(IceGamesError, match="without memory"):
        envs.follow(MaskablePPO("MlpPolicy", VecFrameStack(envs, 2), **BRIEF))


def test_a_move_policy_is_refused_on_another_board(tmp_path):
    model = MaskablePPO(MovePolicy, vector("moves"), **BRIEF)
    model.save(tmp_path / "model")
    for given in (model, f"sb3:{tmp_path}/model.zip"):
        make_agent(given, POND.with_options(max_cycles=7))
        with pytest.raises(IceGamesError, match="another board"):
            make_agent(given, make_setup("ice_dice"))


def test_masks_of_a_wrappers_own_are_not_dropped_in_silence():
    env = ActionMasker(single(), lambda inner: inner.unwrapped.action_masks())
    with pytest.warns(UserWarning, match="ActionMasker gave that model its masks"):
        make_agent(MaskablePPO("MlpPolicy", env, **BRIEF), POND)


def test_codes_cannot_be_normalised():
    with pytest.raises(IceGamesError, match="norm_obs=False"):
        MaskablePPO(MovePolicy, VecNormalize(vector("moves")), **BRIEF).learn(16)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_traced_or_exported_move_policy_plays_other_positions_and_batch_sizes():
    class Playing(nn.Module):
        def __init__(self, policy):
            super().__init__()
            self.policy = policy

        def forward(self, seen):
            return self.policy(seen, deterministic=True)

    env, larger = (OneSeatVecEnv(POND, n, "random", view="moves", seed=0) for n in (4, 7))
    policy, example = MaskablePPO(MovePolicy, env, **BRIEF).policy, torch.tensor(env.reset())
    whole, any_size = Playing(policy), ({0: torch.export.Dim("games")},)
    exported = torch.export.export(whole, (example,), dynamic_shapes=any_size).module()
    traced, network = (torch.jit.trace(each, example) for each in (whole, policy.network))
    larger.reset()
    for _ in range(4):
        seen = torch.tensor(larger.step(agent_from_model(policy, POND).act(larger))[0])
        for copy in (exported, traced):
            torch.testing.assert_close(copy(seen), whole(seen))
        own = policy.network(seen)[0].argmax(1)
        assert np.array_equal(make_agent(network, larger).act(larger), own)
    with pytest.raises(IceGamesError, match="module:factory"):  # TorchScript cannot be pickled
        evaluate(env, [network], games=104, workers=2)
