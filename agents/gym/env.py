"""One seat of one game, as a Gymnasium environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from icegames.agents.gym.sights import Sights
from icegames.agents.seats import Opponents, Seats, SeatStep
from icegames.envs import IllegalActionError, Positions, make_setup
from icegames.envs.adapters.aec import position_option, warn_of_forfeit
from icegames.envs.adapters.screen import FRAMES_A_SECOND, RENDER_MODES, Screen
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import one_of, require, whole_number
from icegames.envs.core.dice import checked_seed
from icegames.envs.core.game import FORFEIT_REWARD, FORFEITED, Position


class OneSeatEnv(gymnasium.Env[Any, Any]):
    """A step is the learner's move and every reply to it. It ends when their fate is settled."""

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
        self.setup = make_setup(game, **options)
        self.on_illegal = one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._screen, self.render_mode = Screen(render_mode), render_mode
        self._seats = Seats(self.setup, 1, opponent, seat)
        self._sights = Sights(self._seats, observation_keys)
        self.observation_space, self.action_space = self._sights.space, self.setup.action_space()
        self.observation_parts = dict(self.setup.observation_parts)
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, or play on from `options["position"]`."""
        seed, table = checked_seed(seed), position_option(self.setup, options)
        self._screen.open()
        self._seats.reset(seed, table)
        super().reset(seed=seed)
        self._playing = True
        return self._look(0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        require(self._playing, "No episode is in progress. Call reset().")
        step = self._play(action)
        terminated, truncated = bool(step.terminated[0]), bool(step.truncated[0])
        self._playing = not (terminated or truncated)
        observation, info = self._look(int(step.ranks[0]))
        return observation, float(step.rewards[0]), terminated, truncated, info

    def action_masks(self) -> Array:
        """bool `[actions]`, as sb3-contrib asks."""
        mask: Array = self._sights.masks()[0]
        return mask

    def position(self) -> Position:
        return self.positions().table(0).position()

    def positions(self) -> Positions:
        """The game as agents take it."""
        return self._seats.positions()

    def render(self) -> Any:
        return self._screen.draw(lambda: self.positions().table(0).scene(), self.metadata)

    def close(self) -> None:
        self._screen.close()

    def _play(self, action: Any) -> SeatStep:
        games = self.positions()
        if not self._seats.in_play(games)[0]:  # a loaded game was settled before the first turn
            return self._seats.collect(games)
        number = whole_number(action)
        if number is None or not 0 <= number < self.setup.action_count:
            raise IllegalActionError(str(games.table(0).problem_with(action)))
        if self._mask[number]:
            return self._seats.step(np.array([number]))
        warn_of_forfeit(games.table(0), number, self.on_illegal)
        games.states["ending"] = FORFEITED
        step = self._seats.collect(games)
        return step._replace(rewards=step.rewards + FORFEIT_REWARD)

    def _look(self, rank: int) -> tuple[Any, dict[str, Any]]:
        observation, self._mask = self._sights.look(0)
        if self.render_mode == "human":
            self.render()
        seat = int(self._seats.seats[0])
        return observation, {"action_mask": self._mask.copy(), "seat": seat, "rank": rank}
