"""Statistics over seeds, as Agarwal et al. advise (arXiv 2108.13264), with 95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, harmonic_mean

import numpy as np

from icegames.agents.evaluation.intervals import Estimate
from icegames.envs.common.arrays import Array

# Even the lowest and highest of four runs miss their median one time in eight.
MIN_SEEDS = 5
# If one run in four never learns, nine runs show none of those one time in thirteen.
ENOUGH_SEEDS = 10
_RESAMPLES, _BOUNDS = 2000, (0.025, 0.975)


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


def aggregate_iqm(scores: Sequence[Array]) -> Estimate:
    """The interquartile mean of all runs on all tasks, with a stratified bootstrap's interval.

    Args:
        scores: For each task, its runs' scores. Tasks weigh the same, however many runs they have.
    """
    if len(scores) == 1:
        return interquartile_mean(scores[0])
    weights = _weights(scores)
    cut = len(weights) // 4 / len(weights)

    def middle_mean(pooled: Array) -> Array:
        order = pooled.argsort(axis=-1)
        kept = np.diff(weights[order].cumsum(axis=-1).clip(cut, 1 - cut), prepend=cut)
        mean: Array = (np.take_along_axis(pooled, order, -1) * kept).sum(-1) / (1 - 2 * cut)
        return mean

    mean = float(middle_mean(np.concatenate(scores)))
    low, high = np.quantile(middle_mean(_resampled(scores)), _BOUNDS).tolist()
    has_interval = min(map(len, scores)) >= MIN_SEEDS and not math.isclose(low, high)
    return Estimate(mean, low, high) if has_interval else Estimate(mean, None, None)


def performance_profile(scores: Sequence[Array], thresholds: Array) -> tuple[Array, Array, Array]:
    """The share of runs that score above each threshold, and its lower and upper bounds.

    `scores` is as for `aggregate_iqm`. With too few seeds, the bounds equal the share.
    """
    weights, resampled = _weights(scores), _resampled(scores)
    shares = (np.concatenate(scores) > thresholds[:, None]) @ weights
    if min(map(len, scores)) < MIN_SEEDS:
        return shares, shares, shares
    low, high = np.array([np.quantile((resampled > t) @ weights, _BOUNDS) for t in thresholds]).T
    return shares, low, high


def probability_of_improvement(ours: Sequence[Array], theirs: Sequence[Array]) -> Estimate:
    """How often one of our runs scores above one of theirs, on the same task. A tie counts a half.

    A bootstrap would give no width where all of one group beat all of the other. The estimate
    varies most if one group is steady and the other all or nothing, and is then a binomial share
    of that group's runs. So this is Agresti and Coull's interval for the size of the smaller group.

    Args:
        ours, theirs: For each task, the runs' scores.
    """
    pairs = list(zip(ours, theirs, strict=True))
    mean = float(np.mean([(np.sign(one[:, None] - other).mean() + 1) / 2 for one, other in pairs]))
    sizes, z = [min(map(len, pair)) for pair in pairs], NormalDist().inv_cdf(0.975)
    if min(sizes) < MIN_SEEDS:
        return Estimate(mean, None, None)
    count = len(sizes) * harmonic_mean(
        sizes
    )  # the runs that would be as exact if tasks had as many
    centre = (count * mean + z**2 / 2) / (count + z**2)
    reach = z * (centre * (1 - centre) / (count + z**2)) ** 0.5
    return Estimate(mean, max(centre - reach, 0.0), min(centre + reach, 1.0))


def _weights(scores: Sequence[Array]) -> Array:
    return np.concatenate([np.full(len(task), 1 / len(task) / len(scores)) for task in scores])


def _resampled(scores: Sequence[Array]) -> Array:
    """`[resamples, runs]`, in which each task's runs are drawn from that task's own."""
    draws = np.random.default_rng(0)
    return np.hstack([draws.choice(task, (_RESAMPLES, len(task))) for task in scores])


def _middle_mean(scores: Array) -> Array:
    count = scores.shape[-1]
    mean: Array = np.sort(scores)[..., count // 4 : count - count // 4].mean(-1)
    return mean
