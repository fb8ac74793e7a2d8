import json
import threading
import time

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent
from icegames.agents.evaluation.lineup import setup_for
from icegames.envs import IceGamesError, IllegalActionError, ice_dice_v0, make_setup
from icegames.envs.adapters.records import parse_records
from icegames.envs.core.game import OUT
from support.cli import icegames
from support.entrants import write_run, write_users_module

SHORT = make_setup("ice_dice", max_cycles=10)


class Lowest:
    def act(self, env):
        return env.observe(env.agent_selection)["action_mask"].argmax()


def test_figures_are_those_of_the_recorded_games():
    setup = make_setup("glacier_collapse", players=3, max_cycles=9)
    result = evaluate(setup, ["greedy", "walker"], games=121, records=True)
    assert result.games == len(result.records) == 121
    finals = [record.final_table() for record in result.records]
    cut_off = sum(table.position()["outcome"]["reason"] == "truncated" for table in finals)
    assert result.truncated == cut_off > 0
    assert [agent.games for agent in result.agents] == [121, 242]
    for agent in result.agents:
        for seats, figures in [(range(3), agent), *(([s], agent.seats[s]) for s in range(3))]:
            rows = [
                (table.standings()[seat], table.payoffs()[seat], len(record.actions))
                for record, table in zip(result.records, finals, strict=True)
                for seat in seats
                if record.agents[seat] == agent.name
            ]
            standings, rewards, moves = np.transpose(rows)
            assert figures.games == len(rows)
            assert figures.first.mean == pytest.approx(np.mean(standings == 1))
            assert figures.fates["across"].mean == pytest.approx(np.mean(standings <= 3))
            assert figures.fates["eaten"].mean == pytest.approx(np.mean(standings == OUT))
            assert figures.reward.mean == pytest.approx(rewards.mean())
            assert figures.length.mean == pytest.approx(moves.mean())
    assert [seat.games for seat in result.agents[0].seats] == [41, 40, 40]


def test_rotations_share_dice_and_deals_do_not():
    result = evaluate(SHORT, [Lowest(), Lowest()], games=104, records=True)
    rolls = [tuple(record.rolls) for record in result.records]
    assert rolls[::2] == rolls[1::2]
    assert len(set(rolls)) == 52
    assert [record.agents[0] for record in result.records[:2]] == ["Lowest", "Lowest #2"]


def test_nobody_is_first_in_a_game_that_nobody_wins():
    result = evaluate(ice_dice_v0.env(max_cycles=1), ["walker", "random"], games=50)
    assert result.truncated == 50
    for agent in result.agents:
        assert agent.first.mean == agent.first.low == 0 < agent.first.high
        assert agent.fates == {}


def test_a_solo_game_needs_one_agent():
    result = evaluate(make_setup("glacier_collapse", players=1), ["greedy"], games=20)
    assert result.agents[0].first == result.agents[0].fates["across"]
    assert result.agents[0].first.mean > 0.5


def test_the_seed_alone_decides():
    walker = make_agent("walker", SHORT, seed=99)
    by_name = evaluate(SHORT, ["walker", "greedy"], games=250, seed=1)
    for _ in range(2):
        assert evaluate(SHORT, [walker, "greedy"], games=250, seed=1) == by_name
    assert evaluate(SHORT, ["walker", "greedy"], games=250, seed=2).agents != by_name.agents


@pytest.mark.slow
def test_workers_take_over_slow_games_without_changing_them():
    class Dawdler:  # a local class, so that it travels by value
        def __init__(self, pause):
            self.pause = pause

        def act(self, env):
            time.sleep(self.pause)
            self.pause = 0
            return env.observe(env.agent_selection)["action_mask"].argmax()

    here = evaluate(SHORT, [Dawdler(0), "walker"], games=200)
    assert evaluate(SHORT, [Dawdler(2.1), "walker"], games=200, workers=None) == here


def test_an_agent_that_cannot_travel_is_refused():
    agent = Lowest()
    agent.lock = threading.Lock()
    with pytest.raises(IceGamesError, match="module:factory"):
        evaluate(SHORT, [agent, "walker"], games=200, workers=2)


def test_failures_raise_unless_they_are_to_be_forfeits():
    class Passer:
        def act(self, env):
            return 8

    with pytest.raises(IllegalActionError, match="cannot pass"):
        evaluate(SHORT, [Passer(), "walker"], games=4)
    result = evaluate(SHORT, [Passer(), "walker"], games=4, on_failure="forfeit")
    assert [(a.forfeits, a.reward.mean) for a in result.agents] == [(4, -1), (0, 0)]
    places = [(failure.game, failure.move, failure.seat) for failure in result.failures]
    assert places == [(1, 1, 0), (2, 2, 1), (3, 1, 0), (4, 2, 1)]


