"""Ratings from finishing orders. A game counts as a contest between every two of its seats."""

import math

import numpy as np

from icegames.agents.evaluation.intervals import Estimate, share_of
from icegames.envs.common.arrays import Array

_ELO = 400 / math.log(10)
_RESAMPLES = 1000


class Meetings:
    """Every (agent, rival) pair of seats in every game: 1 point if ahead, a half if level."""

    def __init__(self, lineups: Array, ranks: Array, count: int) -> None:
        self.count, self.players = count, lineups.shape[1]
        games, own, other = np.nonzero(lineups[:, :, None] != lineups[:, None, :])
        self._deals = games // self.players
        self._pairs = lineups[games, own] * count + lineups[games, other]
        self._points = (1 + np.sign(ranks[games, other] - ranks[games, own])) / 2

    def score(self, agent: int, rival: int) -> Estimate | None:
        """The share of their points that went to `agent`. None if they never met."""
        met = self._pairs == agent * self.count + rival
        return share_of(self._points[met], self._deals[met]) if met.any() else None

    def ratings(self, tables: int, seed: int) -> list[Estimate]:
        """Bradley-Terry strengths on the Elo scale, around 0. Each table has equally many deals.

        The intervals come from a Bayesian bootstrap of each table's deals. Every pair also gets
        one imagined deal of level games, which keeps the rating of an unbeaten agent finite.
        """
        import choix
        from scipy.sparse import csr_array

        count, deals = self.count, int(self._deals.max()) + 1
        by_deal = csr_array((self._points, (self._pairs, self._deals)), (count**2, deals))
        imagined = self.players * (1 - np.eye(count))

        def fit(weights: Array, level: Array | float, start: Array | None) -> Array:
            points = (by_deal @ weights).reshape(count, count) + level * imagined
            strengths: Array = choix.ilsr_pairwise_dense(points, 0, start, 100_000, 1e-5)
            return strengths

        best, draws, samples = fit(np.ones(deals), 0.5, None), np.random.default_rng(seed), []
        for _ in range(_RESAMPLES):
            weights = draws.exponential(size=(tables, deals // tables))
            weights /= weights.mean(axis=1, keepdims=True)
            samples.append(fit(weights.ravel(), draws.gamma(0.5, size=(count, count)), best))
        lows, highs = np.quantile(samples, [0.025, 0.975], axis=0)
        rows = _ELO * np.column_stack([best, np.minimum(lows, best), np.maximum(highs, best)])
        return [Estimate(*row) for row in rows.tolist()]
