"""Gymnasium's `np_random`, joined to our dice."""

from typing import Any

import numpy as np

from icegames.agents.seats import OneSeat
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require


class Seeded(OneSeat):
    """Overrides `np_random`, so list it before Gymnasium's class among an env's bases."""

    @property
    def np_random(self) -> np.random.Generator:
        """Assign a generator to seed the dice, the seats and the opponents from it."""
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        require(
            isinstance(generator, np.random.Generator),
            f"np_random is a NumPy Generator; got {brief(generator)}.",
        )
        inherited: Any = super(Seeded, type(self))
        inherited.np_random.fset(self, generator)
        self._seats.seed(int(generator.integers(2**63)))
