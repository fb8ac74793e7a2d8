"""A wrapper is played through or refused, and never dropped."""

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils import conversions, wrappers
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecMonitor

from icegames.agents import evaluate, exploit, make_agent, solve, tournament, train
from icegames.agents.sb3 import OneSeatVecEnv, SelfPlayVecEnv
from icegames.envs import GameEnv, IceGamesError, ParallelGameEnv, ice_dice_v0, make_setup
from support.games import is_over, mask_of

ICE, OPTIONS = "icegames/IceDice-v0", {"board": "pond", "max_cycles": 20}
SETUP = make_setup("ice_dice", **OPTIONS)


def without_first(mask):
    """The first legal move is forbidden, unless it is the only one."""
    mask = mask.copy()
    mask[mask.argmax()] = mask.sum() == 1
    return mask


class Forbids:
    def observe(self, agent):
        seen = super().observe(agent)
        return seen | {"action_mask": without_first(seen["action_mask"])}


class ForbiddingWrapper(Forbids, wrappers.BaseWrapper):
    pass


class ForbiddingEnv(Forbids, GameEnv):
    pass


class Labelled(wrappers.BaseWrapper):
    def render(self):
        return "mine"


class First:
    def act(self, env):
        return mask_of(env).argmax()


def patched():
    env = GameEnv(SETUP)
    env.step = lambda action: None
    return env


def classic(env):
    env = wrappers.AssertOutOfBoundsWrapper(wrappers.TerminateIllegalWrapper(env, -1))
    return wrappers.OrderEnforcingWrapper(env)


# By the name that the refusal gives.
CHANGING = {
    "ForbiddingWrapper": lambda: classic(ForbiddingWrapper(GameEnv(SETUP))),
    "ForbiddingEnv": lambda: ForbiddingEnv(SETUP),
    "ForbiddingEnv overrides": lambda: ParallelGameEnv(ForbiddingEnv(SETUP)),
    "GameEnv overrides step": patched,
    "MultiEpisodeEnv": lambda: conversions.turn_based_aec_to_parallel(
        wrappers.MultiEpisodeEnv(GameEnv(SETUP), 2)
    ),
    "TimeLimit": lambda: gymnasium.make(ICE, max_episode_steps=3, **OPTIONS),
    "ClipReward": lambda: gymnasium.wrappers.vector.ClipReward(gymnasium.make_vec(ICE), 0, 1),
    "VecFrameStack": lambda: VecMonitor(VecFrameStack(OneSeatVecEnv(SETUP, 2), 2)),
}
NEUTRAL = {
    "classic": lambda: classic(GameEnv(SETUP)),
    "own": lambda: Labelled(GameEnv(SETUP)),
    "converted": lambda: conversions.parallel_to_aec(ice_dice_v0.parallel_env(**OPTIONS)),
    "gymnasium": lambda: Monitor(
        gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(ICE, **OPTIONS))
    ),
    "vector": lambda: gymnasium.wrappers.vector.RecordEpisodeStatistics(
        gymnasium.make_vec(ICE, **OPTIONS)
    ),
    "sb3": lambda: VecMonitor(VecCheckNan(SelfPlayVecEnv(SETUP, 2, "random"))),
}
pytestmark = pytest.mark.filterwarnings("ignore:The environment is already wrapped")


@pytest.mark.parametrize("name", CHANGING)
def test_whatever_plays_its_own_games_refuses_an_env_that_plays_differently(name, tmp_path):
    env = CHANGING[name]()
    for call in (
        lambda: evaluate(env, ["random"], games=2),
        lambda: tournament(env, ["random", "walker"], games=2),
        lambda: exploit(env, "walker"),
        lambda: solve(env),
        lambda: train(env, out=tmp_path, steps=1),
        lambda: OneSeatVecEnv(env, 2),
        lambda: SelfPlayVecEnv(env, 2),
        lambda: make_agent(First(), env),
    ):
        with pytest.raises(IceGamesError, match=name) as refusal:
            call()
    advice = str(refusal.value).split("Pass ")[1].split()[0]
    assert evaluate(eval(advice), ["random"], games=2).games == 2


