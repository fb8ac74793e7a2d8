"""Potential-based shaping (Ng, Harada and Russell, 1999), with a discount for each own decision."""

import numpy as np

from icegames.envs.adapters.positions import Positions
from icegames.envs.common.arrays import Array, OwnsArrays
from icegames.envs.core.game import NOT_OVER, PLAYING, TRUNCATED
from icegames.envs.core.setup import Setup


class Shaped:
    """An env whose shaping may be changed while it runs."""

    setup: Setup

    @property
    def shaping(self) -> float:
        """The weight of the potential. Set it to fade it out."""
        return self.setup.shaping

    @shaping.setter
    def shaping(self, weight: float) -> None:
        self.setup = self.setup.with_options(shaping=weight)

    @property
    def gamma(self) -> float:
        """The discount that shaping assumes, which should be the learner's."""
        return self.setup.gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        self.setup = self.setup.with_options(gamma=gamma)


class Shaper(OwnsArrays):
    """Each decision is paid `gamma * potential after - potential before`, times the weight.

    "After" is when that seat is next to act or has finished, so the term is paid then.
    """

    def __init__(self, games: int, players: int) -> None:
        self.before = np.full((games, players), np.nan)  # NaN if no decision awaits its term

    def forget(self, rows: Array | slice = slice(None)) -> None:
        self.before[rows] = np.nan

    def note_decisions(self, games: Positions) -> None:
        """Call just before the players to act make their moves."""
        players = games.player
        self.before[games.rows, players] = games.potentials(players)

    def terms(self, games: Positions, setup: Setup) -> Array:
        """float64 `[games, players]`: what has fallen due since the last call."""
        endings, before = games.ending[:, None], self.before[games.rows]
        live = endings == NOT_OVER
        goes_on = (games.scores().standings == PLAYING) & (live | (endings == TRUNCATED))
        is_next = (games.player[:, None] == np.arange(setup.players)) & (games.chances == 0)[
            :, None
        ]
        due = ~np.isnan(before) & (is_next | ~live | ~goes_on)
        after, (indices, seats) = np.zeros(before.shape), np.nonzero(due & goes_on)
        after[indices, seats] = games.subset(indices).potentials(seats)
        self.before[games.rows] = np.where(due, np.nan, before)
        return np.where(due, setup.shaping * (setup.gamma * after - before), 0.0)
