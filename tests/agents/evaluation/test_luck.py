import csv
import itertools
import json
import zlib

import numpy as np
import pytest

from icegames.agents import evaluate, exploit, make_agent, solve, tournament
from icegames.agents.evaluation.luck import LuckEstimator, without_luck
from icegames.envs import IceGamesError, make_setup
from support.cli import icegames
from support.entrants import write_run

POND = make_setup("ice_dice", board="pond")


def nonsense(positions):
    """A deliberately bad value function: far too high, and chaotic."""
    players = positions.setup.players
    codes = np.array([zlib.crc32(seen) for seen in positions.observation(0, view="plain")])
    values = (codes[:, None] >> 3 * np.arange(players)) % 7 / 4
    return values, 5 + values**2


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("starts", ["choose", "random", "given"])
def test_perfect_players_are_left_with_the_value_of_the_game(starts):
    if starts == "given":
        starts = [list(square) for square in POND.options.layout.gray_squares[:2]]
    setup = POND.with_options(starts=starts)
    result = evaluate(setup, ["optimal"] * 2, games=30, adjust_luck=True, rotate=False)
    value = solve(setup).game_value
    assert result.agents[0].first_adjusted.mean == pytest.approx(value, abs=0.01)
    assert result.agents[1].reward_adjusted.mean == pytest.approx(1 - 2 * value, abs=0.02)


@pytest.mark.slow
def test_the_exact_value_is_found_with_a_good_judge_and_a_bad_one():
    exact = exploit(POND, "walker", progress=False).against_perfect
    good, bad = (
        evaluate(POND, ["walker", "optimal"], games=1000, adjust_luck=judge).agents[0]
        for judge in (True, nonsense)
    )
    assert good.first == bad.first
    for agent in (good, bad):
        assert agent.first_adjusted.low < exact < agent.first_adjusted.high
        assert agent.reward_adjusted.low < 2 * exact - 1 < agent.reward_adjusted.high
    assert width(good.first_adjusted) < width(good.first) / 4
    assert width(bad.first_adjusted) < width(bad.first) * 1.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "setup",
    [
        make_setup("ice_dice", players=3, board="pond", objective="king_of_the_hill", max_cycles=3),
        make_setup("ice_dice", board="generated", starts="random", max_cycles=2),
        make_setup("glacier_collapse", players=3, size=7, max_cycles=5),
    ],
    ids=["hill", "generated", "glacier"],
)
def test_luck_averages_zero_whatever_the_judge(setup):
    names = ["walker", "random", "greedy"][: setup.players]
    records = evaluate(setup, names, games=400, records=True, rotate=False).records
    judge = LuckEstimator(nonsense, [make_agent(name, setup) for name in names])
    luck = judge.luck(records, np.tile(range(setup.players), (400, 1)))
    assert (abs(luck.mean(axis=0)) < 3.5 * luck.std(axis=0) / np.sqrt(400)).all()


def test_the_fitted_weights_add_no_bias_at_all():
    """Every way that four deals can go, in a game whose luck is skewed and misjudged."""
    chances, results = np.array([0.7, 0.2, 0.1]), np.array([1.0, 0.0, 0.3])
    luck = np.array([[0.2, 0.1], [-1.0, 0.0], [3.0, -0.4]])
    luck -= chances @ luck
    expected = sum(
        chances[ways].prod() * without_luck(results[ways], luck[ways], np.arange(4)).mean()
        for ways in map(list, itertools.product(range(3), repeat=4))
    )
    assert expected == pytest.approx(chances @ results, abs=1e-9)


def test_the_games_and_the_plain_figures_stay_the_same():
    plain, both = (
        tournament(POND, ["walker", "greedy"], games=110, records=True, mixes=True, adjust_luck=on)
        for on in (False, True)
    )
    assert [r.to_text() for r in plain.records] == [r.to_text() for r in both.records]
    assert (plain.ratings, plain.scores) == (both.ratings, both.scores)
    assert (
        plain.ratings_adjusted is plain.agents[0].first_adjusted is plain.payoffs_adjusted is None
    )
    assert width(both.ratings_adjusted["greedy"]) < width(both.ratings["greedy"]) * 0.7
    score = both.scores_adjusted["walker"]["greedy"].mean
    assert score + both.scores_adjusted["greedy"]["walker"].mean == pytest.approx(1)
    first, second = both.payoffs_adjusted
    assert (first[0, 1] + second[1, 0]) / 2 == pytest.approx(2 * score - 1, abs=0.03)


@pytest.mark.slow
def test_a_networks_policy_is_read_through_its_own_view(tmp_path):
    setup = make_setup("glacier_collapse", size=7, max_cycles=6)
    agent, asked = make_agent(write_run(tmp_path, setup, view="moves"), setup), set()

    def noting(positions):
        asked.update(positions.table(i).states.tobytes() for i in range(len(positions)))
        return nonsense(positions)

    (record,) = evaluate(setup, [agent], games=1, rotate=False, records=True).records
    LuckEstimator(noting, [agent]).luck([record], np.zeros((1, 2), int))
    cracks = [frame for frame in record.frames() if frame.table.position()["phase"] == "crack"]
    for table, action in cracks[:-1]:
        table.play(action)
        assert table.states.tobytes() in asked
    assert len(cracks) > 1


@pytest.mark.slow
def test_the_experts_value_judges_what_cannot_be_solved():
    setup = make_setup("ice_dice", players=3, objective="king_of_the_hill", hill_points=1)
    own = evaluate(setup, ["greedy", "walker"], games=300, adjust_luck=True).agents[0]
    assert own.first.low < own.first_adjusted.mean < own.first.high
    assert width(own.first_adjusted) < 0.7 * width(own.first)


def test_forfeits_are_adjusted_too():
    class Passer:
        def act(self, env):
            return 8

    result = evaluate(POND, [Passer(), "walker"], games=6, on_failure="forfeit", adjust_luck=True)
    assert result.agents[0].reward_adjusted.mean == pytest.approx(-1, abs=0.05)


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ("yes", "True, False or a value function"),
        (lambda positions: np.zeros(len(positions)), "two finite arrays"),
        (lambda positions: [np.full((len(positions), 2), np.nan)] * 2, "two finite arrays"),
    ],
)
def test_bad_judges_are_refused(judge, message):
    with pytest.raises(IceGamesError, match=message):
        evaluate(POND, ["walker"], games=2, adjust_luck=judge)


@pytest.mark.slow
def test_the_commands_show_adjusted_figures(tmp_path):
    words = ["ice_dice", "walker", "greedy", "--board", "pond", "--games", 120, "--adjust-luck"]
    shown = icegames("evaluate", *words, "--no-rotate", "--workers", 2).stdout
    here = evaluate(POND, words[1:3], games=120, adjust_luck=True, rotate=False)
    adjusted = here.agents[0].first_adjusted
    assert f"{adjusted.mean:.1%} [{100 * adjusted.low:.1f}, " in shown.partition("luck")[2]

    found = json.loads(icegames("tournament", *words, "--out", tmp_path, "--json").stdout)
    ratings = {agent["name"]: agent["rating_adjusted"]["low"] for agent in found["agents"]}
    rows = csv.DictReader((tmp_path / "standings.csv").read_text().splitlines())
    assert {row["agent"]: float(row["rating_adjusted_low"]) for row in rows} == ratings
    assert "With the luck taken out" in (tmp_path / "report.html").read_text()
