"""What the learner of a Gymnasium environment is shown."""

from collections.abc import Sequence
from typing import Any

from gymnasium import spaces

from icegames.agents.seats import Seats
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require


class Observations:
    """The observation or, given two `keys`, a dict of it and the mask."""

    def __init__(self, seats: Seats, keys: Sequence[str] | None) -> None:
        require(
            keys is None
            or (
                isinstance(keys, list | tuple)
                and all(isinstance(key, str) for key in keys)
                and len(keys) == len(set(keys)) == 2
            ),
            f"observation_keys is two names, such as ('obs', 'mask'); got {brief(keys)}.",
        )
        self._seats, self._keys = seats, keys and tuple(keys)
        parts = seats.setup.observer.observation_space()
        shown = self._packed(parts["observation"], parts["action_mask"])
        self.space: spaces.Space[Any] = shown if keys is None else spaces.Dict(shown)

    def look(self, which: int | slice) -> tuple[Any, Array]:
        """The observation and the mask of one game, or of a slice of them."""
        observation, mask, _ = self._seats.observe()
        return self._packed(observation[which], mask[which]), mask[which].copy()

    def masks(self) -> Array:
        return self._seats.positions().action_mask(self._seats.seats).view(bool)

    def _packed(self, vector: Any, mask: Any) -> Any:
        return vector if self._keys is None else dict(zip(self._keys, (vector, mask), strict=True))
