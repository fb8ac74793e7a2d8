"""Intervals over seeds cover the truth, or are not given."""

import numpy as np
import pytest
from scipy import stats

from icegames.agents.training.statistics import (
    ENOUGH_SEEDS,
    aggregate_iqm,
    interquartile_mean,
    performance_profile,
    probability_of_improvement,
)


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def test_the_figures_are_those_of_scipy():
    ours, theirs = np.random.default_rng(0).integers(9, size=(2, 11)).astype(float)
    assert interquartile_mean(ours).mean == pytest.approx(stats.trim_mean(ours, 0.25))
    wins = stats.mannwhitneyu(ours, theirs).statistic
    assert probability_of_improvement([ours], [theirs]).mean == pytest.approx(wins / 11**2)


def scores_on_tasks(seed):
    """`[runs, tasks]`, as rliable takes them."""
    return np.random.default_rng(seed).beta(2, [2, 3, 5, 1], size=(7, 4)).round(2)


def test_the_figures_over_tasks_are_those_of_rliable():
    # From rliable 1.2.0 with 1,000 to 5,000 resamples: `get_interval_estimates` of `aggregate_iqm`
    # and of `probability_of_improvement`, and `create_performance_profile`.
    ours, theirs = (list(scores_on_tasks(seed).T) for seed in (0, 1))
    iqm = aggregate_iqm(ours)
    assert iqm.mean == pytest.approx(0.37571429)
    assert (iqm.low, iqm.high) == pytest.approx((0.3057, 0.4907), abs=0.01)
    shares, low, high = performance_profile(ours, np.array([0.2, 0.5, 0.7]))
    assert shares == pytest.approx([0.85714286, 0.32142857, 0.21428571])
    assert [*low, *high] == pytest.approx([0.714, 0.179, 0.107, 0.964, 0.464, 0.357], abs=1.01 / 28)
    improvement = probability_of_improvement(ours, theirs)
    assert improvement.mean == pytest.approx(0.36734694)
    assert 1 < (improvement.high - improvement.low) / (0.5128 - 0.2321) < 1.3


def test_a_task_with_more_seeds_weighs_no_more():
    easy, hard = np.array([0.7, 0.8, 0.9, 1.0]), np.array([0.0, 0.1, 0.2, 0.6])
    once, thrice = aggregate_iqm([easy, hard]), aggregate_iqm([np.tile(easy, 3), hard])
    assert thrice.mean == pytest.approx(once.mean) == pytest.approx(0.575)
    assert once.low is None
    assert performance_profile([np.tile(easy, 3), hard], np.array([0.65]))[0] == pytest.approx(0.5)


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
    estimates = [probability_of_improvement([ours + lead], [theirs]) for ours, theirs in pairs]
    assert coverage(estimates, stats.norm.cdf(lead / 2**0.5)) >= 0.92
    assert np.mean([estimate.high - estimate.low for estimate in estimates]) < 0.65


@pytest.mark.parametrize(("seeds", "others"), [(ENOUGH_SEEDS, 10), (ENOUGH_SEEDS, 30), (20, 20)])
def test_it_does_so_for_a_group_that_is_all_or_nothing_against_a_steady_one(seeds, others):
    wins = np.arange(seeds + 1)
    found = [probability_of_improvement([wins[:-1] < k], [np.full(others, 0.5)]) for k in wins]
    for truth in np.linspace(0.01, 0.99, 99):
        covers = [estimate.low <= truth <= estimate.high for estimate in found]
        assert stats.binom.pmf(wins, seeds, truth) @ covers >= 0.92


def test_too_few_or_equal_scores_get_no_interval():
    assert interquartile_mean(np.arange(4.0)).low is None
    assert interquartile_mean(np.zeros(9)).low is None
    assert probability_of_improvement([np.arange(9.0)], [np.arange(4.0)]).low is None
