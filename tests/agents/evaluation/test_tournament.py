import csv
import itertools
import json
import re
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest

from icegames.agents import tournament
from icegames.agents.evaluation.report import write_report
from icegames.envs import IceGamesError, make_setup
from icegames.envs.adapters.records import parse_records
from support.cli import icegames
from support.entrants import write_users_module


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.texts = Counter(), [], []
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.links += [value for key, value in attributes if key.endswith(("src", "href"))]

    def handle_data(self, text):
        self.texts.append(text)


def read_csv(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_ratings_order_the_baselines():
    result = tournament(make_setup("ice_dice"), ["walker", "random", "greedy"], games=600)
    assert (result.tables, result.games) == (3, 1800)
    assert list(result.ratings) == ["greedy", "walker", "random"]
    assert result.ratings["walker"].low > result.ratings["random"].high
    assert sum(rating.mean for rating in result.ratings.values()) == pytest.approx(0, abs=1e-6)
    ours, theirs = result.scores["greedy"]["walker"], result.scores["walker"]["greedy"]
    assert ours.mean + theirs.mean == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "players"), [(5, 3), (3, 4), (2, 4)])
def test_tables_are_balanced(count, players):
    setup = make_setup("ice_dice", players=players, max_cycles=1)
    result = tournament(setup, ["random"] * count, games=10, records=True)
    lineups = [record.agents for record in result.records]
    seats = Counter(pair for lineup in lineups for pair in enumerate(lineup))
    assert len(seats) == count * players
    assert len(set(seats.values())) == 1
    pairs = Counter(p for row in lineups for p in itertools.permutations(row, 2) if p[0] != p[1])
    assert len(pairs) == count * (count - 1)
    assert len(set(pairs.values())) == 1
    # Nobody can win in one move.
    assert all(rating.mean == pytest.approx(0, abs=1e-6) for rating in result.ratings.values())


@pytest.mark.parametrize(
    ("setup", "count", "games", "message"),
    [
        (make_setup("glacier_collapse", players=1), 2, 10, "2 or more players"),
        (make_setup("ice_dice"), 1, 10, "2 or more agents"),
        (make_setup("ice_dice"), 2, 2, "two sets of dice"),
        (make_setup("ice_dice", players=8), 40, 400, "too many"),
    ],
)
def test_bad_input(setup, count, games, message):
    with pytest.raises(IceGamesError, match=message):
        tournament(setup, ["walker"] * count, games=games)


@pytest.mark.slow
def test_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", r"$\nonsense$ {{7}}", '冰, "a"', "007"]
    setup = make_setup("ice_dice", max_cycles=5)
    write_report(tournament(setup, dict.fromkeys(names, "walker"), games=4), tmp_path)

    page = Page(tmp_path / "report.html")
    assert (page.tags["script"], page.tags["svg"]) == (0, 2)
    assert all(link.startswith("#") for link in page.links)
    assert [page.texts.count(name) for name in names] == [5] * 5  # three headings and two plots
    stored = json.loads((tmp_path / "tournament.json").read_text())
    assert [agent["name"] for agent in stored["agents"]] == names
    cells = {names[0], "'=1+1", names[2], names[3], "'007"}
    assert {row["agent"] for row in read_csv(tmp_path / "standings.csv")} == cells
    assert {row["rival"] for row in read_csv(tmp_path / "pairs.csv")} == cells


@pytest.mark.slow
def test_a_failing_agent_is_reported_and_all_games_are_kept(tmp_path):
    write_users_module(tmp_path)
    words = ["tournament", "ice_dice", "walker", "mine:Shaky", "greedy", "--max-cycles", 10]
    done = icegames(*words, "--games", 40, "--records", "--json", cwd=tmp_path, code=1)
    folder, result = tmp_path / "runs/tournament-1", json.loads(done.stdout)
    assert result == json.loads((folder / "tournament.json").read_text())
    failures, games = result["failures"], parse_records((folder / "games.jsonl").read_text())
    assert len(games) == 120
    assert [agent["forfeits"] for agent in result["agents"]] == [0, len(failures), 0]
    assert 0 < len(failures) < 80
    assert {failure["problem"][:8] for failure in failures} == {"KeyError", "illegal "}
    for failure in failures:
        record = games[failure["game"] - 1]
        assert len(record.actions) == failure["move"] - 1
        assert record.final_table().player == failure["seat"] == record.agents.index("mine:Shaky")

    page = Page(folder / "report.html")
    assert page.tags["b"] == 0
    assert failures[0]["problem"] in page.texts
    assert "icegames replay failures.jsonl --game 1" in page.texts
    ratings = {row["agent"]: float(row["rating"]) for row in read_csv(folder / "standings.csv")}
    assert ratings == {agent["name"]: agent["rating"]["mean"] for agent in result["agents"]}

    hint = re.search(r"icegames (replay .*)", done.stderr)[1]
    shown = icegames(*hint.split(), cwd=tmp_path).stdout
    assert f"mine:Shaky failed in game {failures[0]['game']}" in shown
    again = icegames(*words, "--out", folder, cwd=tmp_path, code=2)
    assert "not an empty folder" in again.stderr


def test_mixes_give_the_mean_reward_of_every_seating():
    setup, names = make_setup("ice_dice", players=3, board="pond"), ["greedy", "random", "walker"]
    result = tournament(setup, names, games=6, mixes=True, records=True)
    assert result.tables == 11
    for seating in itertools.product(range(3), repeat=3):
        games = [r for r in result.records if list(r.agents) == [names[i] for i in seating]]
        means = np.mean([record.final_table().payoffs() for record in games], axis=0)
        assert [seat[seating] for seat in result.payoffs] == pytest.approx(means)
    assert np.array_equal(json.loads(json.dumps(result.to_dict()))["payoffs"], result.payoffs)
    with pytest.raises(IceGamesError, match="too many"):
        tournament(make_setup("ice_dice", players=8), ["random"] * 9, mixes=True)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
def test_alpha_rank_takes_the_payoffs(players):
    alpharank = pytest.importorskip("open_spiel.python.egt.alpharank")
    setup = make_setup("ice_dice", players=players, max_cycles=40)
    result = tournament(setup, ["random", "greedy"], games=60, mixes=True)
    weights = alpharank.compute(result.payoffs, alpha=10)[2].reshape(result.payoffs[0].shape)
    assert weights[(1,) * players] > 0.9