def test_a_batch_agent_forfeits_only_the_games_that_it_fails_in():
    agent = make_agent("walker", SHORT)
    honest = agent.choose

    def choose(positions):
        if 3 in positions.rows:
            raise SystemExit("bye")
        return honest(positions)

    agent.choose = choose
    result = evaluate(SHORT, [agent, "greedy"], games=20, on_failure="forfeit")
    assert [failure.game for failure in result.failures] == [4]
    assert "SystemExit: bye (test_evaluate.py, line" in result.failures[0].problem


@pytest.mark.parametrize(
    ("agents", "settings", "message"),
    [
        ("walker", {}, "list of agents"),
        ([], {}, "list of agents"),
        (["walker"] * 3, {}, "3 agents need 3 seats"),
        (["wlaker"], {}, "Did you mean 'walker'"),
        (["walker"], {"games": 1}, "at least 2 games"),
        (["walker"], {"games": 2.5}, "whole number"),
        (["walker"], {"seed": -1}, "seed"),
        (["walker"], {"workers": 0}, "workers"),
        (["walker"], {"on_failure": "skip"}, "on_failure"),
    ],
)
def test_bad_input(agents, settings, message):
    with pytest.raises(IceGamesError, match=message):
        evaluate(SHORT, agents, **settings)


def test_runs_remember_their_options(tmp_path):
    trained_for = make_setup("ice_dice", players=3, board="generated")
    run, other = write_run(tmp_path / "a", trained_for), write_run(tmp_path / "b", SHORT)
    for spec in (run, f"{run}:sample=true", f"search:guide={run}"):
        assert setup_for("ice_dice", {}, ["walker", spec]).options == trained_for.options
    held_out = setup_for("ice_dice", {"players": 3, "board_seeds": "test"}, [run])
    assert (held_out.options.board, held_out.options.board_seeds) == ("generated", "test")
    for game, options, runs, message in [
        ("ice_dice", {"players": 2}, [run], "trained with players=3, not 2"),
        ("ice_dice", {}, [run, other], "cannot meet.*players=2, not 3"),
        ("glacier_collapse", {}, [run], "plays ice_dice-v0"),
        ("ice_dice", {}, [tmp_path], "not a run folder"),
    ]:
        with pytest.raises(IceGamesError, match=message):
            setup_for(game, options, runs)


@pytest.mark.slow
def test_the_command_gives_the_same_games_on_one_core_and_two(tmp_path):
    write_users_module(tmp_path)
    write_run(tmp_path / "run", SHORT)
    words = ["evaluate", "ice_dice", "run:sample=true", "mine:Chatty", "--games", 210, "--json"]
    one, two = (icegames(*words, "--workers", n, "--records", n, cwd=tmp_path) for n in (1, 2))
    assert json.loads(one.stdout) == json.loads(two.stdout)
    assert json.loads(one.stdout)["options"]["max_cycles"] == 10
    assert "%|" not in one.stderr
    text = (tmp_path / "1").read_text()
    assert text == (tmp_path / "2").read_text()
    assert len(parse_records(text)) == 210


@pytest.mark.slow
def test_the_command_keeps_files_as_they_were(tmp_path):
    (tmp_path / "old").write_text("mine")
    done = icegames("evaluate", "ice_dice", "walker", "--records", "old", cwd=tmp_path, code=2)
    assert "exists already" in done.stderr
    icegames("evaluate", "ice_dice", "nobody", "--records", "new/games", cwd=tmp_path, code=2)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"old": "mine"}


def test_pinned_agents_keep_their_seats_and_each_game_has_its_own_dice():
    result = evaluate(SHORT, [Lowest(), Lowest()], games=103, records=True, rotate=False)
    assert {tuple(record.agents) for record in result.records} == {("Lowest", "Lowest #2")}
    assert len({tuple(record.rolls) for record in result.records}) == 103
    first, second = result.agents
    assert (first.seats[1], second.seats[0], first.seats[0].games) == (None, None, 103)
    assert evaluate(SHORT, ["walker"], games=1, rotate=False).to_dict()["rotate"] is False


@pytest.mark.parametrize(
    ("setup", "least", "most", "longest"),
    [
        (make_setup("ice_dice", players=3, max_cycles=2), -0.5, 1, 9),
        (make_setup("glacier_collapse", players=1, place_rewards=[5], max_cycles=3), -0.25, 5, 9),
    ],
)
def test_bounds_stay_in_the_possible_range_and_never_meet(setup, least, most, longest):
    (agent,) = evaluate(setup, ["random"], games=3).agents
    for figures in agent.seats:
        assert least <= figures.reward.low < figures.reward.high <= most
    (agent,) = evaluate(setup, ["random"], games=21).agents
    assert 1 <= agent.length.low < agent.length.mean <= agent.length.high <= longest
