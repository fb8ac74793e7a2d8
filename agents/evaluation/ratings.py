"""Ratings from finishing orders. A game counts as a contest between every two of its seats."""

import math

import numpy as np

from icegames.agents.evaluation.intervals import Estimate, mean_of
from icegames.agents.evaluation.luck import FIRST, OPENNESS, without_luck
from icegames.envs.common.arrays import Array

_ELO = 400 / math.log(10)
_RESAMPLES = 1000
_AT_ONCE = 2**21  # numbers in the resamples that are fitted together
_FLOOR = 0.001  # deals that each agent is taken to win, so that no bound is infinite


class Meetings:
    """Every (agent, rival) pair of seats in every game: 1 point if ahead, a half if level.

    Args:
        lineups: int `[games, players]`: the agent in each seat. Each deal is `players` games.
        ranks: int `[games, players]`.
        count: How many agents there are.
        luck: `[games, players, 3]` from a `LuckEstimator`, to be taken out of the points.
    """

    def __init__(self, lineups: Array, ranks: Array, count: int, luck: Array | None = None) -> None:
        self.count, self.players = count, lineups.shape[1]
        games, own, other = np.nonzero(lineups[:, :, None] != lineups[:, None, :])
        self._deal_count, self._deals = len(lineups) // self.players, games // self.players
        self._pairs = lineups[games, own] * count + lineups[games, other]
        self._points = (1 + np.sign(ranks[games, other] - ranks[games, own])) / 2
        # Group the meetings by pair once, since a search for each pair would be slow.
        order = self._pairs.argsort(kind="stable")
        self._of_pair = np.split(order, np.bincount(self._pairs, minlength=count**2).cumsum()[:-1])
        if luck is not None:
            ours, theirs = (luck[games, seat][:, [FIRST, OPENNESS]] for seat in (own, other))
            lead = (ours + theirs * [-1, 1]) / 2
            for met in filter(len, self._of_pair):
                self._points[met] = without_luck(self._points[met], lead[met], self._deals[met])

    def score(self, agent: int, rival: int) -> Estimate | None:
        """The share of their points that went to `agent`. None if they never met."""
        met = self._of_pair[agent * self.count + rival]
        return mean_of(self._points[met], self._deals[met]) if len(met) else None

    def ratings(self, seed: int) -> list[Estimate]:
        """Bradley-Terry strengths on the Elo scale, around 0.

        Every pair gets one imagined deal of level games, which keeps an unbeaten agent's rating
        finite. The intervals span two Bayesian bootstraps of the deals: one in which the
        weaker of every pair wins one more deal, and one in which the stronger does.
        """
        import choix
        from scipy.sparse import csr_array

        count, deals, draws = self.count, self._deal_count, np.random.default_rng(seed)
        by_deal = csr_array((self._points, (self._pairs, self._deals)), (count**2, deals))
        one_deal = self.players * (1 - np.eye(count))

        def points(weights: Array) -> Array:
            """`[resamples, agent, rival]`. A total without its luck may be out of range."""
            totals = (by_deal @ weights.T).T.reshape(-1, count, count)
            clipped: Array = totals.clip(0, totals + totals.swapaxes(1, 2))
            return clipped

        observed = points(np.ones((1, deals)))[0] + one_deal / 2
        best = choix.ilsr_pairwise_dense(observed, 0, None, 100_000, 1e-5)
        places = best.argsort(kind="stable").argsort()
        upsets, parts = places[:, None] < places, []
        chunk = min(max(_AT_ONCE // max(deals, count**2), 1), _RESAMPLES)
        for _ in range(_RESAMPLES // chunk):
            won = points(draws.exponential(size=(chunk, deals))) + _FLOOR * one_deal
            imagined = draws.exponential(size=won.shape) * one_deal
            parts.append([_refit(won + imagined * wins, best) for wins in (upsets, upsets.T)])
        bounds: Array = np.quantile(np.concatenate(parts, axis=1), [0.025, 0.975], axis=1)
        lows, highs = np.minimum(bounds[0].min(0), best), np.maximum(bounds[1].max(0), best)
        return [Estimate(*row) for row in (_ELO * np.column_stack([best, lows, highs])).tolist()]


def _refit(points: Array, start: Array) -> Array:
    """Strengths for `[resamples, agent, rival]` points, by Newton's method on all at once."""
    games, strengths = points + points.swapaxes(1, 2), np.tile(start, (len(points), 1))
    moving = np.arange(len(points))
    while len(moving):
        ahead = 1 / (1 + np.exp(strengths[moving, None, :] - strengths[moving, :, None]))
        slope = (points[moving] - games[moving] * ahead).sum(2)
        links = games[moving] * ahead * (1 - ahead)
        # Adding 1 makes the matrix invertible, and keeps the strengths' mean at 0.
        curvature = links.sum(2)[..., None] * np.eye(len(start)) - links + 1
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        widest = np.ptp(step, axis=1)
        # A step that changes no difference of strengths by over 1 always raises the likelihood.
        strengths[moving] += step / np.maximum(widest, 1)[:, None]
        moving = moving[widest > 1e-3]
    return strengths
