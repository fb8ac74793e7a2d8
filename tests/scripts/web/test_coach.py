"""The coach and the review, over whole games."""

import numpy as np
import pytest

from icegames.envs import make_setup
from icegames.scripts.web.plies import plies_of
from icegames.scripts.web.rating import rater_for
from support.entrants import write_run
from support.random_records import record_until

GLACIER, ICE = "glacier_collapse", "ice_dice"
SIDES = ("north", "east", "south", "west")


def played(api, game, options, seats, seed, pick=0):
    """The last view of a game whose people always take the coach's move at `pick`."""
    asked = {"game": game, "options": options, "seats": seats, "seed": seed}
    view = api.post("games", json=asked).json()
    path = f"games/{view['key']}"
    while not view["over"]:
        turn = {"version": view["version"]}
        if not view["agents_turn"]:
            moves = api.get(f"{path}/advice?at={view['at']}").json()["moves"]
            rewards = [move["reward"] for move in moves]
            assert rewards == sorted(rewards, reverse=True)
            assert len(moves) == len(view["moves"])
            turn["action"] = moves[pick]["action"]
        view = api.post(f"{path}/{'think' if view['agents_turn'] else 'move'}", json=turn).json()
    return view


def reviewed(api, view):
    return api.get(f"games/{view['key']}/review").json()


@pytest.mark.parametrize(
    ("game", "options", "others", "seed"),
    [
        (GLACIER, {}, ["person"], 11),
        (GLACIER, {"size": 9}, [], 0),
        (GLACIER, {"size": 9, "endpoints": "free", "short_opening": True}, ["walker"] * 3, 1),
        (GLACIER, {"size": [7, 12], "water_ties": "creature"}, ["greedy", "person"], 2),
        (ICE, {"board": "pond"}, ["random"], 0),
        (ICE, {"board": "pond"}, ["random", "person"], 1),
        (ICE, {"board": "pond", "objective": "king_of_the_hill", "hill_points": 1}, ["random"], 2),
    ],
    ids=str,
)
def test_whoever_follows_it_finishes_and_is_charged_with_nothing(
    start_app, game, options, others, seed
):
    api, seats = start_app(), ["person", *others]
    view = played(api, game, options | {"players": len(seats)}, seats, seed)
    review = reviewed(api, view)
    assert "time" not in view["headline"].lower()
    assert all(seats[mistake["seat"]] != "person" for mistake in review["mistakes"])
    skills = zip(seats, review["players"], strict=True)
    assert {shares["skill"] for name, shares in skills if name == "person"} == {0}


def test_whoever_takes_its_last_move_is_charged_and_a_new_server_agrees(start_app):
    api = start_app()
    view = played(api, GLACIER, {"size": 9, "max_cycles": 5}, ["person", "walker"], 3, pick=-1)
    review, advice = reviewed(api, view), api.get(f"games/{view['key']}/advice?at=2").json()
    assert review["mistakes"][0]["seat"] == 0
    assert review["players"][0]["skill"] < -0.2

    rater_for.cache_clear()
    api, answers = start_app(), []
    while not answers or "reviewed" in answers[-1]:
        answers.append(api.get(f"games/{view['key']}/review?patience=1e-9").json())
    assert (answers[-1], len(answers)) == (review, view["last"] + 1)
    assert api.get(f"games/{view['key']}/advice?at=2").json() == advice


def test_a_solved_game_is_all_luck_and_skill(start_app):
    """With exact values, nothing is left over but the other player's mistakes."""
    api = start_app()
    view = played(api, ICE, {"board": "pond"}, ["person", "walker"], 1, pick=-1)
    first, second = reviewed(api, view)["players"]
    assert first["skill"] < -0.05 and abs(first["luck"]) > 0.05
    assert [first["rest"], second["rest"]] == pytest.approx(
        [-second["skill"], -first["skill"]], abs=1e-3
    )
    assert sorted([first["result"], second["result"]]) == [-1, 1]


def log_until(setup, is_there):
    return [line for ply in plies_of(record_until(setup, is_there)) for line in ply.log]


def test_the_log_names_the_winner_when_time_runs_out_for_the_others():
    setup = make_setup(GLACIER, size=7, max_cycles=12)
    log = log_until(setup, lambda table: table.is_over and table.payoffs() == [1, 0])
    assert log[-1] == "player_0 got across first. Time ran out for player_1."


def test_the_log_says_when_the_free_endpoints_run_out():
    log = log_until(make_setup(GLACIER, size=9, endpoints="free"), lambda table: table.is_over)
    (at,) = np.flatnonzero(["No free endpoint is left" in line for line in log])
    assert "crack from" in log[at - 1] and not any("crack" in line for line in log[at:])


def test_the_log_names_each_stop():
    setup = make_setup(ICE, board="pond", objective="there_and_back")
    log = log_until(setup, lambda table: table.is_over and any(table.payoffs()))
    stops = [line.partition(" ")[2] for line in log if "reaches a stop" in line]
    assert stops[0] in {f"reaches a stop: {side} (1 of 2)." for side in SIDES}
    assert stops[-1] == "reaches a stop: home (2 of 2)."


def test_a_run_named_expert_replaces_neither_the_coach_nor_the_agent(
    start_app, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "expert", make_setup(ICE, board="pond"))
    api = start_app()
    asked = {"game": GLACIER, "options": {"size": 7}, "seats": ["expert", "person"], "seconds": 0.1}
    view = api.post("games", json=asked).json()
    assert api.get(f"games/{view['key']}/advice?at=0").json()["source"] == "search"
    assert api.post(f"games/{view['key']}/think", json={"version": view["version"]}).is_success
