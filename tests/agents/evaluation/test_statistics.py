"""Intervals and ratings, on made-up games whose truth is known."""

import numpy as np
import pytest

from icegames.agents.evaluation.intervals import mean_of, share_of
from icegames.agents.evaluation.ratings import Meetings


@pytest.mark.parametrize("estimator", [share_of, mean_of])
@pytest.mark.parametrize("twin", ["same", "opposite", "unrelated"])
def test_intervals_cover_95_percent_however_rotations_are_related(estimator, twin):
    draws, deals, covered = np.random.default_rng(0), np.repeat(np.arange(200), 2), []
    for _ in range(1000):
        luck = draws.random(200)
        other = {"same": luck, "opposite": 1 - luck, "unrelated": draws.random(200)}[twin]
        found = estimator(np.column_stack([luck, other]).ravel() < 0.3, deals)
        covered.append(found.low <= 0.3 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.975


def test_one_deal_gives_no_interval_for_a_mean():
    found = mean_of(np.array([1.0, 2.0]), np.array([0, 0]))
    assert (found.mean, found.low, found.high) == (1.5, None, None)
    assert f"{found:.1f}" == "1.5"


def duel(ranks, copies=1):
    """Two agents. Each of `ranks` is played as a deal of two games that end alike."""
    ranks = np.repeat(np.tile(ranks, (copies, 1)), 2, axis=0)
    return Meetings(np.tile([0, 1], (len(ranks), 1)), ranks, 2)


@pytest.mark.slow
def test_ratings_recover_strengths_from_three_player_games():
    truth, draws = np.array([150, 50, -20, -180]), np.random.default_rng(0)
    lineups = np.repeat([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], 1500, axis=0)
    covered, means = [], []
    for seed in range(25):  # any one interval misses 1 time in 20
        form = truth[lineups] * np.log(10) / 400 + draws.gumbel(size=lineups.shape)
        ranks = (-form).argsort(axis=1).argsort(axis=1) + 1
        ratings = Meetings(lineups, ranks, 4).ratings(4, seed)
        assert all(rating.high < rating.low + 20 for rating in ratings)
        covered += [r.low < strength < r.high for r, strength in zip(ratings, truth, strict=True)]
        means.append([rating.mean for rating in ratings])
    assert np.mean(covered) >= 0.88
    assert np.mean(means, axis=0) == pytest.approx(truth, abs=3)


def test_a_rating_interval_counts_deals_and_not_games():
    rating = duel([[1, 2], [2, 1]], 200).ratings(1, 0)[0]
    # Half the gap between the two, whose logit has the standard error 2 / sqrt(400).
    assert rating.high == pytest.approx(1.96 * 0.1 * 400 / np.log(10) / 2, rel=0.12)


def test_level_games_count_a_half():
    meetings = duel([[1, 2], [1, 1]], 500)
    assert meetings.score(0, 1).mean == 0.75
    best, worst = meetings.ratings(1, 0)
    assert best.mean - worst.mean == pytest.approx(400 * np.log10(3), abs=1)
    assert duel([[1, 1]], 20).ratings(1, 0)[0].mean == pytest.approx(0)


def test_an_unbeaten_agent_has_a_finite_rating_and_an_interval():
    rating = duel([[1, 2]], 50).ratings(1, 0)[0]
    assert 0 < rating.low < rating.mean - 50 < rating.mean + 50 < rating.high < np.inf
