"""Intervals and ratings, on made-up games whose truth is known."""

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from icegames.agents.evaluation.intervals import length_of, mean_of
from icegames.agents.evaluation.jobs import rotated
from icegames.agents.evaluation.luck import without_luck
from icegames.agents.evaluation.ratings import Meetings

ELO = 400 / np.log(10)
HONEST = 0.93
# Games, and games a deal. The worst case is that the games of a deal all end alike.
each_size = pytest.mark.parametrize(("games", "players"), [(20, 1), (20, 2), (20, 4), (200, 2)])


def coverage(truth, estimate, least=-np.inf, most=np.inf, trials=400):
    found = [estimate() for _ in range(trials)]
    assert all(least <= each.low < each.high <= most for each in found)
    return np.mean([each.low <= truth <= each.high for each in found])


def test_wins_and_losses_get_clopper_and_pearsons_interval():
    for wins in range(11):
        found = mean_of(np.arange(10) < wins, np.arange(10))
        assert (found.low, found.high) == pytest.approx(binomtest(wins, 10).proportion_ci())


@pytest.mark.parametrize("twin", ["same", "opposite", "unrelated"])
def test_intervals_are_no_wider_than_they_need_be_however_rotations_are_related(twin):
    draws, deals = np.random.default_rng(0), np.repeat(np.arange(200), 2)

    def estimate():
        luck = draws.random(200)
        other = {"same": luck, "opposite": 1 - luck, "unrelated": draws.random(200)}[twin]
        return mean_of(np.column_stack([luck, other]).ravel() < 0.3, deals)

    assert HONEST <= coverage(0.3, estimate, trials=1000) <= 0.975


@pytest.mark.slow
@each_size
@pytest.mark.parametrize("upset", [0.5, 0.2, 0.05, 0.01, 0.001])
def test_shares_and_rewards_are_covered(games, players, upset):
    draws, deals = np.random.default_rng(1), np.arange(games) // players
    rewards, chances = np.array([1, 0.25, -0.25]), [1 - upset, 0.3 * upset, 0.7 * upset]

    def play(count):
        return draws.choice(rewards, count, p=chances)

    for game in (lambda: play(games), lambda: play(games)[deals]):
        assert coverage(1 - upset, lambda: mean_of(game() == 1, deals), 0, 1) >= HONEST  # noqa: B023
        found = coverage(rewards @ chances, lambda: mean_of(game(), deals, -0.25, 1), -0.25, 1)  # noqa: B023
        assert found >= HONEST


@pytest.mark.slow
@each_size
@pytest.mark.parametrize("stuck", [0, 0.003, 0.02, 0.1, 0.9, 0.99])
def test_lengths_are_covered_though_some_games_run_to_the_limit(games, players, stuck):
    draws, deals = np.random.default_rng(2), np.arange(games) // players

    def estimate():
        moves = np.where(
            draws.random(games) < stuck, 400, 8 + draws.negative_binomial(2, 0.1, games)
        )
        return length_of(moves[deals], deals, 400)

    assert coverage(stuck * 400 + (1 - stuck) * 26, estimate, 1, 400) >= HONEST


