"""The one-seat environments, through Gymnasium's and Stable-Baselines3's own tools."""

import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import SubprocVecEnv

from icegames.agents import evaluate, exploit, make_agent
from icegames.agents.sb3 import OneSeatVecEnv, agent_from_model
from icegames.envs import IceGamesError, IllegalActionError, ice_dice_v0
from support.games import LOOPS

ICE, GLACIER = "icegames/IceDice-v0", "icegames/GlacierCollapse-v0"
THIN_ICE = {"players": 3, "size": 7, "cracks": LOOPS}
each_id = pytest.mark.parametrize("name", [ICE, GLACIER])


def episode(env, seed=None, agent="walker"):
    """Each step's results, with the learner's position."""
    agent, steps = make_agent(agent, env), []
    env.reset(seed=seed)
    while not steps or not any(steps[-1][1:3]):
        steps.append((*env.step(agent.act(env))[1:], env.unwrapped.position()))
    return steps


@each_id
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_both_checkers_pass(name):
    env = gymnasium.make(name, render_mode="rgb_array").unwrapped
    env.spec = None  # or the checker opens a window for the "human" mode
    check_env(env)
    env_checker.check_env(env)


@pytest.mark.parametrize("seat", [0, 2, "random"])
def test_an_episode_pays_the_learners_fate_and_ends_with_it(seat):
    env = gymnasium.make(GLACIER, seat=seat, opponent=["walker", "greedy"], **THIN_ICE)
    fates, seats, others_left = set(), set(), 0
    for seed in range(150):
        *early, (reward, terminated, _, info, position) = episode(env, seed)
        own, place = info["seat"], position["places"][info["seat"]]
        assert terminated
        assert not any(step[0] for step in early)
        assert reward == (-0.25 if place is None else 1 / place**2)
        fates.add(position["status"][own]), seats.add(own)
        others_left += position["outcome"] is None
    assert fates == {"finished", "eaten"}
    assert seats == ({0, 1, 2} if seat == "random" else {seat})
    assert others_left


def test_a_loss_on_the_opponents_turn_is_credited_and_the_time_limit_truncates():
    assert episode(gymnasium.make(ICE), 0, "random")[-1][:3] == (-1, True, False)
    assert episode(gymnasium.make(ICE, max_cycles=1), 0)[-1][:3] == (0, False, True)


def test_solo_glacier_collapse_needs_no_opponent():
    assert episode(gymnasium.make(GLACIER, players=1, opponent=None), 0)[-1][1]


@each_id
def test_the_seed_decides_dice_seats_and_opponents_and_a_pickle_goes_on_alike(name):
    env = gymnasium.make(name, opponent="random", max_cycles=15)
    games = [[step[-1] for step in episode(env, seed)] for seed in (1, 2, 1)]
    assert games[0] == games[2] != games[1]
    twin = pickle.loads(pickle.dumps(env))
    assert [step[-1] for step in episode(twin)] == [step[-1] for step in episode(env)]


def test_the_mask_comes_three_ways_and_a_masked_action_forfeits_or_raises():
    env = gymnasium.make(ICE, observation_keys=("obs", "mask"))
    seen, info = env.reset(seed=0)
    assert env.observation_space.contains(seen)
    assert list(seen["mask"]) == list(info["action_mask"]) == list(env.unwrapped.action_masks())
    info["action_mask"][:] = seen["mask"][:] = 1  # the env must not trust what it handed out
    with pytest.warns(UserWarning, match="forfeit"):
        assert env.step(0)[1:4] == (-1, True, False)
    env = gymnasium.make(ICE, on_illegal="raise")
    env.reset(seed=0)
    before = env.unwrapped.position()
    for action in (0, 99, 1.5):
        with pytest.raises(IllegalActionError):
            env.step(action)
    assert env.unwrapped.position() == before


def test_it_plays_on_from_a_position():
    env = gymnasium.make(ICE)
    position = episode(env, 0)[2][-1]
    assert env.reset(options={"position": position})[1]["seat"] == position["player"]
    assert env.unwrapped.position() == position


@pytest.mark.parametrize(
    "settings",
    [
        {"seat": 2},
        {"opponent": []},
        {"opponent": "wakler"},
        {"observation_keys": "ab"},
        {"sead": 0},
    ],
    ids=str,
)
def test_bad_settings_are_refused(settings):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(IceGamesError):
            make(ICE, **settings)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_native_vector_env_restarts_games_as_it_declares(mode):
    env = gymnasium.make_vec(GLACIER, 16, autoreset_mode=mode, seat=0, **THIN_ICE)
    assert env.metadata["autoreset_mode"] is mode
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    start, info = env.reset(seed=0)
    over = env.unwrapped.observation_parts["status"][0].start  # 1 while the learner is on the ice
    agent, ended, endings = make_agent("walker", env), np.zeros(16, bool), 0
    for _ in range(60):
        actions = agent.act(env)
        assert info["action_mask"][np.arange(16), actions][~ended].all()
        seen, rewards, terminated, truncated, info = env.step(actions)
        assert env.observation_space.contains(seen)
        restarted = ended if mode is AutoresetMode.NEXT_STEP else terminated
        assert (seen[restarted] == start[0]).all()
        assert list(rewards != 0) == list(terminated)
        for row in terminated.nonzero()[0]:
            last = seen[row] if mode is AutoresetMode.NEXT_STEP else info["final_obs"][row]
            assert (last[over], info["episode"]["r"][row]) == (0, rewards[row])
        ended, endings = terminated | truncated, endings + terminated.sum()
    assert endings > 50


def test_a_bad_action_in_the_vector_env_names_its_game_and_moves_none():
    env = gymnasium.make_vec(ICE, 4)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(1)
    before = env.action_masks()
    with pytest.raises(IllegalActionError, match="Game 2"):
        env.step(np.where(np.arange(4) == 2, 0, actions))
    assert (env.action_masks() == before).all()


@pytest.mark.slow
def test_maskable_ppo_learns_in_subprocesses():
    # Workers import the module before the colon, which registers the id.
    env = SubprocVecEnv(
        [functools.partial(gymnasium.make, f"icegames.envs:{ICE}", on_illegal="raise")] * 2
    )
    try:
        assert MaskablePPO("MlpPolicy", env, n_steps=64).learn(128).num_timesteps == 128
    finally:
        env.close()


@pytest.mark.slow
def test_a_users_own_model_is_an_agent_that_plays_as_it_predicts(tmp_path):
    game = ice_dice_v0.env(board="pond", max_cycles=20)
    env = OneSeatVecEnv(game, 8, "random", seed=0)
    MaskablePPO("MlpPolicy", env, n_steps=16, seed=0).learn(128).save(tmp_path / "model")
    model = MaskablePPO.load(tmp_path / "model")
    assert -1 <= evaluate_policy(model, env, n_eval_episodes=8)[0] <= 1
    agent = agent_from_model(model, game)
    predicted = model.predict(env.reset(), action_masks=env.action_masks(), deterministic=True)[0]
    assert list(agent.act(env)) == list(predicted)
    assert evaluate(game, [agent, "random"], games=10).games == 10
    assert exploit(game, agent, starts=[[0, 2], [6, 2]]).against_best_reply < 0.5


def test_after_an_opponent_fails_the_learner_cannot_move_in_its_place():
    class Broken:
        def act(self, env):
            raise KeyError

    env = gymnasium.make(GLACIER, seat=0, opponent=Broken())
    env.reset(seed=0)
    with pytest.raises(KeyError):
        env.step(17)
    with pytest.raises(IceGamesError, match="reset"):
        env.step(17)
