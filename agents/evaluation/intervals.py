"""Means with 95% intervals. The games of one deal share dice, so deals are what is sampled."""

from dataclasses import dataclass

import numpy as np

from icegames.envs.common.arrays import Array

_DEALS_A_TABLE = 10  # with fewer, a table's own mean would hide its deals' spread
_UNSEEN_LENGTH = 10  # the interval allows for a game this many times the longest one seen


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. It formats as `0.52 (0.49 to 0.55)`, or if exact as `0.52`.

    Attributes:
        mean: The figure.
        low: The interval's lower bound; None for a length, if one deal is all there is to go on.
        high: Its upper bound, likewise.
    """

    mean: float
    low: float | None
    high: float | None

    def __format__(self, spec: str) -> str:
        if self.low is None or self.high is None or self.low == self.high:
            return format(self.mean, spec)
        return f"{self.mean:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def mean_of(
    values: Array, deals: Array, least: float = 0.0, most: float = 1.0, tables: Array | None = None
) -> Estimate:
    """Clopper and Pearson's interval, extended from wins and losses to any bounded figure.

    Each bound allows for one more deal that ends at that extreme, so deals that all end alike
    still leave room for a rare one that does not.

    Args:
        values: `[games]`. With the luck taken out they may leave the range, and so may their
            mean. The bounds never do.
        deals: `[games]`: the number of each one's deal.
        least: The lowest that the true mean can be.
        most: The highest.
        tables: `[games]`: the number of each one's table, if there are several. Tables are not
            drawn at random, so differences between them do not widen the interval.
    """
    from scipy.special import stdtrit

    _, firsts, deals = np.unique(deals, return_index=True, return_inverse=True)
    totals, sizes = np.bincount(deals, values), np.bincount(deals)
    mean, count = float(totals.sum() / sizes.sum()), len(sizes)
    centre = min(max(mean, least), most)
    expected = np.full(count, mean)
    if tables is not None:
        table = np.unique(tables[firsts], return_inverse=True)[1]
        if np.bincount(table).min() >= _DEALS_A_TABLE:
            expected = (np.bincount(table, totals) / np.bincount(table, sizes))[table]
    samples = centre + (totals - expected * sizes) / sizes.mean()
    # The imagined extreme deal is put at the table where it would move the mean most.
    worst, best = least + mean - expected.max(), most + mean - expected.min()
    low, high = -_upper_bound(-samples, -worst), _upper_bound(samples, best)
    if count > 1 and (values.min() < least or values.max() > most):
        # The range then says little about the deals not seen, so cover Student's interval too.
        reach = float(stdtrit(count - 1, 0.975) * samples.std(ddof=1) / count**0.5)
        low, high = min(low, centre - reach), max(high, centre + reach)
    return Estimate(mean, max(least, float(low)), min(most, float(high)))


def length_of(moves: Array, deals: Array, most: float) -> Estimate:
    """Like `mean_of`. A time limit far beyond any game would make the upper bound useless."""
    if deals.min() == deals.max():
        return Estimate(float(moves.mean()), None, None)
    longest = max(int(moves.max()), 1)
    return mean_of(moves, deals, min(int(moves.min()), 1), min(most, _UNSEEN_LENGTH * longest))


def _upper_bound(samples: Array, most: float) -> float:
    """The 97.5% point of a Bayesian bootstrap of the mean of the samples and `most`.

    The beta distribution with the same range, mean and variance stands in for the resampling.
    """
    from scipy.special import betaincinv

    points = np.append(samples, most)
    start, span = float(points.min()), float(np.ptp(points))
    if span == 0:
        return most
    shares = (points - start) / span
    mean, variance = shares.mean(), shares.var() / (len(points) + 1)
    size = mean * (1 - mean) / variance - 1
    return start + span * float(betaincinv(mean * size, (1 - mean) * size, 0.975))
