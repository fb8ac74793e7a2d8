"""An SB3 `VecEnv` in which the learner has one seat of each game."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from icegames.agents.players.protocol import setup_of
from icegames.agents.seats import OneSeat, Opponents, Seats
from icegames.envs import Setup, Table
from icegames.envs.adapters.games import position_option
from icegames.envs.adapters.screen import FRAMES_A_SECOND, Screen
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import require, whole_number
from icegames.envs.core.dice import checked_seed


class OneSeatVecEnv(OneSeat, VecEnv):
    """A step is the learner's move and every reply to it, so each trajectory is one seat's own.

    Each finished episode's info has its reward without shaping, as a `Monitor` would report it.

    Args:
        env: Any env, batch or set-up, for its game and options. Opponents are shown its view.
            If its `render_mode` is "rgb_array", so is this one's.
        games: How many are played at once (SB3's `n_envs`).
        opponent: An agent, a list of them, or a dict of agents and weights.
        seat: The learner's, or "random".
        view, shaping, gamma: The learner's, if not those of `env`.
        seed: For the first `reset`.

    Attributes:
        observation_parts: Each part's slice and shape.
        true_rewards: float64 `[games]`: the last step's rewards without shaping.
    """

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
        self._starts: list[Table | None] = [None] * games
        self.render_mode = "rgb_array" if getattr(env, "render_mode", "") == "rgb_array" else None
        super().__init__(games, observer.box(), observer.action_space())
        self.metadata["render_fps"] = FRAMES_A_SECOND  # type: ignore[assignment]

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next `reset`. Each game gets dice of its own from that one seed."""
        drawn = np.random.randint(2**31) if seed is None else seed  # from where SB3 draws it
        self._seed = checked_seed(drawn)
        return [self._seed] * self.num_envs

    def set_options(self, options: Sequence[Any] | Mapping[str, Any] | None = None) -> None:
        """For the next `reset` alone: `{"position": ...}`, or a list with a dict for each game."""
        each = options if isinstance(options, list | tuple) else None
        require(
            each is None or len(each) == self.num_envs,
            f"Give one dict of options, or {self.num_envs} of them; got {brief(options)}.",
        )
        given: Sequence[Any] = each or [options]
        starts = [position_option(self.setup, own) for own in given]
        self._seats.check_starts(starts)
        copies = [start and start.copy() for start in starts]
        self._starts = copies if each else copies * self.num_envs

    def reset(self) -> Array:
        if self._snapshot is None:
            self._seats.reset(self._seed)
        else:
            self._seats.restore(self._snapshot["seats"])
        saved = self._snapshot or {}
        self._returns[:], self._lengths[:] = saved.get("returns", 0), saved.get("lengths", 0)
        rows = [row for row, start in enumerate(self._starts) if start]
        self._restart(rows, [None] * len(rows), [self._starts[row] for row in rows])
        self._seed, self._snapshot, self._starts = None, None, [None] * self.num_envs
        return self._look()

    def step_async(self, actions: Array) -> None:
        self._actions = copy.copy(actions)  # the caller may refill its array before `step_wait`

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
        return self._mask.copy()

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

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The games are not separate objects, so they share every attribute."""
        return [getattr(self, attr_name) for _ in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices, f"set {attr_name}")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """`action_masks`, `position`, `render` and `reset` are each game's own.

        Any other method is called once, for all games together.
        """
        if method_name == "action_masks":
            masks = self.action_masks(*args, **kwargs)
            return list(masks if indices is None else masks[self._rows(indices)])
        rows = self._rows(indices)
        each = {"position": self._position, "render": self._render, "reset": self._reset_one}
        if method := each.get(method_name):
            return [method(row, *args, **kwargs) for row in rows]
        if method_name == "get_wrapper_attr":  # these two are what SB3's manual advises
            return self.get_attr(*args, **kwargs, indices=rows)  # type: ignore[misc]
        require(method_name != "step", "The games move together. Call step() with all actions.")
        method_name = "set_attr" if method_name == "set_wrapper_attr" else method_name
        shared = getattr(self, method_name)
        self._require_all(rows, f"call {method_name}")
        return [shared(*args, **kwargs)] * len(rows)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # Episodes are reported as a Monitor would, so that `evaluate_policy` leaves shaping out.
        return [wrapper_class is Monitor for _ in self._rows(indices)]

    def _rows(self, indices: Any) -> list[int]:
        games = range(self.num_envs)
        if indices is None:
            return list(games)
        given = list(indices) if np.iterable(indices) else [indices]
        if not all(whole_number(index) in range(-len(games), len(games)) for index in given):
            raise IceGamesError(f"indices are from 0 to {games[-1]}; got {brief(indices)}.")
        return [games[index] for index in given]

    def _require_all(self, indices: VecEnvIndices, act: str) -> None:
        require(
            len(set(self._rows(indices))) == self.num_envs,
            f"The games share one object, so this cannot {act} for only some of them. Leave out "
            "indices, or give SB3's make_vec_env our Gymnasium id to get separate envs.",
        )

    def _position(self, row: int) -> Any:
        return self.positions().table(row).position()

    def _render(self, row: int) -> Any:
        return Screen(self.render_mode).draw(self.positions().table(row).scene, self.metadata)

    def _reset_one(self, row: int, seed: int | None = None, options: Any = None) -> Any:
        self.positions()
        self._restart([row], [checked_seed(seed)], [position_option(self.setup, options)])
        return self._look()[row], {}

    def _restart(
        self, rows: list[int], seeds: Sequence[int | None], starts: Sequence[Table | None]
    ) -> None:
        self._seats.reset_each(np.array(rows, np.int64), seeds, starts)
        self._returns[rows] = self._lengths[rows] = 0

    def _opponents(self, opponent: Opponents, setup: Setup) -> Opponents:
        return opponent

    def _look(self) -> Array:
        observation, mask, _ = self._seats.observe()
        self._mask = mask.view(bool)
        return observation
