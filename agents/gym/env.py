"""One seat of one game, as a Gymnasium environment."""

import multiprocessing
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from icegames.agents.gym.observations import Observations
from icegames.agents.gym.seeded import Seeded
from icegames.agents.seats import Opponents, Seats, SeatStep
from icegames.envs import IllegalActionError, make_setup
from icegames.envs.adapters.games import position_option
from icegames.envs.adapters.screen import FRAMES_A_SECOND, RENDER_MODES, Screen
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import one_of, require, whole_number
from icegames.envs.core.dice import checked_seed
from icegames.envs.core.game import Position


class OneSeatEnv(Seeded, gymnasium.Env[Any, Any]):
    """A step is the learner's move and every reply to it. It ends when they finish or are out.

    Args:
        game: Its versioned name.
        opponent: An agent, a list of them, or a dict of agents and weights.
        seat: The learner's, or "random".
        observation_keys: Two names, to get a dict of the observation and the mask.
        render_mode, on_illegal: As for the AEC env.
        **options: The game's options, `view`, `shaping` and `gamma`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        opponent: Opponents = "walker",
        seat: int | str = "random",
        *,
        observation_keys: Sequence[str] | None = None,
        render_mode: str | None = None,
        on_illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        _keep_torch_from_hanging()
        setup = make_setup(game, **options)
        self._is_shaped = bool(setup.shaping)  # infos keep their keys as shaping fades
        self.on_illegal = one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._screen, self.render_mode = Screen(render_mode), render_mode
        self._seats = Seats(setup, 1, opponent, seat)
        self._observations = Observations(self._seats, observation_keys)
        self.observation_space, self.action_space = (
            self._observations.space,
            setup.observer.action_space(),
        )
        self.observation_parts = dict(setup.observer.parts)
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, or play on from `options["position"]`."""
        seed, table = checked_seed(seed), position_option(self.setup, options)
        _keep_torch_from_hanging()  # a worker may have inherited this env
        self._screen.open()
        self._seats.reset(seed, table)
        super().reset(seed=seed)
        self._playing = True
        return self._look(0, 0.0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        require(self._playing, "No episode is in progress. Call reset().")
        step = self._play(action)
        terminated, truncated = bool(step.terminated[0]), bool(step.truncated[0])
        self._playing = not (terminated or truncated)
        observation, info = self._look(int(step.ranks[0]), float(step.true_rewards[0]))
        return observation, float(step.rewards[0]), terminated, truncated, info

    def action_masks(self) -> Array:
        """bool `[actions]`, as sb3-contrib asks."""
        mask: Array = self._observations.masks()[0]
        return mask

    def position(self) -> Position:
        """Everything on the table, as a JSON-ready dict that `reset` takes."""
        return self.positions().table(0).position()

    def render(self) -> Any:
        return self._screen.draw(lambda: self.positions().table(0).scene(), self.metadata)

    def close(self) -> None:
        self._screen.close()

    def _play(self, action: Any) -> SeatStep:
        games = self.positions()
        if not self._seats.in_play(games)[0]:  # a loaded game ended before the first turn
            return self._seats.collect(games)
        number = whole_number(action)
        if number is None or not 0 <= number < self.setup.observer.action_count:
            raise IllegalActionError(str(games.table(0).problem_with(action)))
        if self._mask[number]:
            return self._seats.step(np.array([number]))
        return self._seats.forfeit(number, self.on_illegal)

    def _look(self, rank: int, true_reward: float) -> tuple[Any, dict[str, Any]]:
        observation, self._mask = self._observations.look(0)
        if self.render_mode == "human":
            self.render()
        seat = int(self._seats.seats[0])
        info = {"action_mask": self._mask.copy(), "seat": seat, "rank": rank}
        return observation, info | ({"true_reward": true_reward} if self._is_shaped else {})


def _keep_torch_from_hanging() -> None:
    """A forked worker has none of its parent's OpenMP threads, and torch would wait for them."""
    torch = sys.modules.get("torch")
    if torch and multiprocessing.parent_process() and multiprocessing.get_start_method() == "fork":
        torch.set_num_threads(1)