@pytest.mark.parametrize("name", NEUTRAL)
def test_wrappers_that_change_nothing_give_the_games_own_results(name):
    wrapped, bare = (
        evaluate(env, ["random", "walker"], games=4, records=True).records
        for env in (NEUTRAL[name](), SETUP)
    )
    assert [game.actions for game in wrapped] == [game.actions for game in bare]


@pytest.mark.parametrize("view", ["plain", "moves"])
@pytest.mark.parametrize("name", ["random", "greedy"])
def test_built_in_agents_play_within_a_wrappers_mask(name, view):
    setup = SETUP.with_view(view)
    for env in (ForbiddingWrapper(GameEnv(setup)), ForbiddingEnv(setup)):
        agent, bare, tempted = make_agent(name, env), GameEnv(setup), 0
        for seed in range(5):
            env.reset(seed=seed)
            while not is_over(env):
                bare.show_table(env.table())
                tempted += not mask_of(env)[agent.act(bare)]
                action = agent.act(env)
                assert mask_of(env)[action]
                env.step(action)
        assert tempted


@pytest.mark.parametrize("view", ["plain", "moves"])
@pytest.mark.parametrize("name", ["search", "expert"])
def test_an_analysis_leaves_out_what_a_wrapper_masks(name, view):
    env = ForbiddingWrapper(GameEnv(SETUP.with_view(view)))
    env.reset(seed=0)
    analysis = make_agent(name, env, simulations=8).analyse(env)
    assert len(analysis.actions) == len(analysis.values) == mask_of(env.unwrapped).sum() - 1
    assert mask_of(env)[analysis.actions].all()


@pytest.mark.parametrize("make", (CHANGING | NEUTRAL).values(), ids=CHANGING | NEUTRAL)
def test_values_takes_whatever_act_takes(make):
    env = make()
    env.reset()
    expert = make_agent("expert", env, simulations=1)
    values = expert.values(env)
    assert values.shape == (*np.shape(expert.act(env)), SETUP.players)
    assert np.array_equal(values.reshape(-1, 2), expert.values(env.unwrapped.positions()))


def test_the_mask_of_an_aec_env_inside_a_parallel_one_counts():
    for env in (
        ParallelGameEnv(ForbiddingEnv(SETUP)),
        conversions.turn_based_aec_to_parallel(ForbiddingWrapper(GameEnv(SETUP))),
    ):
        agent = make_agent("random", env)
        for seed in range(30):
            seen, _ = env.reset(seed=seed)
            mover = env.possible_agents[env.unwrapped.positions().player[0]]
            assert seen[mover]["action_mask"][agent.act(env)]


def test_they_keep_to_an_action_masker_too():
    env = ActionMasker(gymnasium.make(ICE), lambda env: without_first(env.unwrapped.action_masks()))
    agent = make_agent("random", env)
    for seed in range(30):
        env.reset(seed=seed)
        assert env.action_masks()[agent.act(env)]


def test_an_agent_that_cannot_keep_to_the_mask_refuses():
    env = ForbiddingWrapper(GameEnv(SETUP))
    env.reset(seed=0)
    while mask_of(env.unwrapped).sum() == 1:
        env.step(mask_of(env).argmax())
    with pytest.raises(IceGamesError, match="wrapper masks"):
        make_agent(First(), SETUP).act(env)
    with pytest.raises(IceGamesError, match="wrapper masks"):
        make_agent("random", env).action_probabilities(env)


def test_built_in_agents_ignore_other_observations_and_refuse_other_actions():
    env = gymnasium.wrappers.TransformObservation(gymnasium.make(ICE), np.zeros_like, None)
    env.reset(seed=0)
    assert make_agent("greedy", env).act(env) == make_agent("greedy", env).act(env.unwrapped)
    env = gymnasium.wrappers.TransformAction(env, lambda action: 8 - action, None)
    with pytest.raises(IceGamesError, match="actions mean"):
        make_agent("greedy", env).act(env)
