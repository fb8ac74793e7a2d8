"""Means with 95% intervals. The games of one deal share dice, so deals are what is sampled."""

import math
from dataclasses import dataclass

import numpy as np

from icegames.envs.common.arrays import Array

_Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. The ends are None where one deal is all there is to go on."""

    mean: float
    low: float | None
    high: float | None

    def __format__(self, spec: str) -> str:
        if self.low is None or self.high is None:
            return format(self.mean, spec)
        return f"{self.mean:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def mean_of(values: Array, deals: Array) -> Estimate:
    """Student's interval, with a standard error that is clustered by deal."""
    from scipy.special import stdtrit

    totals, sizes = _by_deal(values, deals)
    mean, count = float(totals.sum() / sizes.sum()), len(sizes)
    if count < 2:
        return Estimate(mean, None, None)
    error = math.sqrt(((totals - mean * sizes) ** 2).sum() * count / (count - 1)) / sizes.sum()
    reach = float(stdtrit(count - 1, 0.975) * error)
    return Estimate(mean, mean - reach, mean + reach)


def share_of(values: Array, deals: Array) -> Estimate:
    """For values from 0 to 1: Agresti and Coull's interval, with deals in place of trials.

    About two deals of all ones and two of all zeros are added, so that it never has zero width.
    """
    totals, sizes = _by_deal(values, deals)
    mean, size, added = float(totals.sum() / sizes.sum()), sizes.mean(), _Z**2 / 2
    weights = np.append(np.ones(len(sizes)), [added, added])
    totals, sizes = np.append(totals, [0, size]), np.append(sizes, [size, size])
    centre = float(weights @ totals / (weights @ sizes))
    reach = float(_Z * math.sqrt(weights @ (totals - centre * sizes) ** 2) / (weights @ sizes))
    return Estimate(mean, max(min(centre - reach, mean), 0.0), min(max(centre + reach, mean), 1.0))


def _by_deal(values: Array, deals: Array) -> tuple[Array, Array]:
    sizes = np.bincount(deals)
    return np.bincount(deals, values)[sizes > 0], sizes[sizes > 0]
