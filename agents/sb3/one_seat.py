"""An SB3 `VecEnv` in which the learner has one seat of each game."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from icegames.agents.players.protocol import setup_of
from icegames.agents.seats import OneSeat, Opponents, Seats
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import checked_seed


class OneSeatVecEnv(OneSeat, VecEnv):
    """A step is the learner's move and every reply to it, so each trajectory is one seat's own.

    Each finished episode's info has its reward without shaping, as a `Monitor` would report it.

    Args:
        env: Any env, batch or set-up, for its game and options. Opponents are shown its view.
        games: How many are played at once (SB3's `n_envs`).
        opponent: An agent, a list of them, or a dict of agents and weights.
        seat: The learner's, or "random".
        view, shaping, gamma: The learner's, if not those of `env`.
        seed: For the first `reset`.

    Attributes:
        observation_parts: Each part's slice and shape.
        true_rewards: float64 `[games]`: the last step's rewards without shaping.
    """

    render_mode = None

    def __init__(
        self,
        env: Any,
        games: int = 256,
        opponent: Opponents = "walker",
        *,
        seat: int | str = "random",
        view: str | None = None,
        shaping: float | None = None,
        gamma: float | None = None,
        seed: int | None = None,
    ) -> None:
        given = {"view": view, "shaping": shaping, "gamma": gamma}
        aids = {name: value for name, value in given.items() if value is not None}
        opponents = self._opponents(opponent, setup_of(env).with_view(view))
        self._seats = Seats(setup_of(env), games, opponents, seat, **aids)
        observer = self.setup.observer
        self.observation_parts, self.true_rewards = dict(observer.parts), np.zeros(games)
        self._returns, self._lengths = np.zeros(games), np.zeros(games, np.int64)
        self._seed = checked_seed(seed)
        self._snapshot: dict[str, Any] | None = None
        super().__init__(games, observer.box(), observer.action_space())

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next `reset`."""
        self._seed = checked_seed(seed)
        return [seed] * self.num_envs

    def reset(self) -> Array:
        if self._snapshot is None:
            self._seats.reset(self._seed)
        else:
            self._seats.restore(self._snapshot["seats"])
        saved = self._snapshot or {}
        self._returns[:], self._lengths[:] = saved.get("returns", 0), saved.get("lengths", 0)
        self._seed = self._snapshot = None
        return self._look()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        seats, games = self._seats, self._seats.positions()
        step = seats.step(self._actions)
        self.true_rewards = step.true_rewards
        self._returns += step.true_rewards
        self._lengths += 1

        done = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(done)):
            finals = games.subset(ended).observation(seats.seats[ended])
            for row, final in zip(ended.tolist(), finals, strict=True):
                infos[row] = {
                    "terminal_observation": final,
                    "TimeLimit.truncated": bool(step.truncated[row]),  # so that SB3 bootstraps
                    "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
                    "is_success": bool(step.standings[row] == 1),
                }
            self._returns[ended] = self._lengths[ended] = 0
            seats.restart(ended)
        return self._look(), step.rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """bool `[games, actions]`."""
        self._seats.positions()
        return self._mask

    def seed_opponents(self) -> None:
        """Put the opponents' randomness where `restore` would put it for a snapshot made now."""
        self._seats.seed_opponents()

    def snapshot(self) -> dict[str, Any]:
        """The games in progress, JSON-ready."""
        episodes = {"returns": self._returns.tolist(), "lengths": self._lengths.tolist()}
        return {"seats": self._seats.snapshot(), **episodes}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Make the next `reset` go on from a snapshot."""
        self._snapshot = snapshot

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """The games are not separate objects, so a method is called once for all of them."""
        result = getattr(self, method_name)(*args, **kwargs)
        if method_name == "action_masks":
            return list(result if indices is None else result[list(self._get_indices(indices))])
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # Episodes are reported as a Monitor would, so that `evaluate_policy` leaves shaping out.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def _opponents(self, opponent: Opponents, setup: Setup) -> Opponents:
        return opponent

    def _look(self) -> Array:
        observation, mask, _ = self._seats.observe()
        self._mask = mask.view(bool)
        return observation