@pytest.mark.slow
@each_size
@pytest.mark.parametrize("chance", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("judge", ["good", "useless"])
def test_adjusted_figures_are_covered_though_a_rare_blunder_escapes_the_judge(
    games, players, chance, judge
):
    draws, deals = np.random.default_rng(3), np.arange(games) // players

    def estimate():
        lucky = draws.random(games) < chance
        wins = lucky & (draws.random(games) > 0.02)
        luck = draws.normal(size=(games, 2)) * (0.02 if judge == "good" else 3)
        luck[:, 0] += (lucky - chance) * (judge == "good")
        return mean_of(without_luck(wins[deals], luck[deals], deals), deals)

    assert coverage(chance * 0.98, estimate, 0, 1, trials=300) >= HONEST


@pytest.mark.parametrize("each", [10, 100])
@pytest.mark.parametrize("chances", [(0.5, 0.5), (0.9, 0.1), (0.97, 0.0), (0.99, 0.5, 0.02, 0.7)])
def test_a_share_over_several_tables_is_covered(each, chances):
    draws, tables = np.random.default_rng(5), np.repeat(range(len(chances)), each)

    def estimate():
        wins = draws.random(len(tables)) < np.take(chances, tables)
        return mean_of(wins, np.arange(len(tables)), tables=tables)

    assert coverage(np.mean(chances), estimate, 0, 1) >= HONEST


def test_how_tables_differ_does_not_widen_an_interval():
    tables = np.repeat([0, 1], 100)
    assert mean_of(tables, np.arange(200), tables=tables).high < 0.52


def test_one_deal_gives_no_interval_for_a_length():
    found = length_of(np.array([1, 2]), np.array([0, 0]), 10)
    assert (found.mean, found.low, found.high) == (1.5, None, None)
    assert f"{found:.1f}" == "1.5"


def duel(ranks, copies=1):
    """Two agents. Each of `ranks` is played as a deal of two games that end alike."""
    ranks = np.repeat(np.tile(ranks, (copies, 1)), 2, axis=0)
    return Meetings(np.tile([0, 1], (len(ranks), 1)), ranks, 2)


@pytest.mark.parametrize("deals", [10, 40])
def test_two_agents_scores_and_ratings_are_covered_at_any_odds(deals):
    """Every possible result is weighed by its probability."""
    wins, chances = np.arange(deals + 1), np.linspace(0.5, 0.999, 500)[:, None]
    results = [duel([[1, 2]] * won + [[2, 1]] * (deals - won)) for won in wins]
    for truths, found in [
        (chances, [result.score(0, 1) for result in results]),
        (ELO * np.log(chances / (1 - chances)) / 2, [result.ratings(0)[0] for result in results]),
    ]:
        covered = ([e.low for e in found] <= truths) & (truths <= [e.high for e in found])
        assert (binom.pmf(wins, deals, chances) * covered).sum(axis=1).min() >= HONEST


@pytest.mark.slow
@pytest.mark.parametrize(
    ("truth", "tables", "games"),
    [
        ([0, 0, 0], [[0, 1], [0, 2], [1, 2]], 20),
        ([300, 250, -550], [[0, 1], [0, 2], [1, 2]], 20),
        ([300, 250, -550], [[0, 1], [0, 2], [1, 2]], 200),
        ([500, 50, -20, -530], [[0, 1, 2, 3]], 20),
    ],
)
@pytest.mark.parametrize("adjusted", [False, True])
def test_many_agents_ratings_are_covered(truth, tables, games, adjusted):
    truth, draws, players = np.array(truth), np.random.default_rng(4), len(tables[0])
    lineups, covered = rotated(np.repeat(tables, games // players, axis=0)), []
    for seed in range(50):
        noise = draws.gumbel(size=(len(lineups) // players, len(truth))).repeat(players, axis=0)
        noise = np.take_along_axis(noise, lineups, axis=1)
        ranks = (-truth[lineups] / ELO - noise).argsort(axis=1).argsort(axis=1) + 1
        odds = np.exp(truth[lineups] / ELO)
        luck = np.zeros((*ranks.shape, 3))
        luck[..., 0] = (ranks == 1) - odds / odds.sum(axis=1, keepdims=True)
        luck[..., 0] += 0.1 * draws.normal(size=ranks.shape)
        ratings = Meetings(lineups, ranks, len(truth), luck if adjusted else None).ratings(seed)
        covered += [r.low < strength < r.high for r, strength in zip(ratings, truth, strict=True)]
    assert np.mean(covered) >= HONEST


@pytest.mark.slow
def test_ratings_recover_strengths_from_three_player_games():
    truth, draws = np.array([150, 50, -20, -180]), np.random.default_rng(0)
    lineups = np.repeat([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], 1500, axis=0)
    covered, means = [], []
    for seed in range(25):  # any one interval misses 1 time in 20
        form = truth[lineups] * np.log(10) / 400 + draws.gumbel(size=lineups.shape)
        ranks = (-form).argsort(axis=1).argsort(axis=1) + 1
        ratings = Meetings(lineups, ranks, 4).ratings(seed)
        assert all(rating.high < rating.low + 20 for rating in ratings)
        covered += [r.low < strength < r.high for r, strength in zip(ratings, truth, strict=True)]
        means.append([rating.mean for rating in ratings])
    assert np.mean(covered) >= 0.88
    assert np.mean(means, axis=0) == pytest.approx(truth, abs=3)


def test_a_rating_interval_counts_deals_and_not_games():
    rating = duel([[1, 2], [2, 1]], 200).ratings(0)[0]
    # Half the gap between the two, whose logit has the standard error 2 / sqrt(400).
    assert rating.high == pytest.approx(1.96 * 0.1 * 400 / np.log(10) / 2, rel=0.12)


def test_level_games_count_a_half():
    meetings = duel([[1, 2], [1, 1]], 500)
    assert meetings.score(0, 1).mean == 0.75
    best, worst = meetings.ratings(0)
    assert best.mean - worst.mean == pytest.approx(400 * np.log10(3), abs=1)
    assert duel([[1, 1]], 20).ratings(0)[0].mean == pytest.approx(0)


def test_an_unbeaten_agent_has_a_finite_rating_and_an_interval():
    rating = duel([[1, 2]], 50).ratings(0)[0]
    assert 0 < rating.low < rating.mean - 50 < rating.mean + 50 < rating.high < np.inf
