"""An SB3 `VecEnv` in which the learner has one seat of each game."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from icegames.agents.players.protocol import setup_of
from icegames.agents.seats import Opponents, Seats
from icegames.envs import IllegalActionError, Positions
from icegames.envs.adapters.views import make_view, nearness
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import checked_seed


class OneSeatVecEnv(VecEnv):
    """A step is the learner's move and every reply to it, so each trajectory is one seat's own.

    `shaping` adds `shaping * (gamma * nearness after - nearness before)` to each reward. That
    leaves the best policy as it is, provided that `gamma` is the learner's.
    """

    render_mode = None

    def __init__(
        self,
        env: Any,
        games: int = 256,
        opponent: Opponents = "walker",
        *,
        seat: int | str = "random",
        view: str = "plain",
        shaping: float = 0.0,
        gamma: float = 0.99,
        seed: int | None = None,
    ) -> None:
        self.setup = setup_of(env)
        self.shaping, self.gamma = shaping, gamma
        self._view = make_view(view, self.setup)
        self._seats = Seats(self.setup, games, self._opponents(opponent), seat)
        self._returns, self._lengths = np.zeros(games), np.zeros(games, np.int64)
        self._seed = checked_seed(seed)
        self._snapshot: dict[str, Any] | None = None
        super().__init__(games, self._view.space, spaces.Discrete(self._view.slots))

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
        self._slots = actions

    def step_wait(self) -> VecEnvStepReturn:
        seats, games = self._seats, self._seats.positions()
        actions = self._actions()
        before = nearness(games, seats.seats) if self.shaping else 0.0
        step = seats.step(actions)
        rewards = step.rewards
        if self.shaping:
            after = np.where(step.terminated, 0.0, nearness(games, seats.seats))
            rewards = rewards + self.shaping * (self.gamma * after - before)
        self._returns += step.rewards
        self._lengths += 1

        done = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(done)):
            finals = self._view.look(games.subset(ended), seats.seats[ended]).observation
            for row, final in zip(ended.tolist(), finals, strict=True):
                infos[row] = {
                    "terminal_observation": final,
                    "TimeLimit.truncated": bool(step.truncated[row]),  # so that SB3 bootstraps
                    "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
                    "is_success": bool(step.standings[row] == 1),
                }
            self._returns[ended] = self._lengths[ended] = 0
            seats.restart(ended)
        return self._look(), rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """bool `[games, actions]`."""
        self._seats.positions()
        return self._sight.mask

    def positions(self) -> Positions:
        """The games, each with the learner to act."""
        return self._seats.positions()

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

    def _opponents(self, opponent: Opponents) -> Opponents:
        return opponent

    def _look(self) -> Array:
        self._sight = self._view.look(self._seats.positions(), self._seats.seats)
        return self._sight.observation

    def _actions(self) -> Any:
        if self._sight.actions is None:
            return self._slots
        slots = np.asarray(self._slots)
        if slots.shape != (self.num_envs,) or slots.dtype.kind not in "iu":
            raise IllegalActionError(f"Give {self.num_envs} integers, one for each game.")
        used = (slots >= 0) & (slots < self._sight.mask.sum(1))
        if not used.all():
            row = int(used.argmin())
            raise IllegalActionError(
                f"Game {row}: slot {slots[row]} is masked. Use the masks.", row
            )
        return self._sight.actions_for(slots)
