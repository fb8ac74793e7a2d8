"""Intervals over seeds cover the truth, or are not given."""

import numpy as np
import pytest
from scipy import stats

from icegames.agents.training.statistics import (
    ENOUGH_SEEDS,
    interquartile_mean,
    probability_of_improvement,
)


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def test_the_figures_are_those_of_scipy():
    ours, theirs = np.random.default_rng(0).integers(9, size=(2, 11)).astype(float)
    assert interquartile_mean(ours).mean == pytest.approx(stats.trim_mean(ours, 0.25))
    wins = stats.mannwhitneyu(ours, theirs).statistic
    assert probability_of_improvement(ours, theirs).mean == pytest.approx(wins / 11**2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw", "seeds"),
    [
        (lambda rng, size: rng.normal(size=size), 5),
        (lambda rng, size: rng.normal(size=size), 10),
        (lambda rng, size: rng.exponential(size=size), 5),
    ],
)
def test_the_interval_of_the_iqm_covers_the_truth(draw, seeds):
    rng = np.random.default_rng(0)
    truth = stats.trim_mean(draw(rng, 200_000), 0.25)
    assert 0.92 <= coverage(map(interquartile_mean, draw(rng, (1000, seeds))), truth) < 0.995


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [ENOUGH_SEEDS, 12])
@pytest.mark.parametrize("learn", [0.26, 0.6, 0.74])
def test_with_enough_seeds_it_does_so_even_if_some_runs_never_learn(learn, seeds):
    rng = np.random.default_rng(0)
    scores = rng.normal(rng.random((20_000, seeds)) < learn, 0.01)
    truth = stats.trim_mean(scores.ravel(), 0.25)
    assert coverage(map(interquartile_mean, scores[:500]), truth) >= 0.93


@pytest.mark.parametrize("lead", [0, 1, 3])
@pytest.mark.parametrize("seeds", [5, 12])
def test_the_interval_of_the_probability_covers_the_truth(lead, seeds):
    pairs = np.random.default_rng(0).normal(size=(1000, 2, seeds))
    estimates = [probability_of_improvement(ours + lead, theirs) for ours, theirs in pairs]
    assert coverage(estimates, stats.norm.cdf(lead / 2**0.5)) >= 0.92
    assert np.mean([estimate.high - estimate.low for estimate in estimates]) < 0.65


@pytest.mark.parametrize(("seeds", "others"), [(ENOUGH_SEEDS, 10), (ENOUGH_SEEDS, 30), (20, 20)])
def test_it_does_so_for_a_group_that_is_all_or_nothing_against_a_steady_one(seeds, others):
    wins = np.arange(seeds + 1)
    found = [probability_of_improvement(wins[:-1] < k, np.full(others, 0.5)) for k in wins]
    for truth in np.linspace(0.01, 0.99, 99):
        covers = [estimate.low <= truth <= estimate.high for estimate in found]
        assert stats.binom.pmf(wins, seeds, truth) @ covers >= 0.92


def test_too_few_or_equal_scores_get_no_interval():
    assert interquartile_mean(np.arange(4.0)).low is None
    assert interquartile_mean(np.zeros(9)).low is None
    assert probability_of_improvement(np.arange(9.0), np.arange(4.0)).low is None
