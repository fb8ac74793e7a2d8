"""Gymnasium's own contract, with its `SyncVectorEnv` round our single env as the measure."""

import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from icegames.envs import IceGamesError

ICE = "icegames/IceDice-v0"


def both(mode=AutoresetMode.NEXT_STEP, games=4, **settings):
    return (
        gymnasium.make_vec(ICE, games, autoreset_mode=mode, **settings),
        gymnasium.make_vec(ICE, games, "sync", {"autoreset_mode": mode}, **settings),
    )


def opening(env, **arguments):
    """The observations of a reset and a few steps."""
    seen, info = env.reset(**arguments)
    shown = [seen]
    for _ in range(5):
        seen, _, _, _, info = env.step(info["action_mask"].argmax(axis=-1))
        shown.append(seen)
    return np.array(shown)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_assigning_np_random_seeds_the_games(make):
    env, games = make(ICE, opponent="random"), []
    for seed in (1, 2, 1):
        env.np_random = generator = np.random.default_rng(seed)
        assert (env.np_random, env.np_random_seed) == (generator, -1)
        games.append(opening(env))
    assert (games[0] == games[2]).all()
    assert (games[0] != games[1]).any()
    with pytest.raises(IceGamesError, match="Generator"):
        env.np_random = 1


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize("opponent", [[("random", 3), "greedy"], {"random": 3, "greedy": 1}])
def test_weighted_opponents_survive_the_specs_json(make, opponent):
    env = make(ICE, opponent=opponent, starts=((0, 5), (12, 7)))
    twin = make(EnvSpec.from_json(env.spec.to_json()))
    for seed in range(4):
        assert (opening(env, seed=seed) == opening(twin, seed=seed)).all()


@pytest.mark.parametrize("opponent", [[("random",)], [("random", 1, 2)], [["random", "walker"]]])
def test_other_lists_of_opponents_are_refused(opponent):
    with pytest.raises(IceGamesError, match="weights"):
        gymnasium.make(ICE, opponent=opponent)


def test_a_list_of_seeds_starts_each_game_as_the_single_env_would():
    ours, theirs = both(opponent=["random", "walker"], starts="random")
    for seeds in ([5, 9, 5, 0], (1, 2, 3, 4)):
        (seen, info), (expected, theirs_info) = ours.reset(seed=seeds), theirs.reset(seed=seeds)
        assert (seen == expected).all()
        np.testing.assert_equal(info, theirs_info)
    assert (opening(ours, seed=np.arange(4)) == opening(ours, seed=[0, 1, 2, 3])).all()
    assert (ours.reset(seed=[None, 2, None, None])[0][1] == expected[1]).all()


def test_a_mask_resets_only_its_games():
    ours, theirs = both(starts="random")
    mask = np.array([False, True, True, False])
    with pytest.raises(IceGamesError, match="all the games first"):
        ours.reset(options={"reset_mask": mask})
    before, _ = opening(ours, seed=0)[-1], theirs.reset()
    (seen, info), (expected, _) = (
        env.reset(seed=7, options={"reset_mask": mask}) for env in (ours, theirs)
    )
    assert (seen == np.where(mask[:, None], expected, before)).all()
    assert (info["_seat"] == mask).all()
    options = {"reset_mask": ~mask, "position": ours.positions().table(1).position()}
    assert (ours.reset(options=options)[0] == seen[[1, 1, 2, 1]]).all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": [1, 2]},
        {"seed": [1, 2, 3, -4]},
        {"options": {"reset_mask": np.ones(4, int)}},
        {"options": {"reset_mask": np.ones(3, bool)}},
        {"options": {"mask": np.ones(4, bool)}},
    ],
    ids=str,
)
def test_a_bad_reset_changes_nothing(arguments):
    env = gymnasium.make_vec(ICE, 4)
    opening(env, seed=0)
    before = env.positions().observation()
    with pytest.raises(IceGamesError):
        env.reset(**arguments)
    assert (env.positions().observation() == before).all()


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_step_limit_truncates_as_gymnasiums_own_does_in_every_mode(mode):
    histories = []
    for env in both(mode, max_episode_steps=3, opponent="random"):
        env, history = gymnasium.wrappers.vector.RecordEpisodeStatistics(env), []
        _, info = env.reset(seed=0)
        for _ in range(9):
            _, _, terminated, truncated, info = env.step(info["action_mask"].argmax(axis=1))
            history.append((list(terminated), list(truncated), "final_obs" in info))
            if mode is AutoresetMode.DISABLED and truncated.any():
                _, info = env.reset(options={"reset_mask": truncated})
        histories.append(history)
    assert histories[0] == histories[1]
    assert all(histories[0][2][1])


def test_with_autoreset_disabled_an_ended_game_waits_for_its_reset():
    env = gymnasium.make_vec(ICE, 8, autoreset_mode="Disabled", board="pond")
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    lengths, endings = np.zeros(8), 0
    for _ in range(40):
        actions = env.unwrapped.action_masks().argmax(axis=1)
        _, rewards, terminated, _, info = env.step(actions)
        lengths += 1
        assert list(rewards != 0) == list(terminated)
        if terminated.any():
            assert (info["episode"]["l"] == lengths)[terminated].all()
            with pytest.raises(IceGamesError, match="reset_mask"):
                env.step(actions)
            env.reset(options={"reset_mask": terminated})
            lengths[terminated], endings = 0, endings + 1
    assert endings > 3


FORKING = """
import gymnasium, torch, icegames.envs

class Thinker:
    def act(self, env):
        torch.ones(2**20).exp()  # enough for torch to share it among its threads
        return env.last()[0]["action_mask"].argmax()

torch.set_num_threads(2)
torch.ones(2**20).exp()
forks = {"context": "fork"}
envs = gymnasium.make_vec("icegames/IceDice-v0", 2, "async", forks, opponent=Thinker())
try:
    envs.reset_async(seed=0)
    envs.step_async(envs.reset_wait(timeout=60)[1]["action_mask"].argmax(axis=1))
    envs.step_wait(timeout=60)
finally:
    envs.close(terminate=True)
assert torch.get_num_threads() == 2
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_can_use_torch_after_their_parent_has():
    subprocess.run([sys.executable, "-c", FORKING], check=True)
