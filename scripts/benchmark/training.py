"""TD against our PPO, and that against the usual way: one AEC env, wrapped for MaskablePPO."""

import cProfile
import pstats
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
from stable_baselines3.common.vec_env import DummyVecEnv

from icegames.agents.training.config import Config, load_config
from icegames.agents.training.ppo import PPOLearner, build_model, torch_threads
from icegames.agents.training.td import TDLearner
from icegames.envs import GameEnv, Positions, Setup
from icegames.envs.adapters.games import Games
from icegames.envs.common.arrays import Array
from icegames.scripts.benchmark.timing import QUICK, Effort, Figure, Ratio, compare, timed


class _WrappedAec(gymnasium.Env[Array, int]):
    """All seats as one trajectory. That learns the wrong thing, but it is quick."""

    def __init__(self, config: Config) -> None:
        self._env = GameEnv(config.setup().with_view(config.network.view))
        self.observation_space = self._env.setup.observer.box()
        self.action_space = self._env.setup.observer.action_space()  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        self._env.reset(seed)
        return self._look(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        env, mover = self._env, self._env.agent_selection
        env.step(action)
        return self._look(), env.rewards[mover], env.terminations[mover], env.truncations[mover], {}

    def action_masks(self) -> Array:
        return self._seen["action_mask"]

    def _look(self) -> Array:
        self._seen = self._env.observe(self._env.agent_selection)
        return self._seen["observation"]


def training(setup: Setup, effort: Effort) -> Iterator[Ratio | Figure]:
    """Each has its quick preset: both PPOs one thread, and TD every core."""
    config = load_config(setup.id, None, {"learning": {"games": min(512, effort.games // 8)}})
    learner = PPOLearner(config)
    env, model = learner.env, learner.model
    steps, single_steps = model.n_steps * env.num_envs, effort.games // 2
    alone = load_config(setup.id, None, {"learning": {"games": 1, "rollout": single_steps}})
    usual = build_model(alone, DummyVecEnv([lambda: _WrappedAec(alone)]))
    short = {"td": {"rollouts": 1}} if effort is QUICK else {}
    td = TDLearner(load_config(setup.id, None, {"algorithm": "td"} | short))

    def ours() -> tuple[int, float]:
        return steps, timed(lambda: learner.update(learner.steps / config.budget()[1]))[1]

    def by_td() -> tuple[int, float]:
        before = td.steps
        seconds = timed(lambda: td.update(0.5))[1]
        return td.steps - before, seconds

    def theirs() -> tuple[int, float]:
        return single_steps, timed(lambda: usual.learn(single_steps, reset_num_timesteps=False))[1]

    with torch_threads(config.threads):
        ratio = compare(setup.name, "training", ours, "one wrapped AEC env", theirs, effort)
        against_ppo = compare(setup.name, "td training", by_td, "our PPO", ours, effort)
        with cProfile.Profile() as profile:
            for _ in range(effort.rounds):
                ours()
    yield ratio
    yield against_ppo
    share = _shares(profile)
    game = share(Games.play, Games.restart, Positions.scores)
    yield Figure(setup.name, "training time in the game", game, "%")
    yield Figure(setup.name, "training time describing moves", share(Positions.observed), "%")
    yield Figure(setup.name, "training time in the whole VecEnv", share(type(env).step_wait), "%")


def _shares(profile: cProfile.Profile) -> Callable[..., float]:
    stats: Any = pstats.Stats(profile)

    def share(*functions: Callable[..., Any]) -> float:
        codes = (function.__code__ for function in functions)
        rows = (stats.stats.get((c.co_filename, c.co_firstlineno, c.co_name)) for c in codes)
        return float(100 * sum(row[3] for row in rows if row) / stats.total_tt)

    return share
