"""Statistics over seeds, as Agarwal et al. advise (arXiv 2108.13264), with 95% intervals."""

from statistics import NormalDist

import numpy as np

from icegames.agents.evaluation.intervals import Estimate
from icegames.envs.common.arrays import Array

# Even the lowest and highest of four runs miss their median one time in eight.
MIN_SEEDS = 5
# If one run in four never learns, nine runs show none of those one time in thirteen.
ENOUGH_SEEDS = 10
_RESAMPLES = 2000


def interquartile_mean(scores: Array) -> Estimate:
    """The mean of the middle half of `scores`, one a seed, with a bootstrap interval.

    It has no interval if there are too few seeds, or if they are too alike to show any spread.
    Below `ENOUGH_SEEDS`, the interval holds only if no run ends far from all of these.
    """
    count, mean = len(scores), float(_middle_mean(scores))
    if count < MIN_SEEDS:
        return Estimate(mean, None, None)
    picks = np.random.default_rng(0).integers(count + 1, size=(_RESAMPLES, count))
    # The plain percentiles are too close, so each bound allows for one more run at that extreme.
    low, high = (
        float(np.quantile(_middle_mean(np.append(np.sort(scores), extreme)[picks]), share))
        for extreme, share in ((scores.min(), 0.025), (scores.max(), 0.975))
    )
    return Estimate(mean, low, high) if low < high else Estimate(mean, None, None)


def probability_of_improvement(ours: Array, theirs: Array) -> Estimate:
    """How often a run with one of `ours` scores above one of `theirs`; a tie counts a half.

    A bootstrap would give no width where all of one group beat all of the other. The estimate
    varies most if one group is steady and the other all or nothing, and is then a binomial share
    of that group's runs. So this is Agresti and Coull's interval for the size of the smaller group.
    """
    mean = float((np.sign(ours[:, None] - theirs).mean() + 1) / 2)
    count, z = min(len(ours), len(theirs)), NormalDist().inv_cdf(0.975)
    if count < MIN_SEEDS:
        return Estimate(mean, None, None)
    centre = (count * mean + z**2 / 2) / (count + z**2)
    reach = z * (centre * (1 - centre) / (count + z**2)) ** 0.5
    return Estimate(mean, max(centre - reach, 0.0), min(centre + reach, 1.0))


def _middle_mean(scores: Array) -> Array:
    count = scores.shape[-1]
    mean: Array = np.sort(scores)[..., count // 4 : count - count // 4].mean(-1)
    return mean
