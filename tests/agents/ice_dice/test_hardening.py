"""Searching for boards on which an agent plays badly."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from icegames.agents import check_board, evaluate, exploit, harden_board, make_agent
from icegames.agents.ice_dice.solver.hardening import try_board
from icegames.envs import IceGamesError, make_setup
from icegames.scripts.cli import build_app

SMALL = ["..N..", ".....", ".....", "..S.."]
FOUR_STARTS = [".N...", "....E", "..1..", "W....", "...S."]
LOPSIDED = ["N....", "####.", ".....", "..S.."]


def harden(*words):
    return CliRunner().invoke(build_app(("board",)), ["board", "harden", *map(str, words)])


def race(board, objective="sprint", **options):
    return make_setup("ice_dice", board=board, objective=objective, **options)


def without_walls(rows):
    return [row.replace("#", ".") for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize(("board", "objective"), [(SMALL, "sprint"), (FOUR_STARTS, [1, "home"])])
def test_the_result_is_harder_fair_and_exactly_measured(board, objective):
    found = harden_board(board, objective, against="walker", steps=15)
    report = exploit(race(found.rows, objective), "walker")
    assert found.against_perfect == report.against_perfect
    assert found.against_best_reply == report.against_best_reply
    assert found.against_perfect < exploit(race(board, objective), "walker").against_perfect - 0.02
    assert check_board(found.rows, objective).fair
    assert without_walls(found.rows) == board


@pytest.mark.slow
def test_an_unfair_board_is_made_fair_or_the_search_says_that_it_failed():
    assert not check_board(LOPSIDED).fair
    with pytest.raises(IceGamesError, match="no board was fair"):
        harden_board(LOPSIDED, steps=1)
    assert check_board(harden_board(LOPSIDED, steps=12, seed=1).rows).fair


@pytest.mark.parametrize("objective", ["sprint", "there_and_back"])
def test_a_trial_gives_the_chance_and_the_share_of_games_that_run_out_of_time(objective):
    setup = race(["N.#.", "..#.", ".#..", ".#.S"], objective, max_cycles=15)
    trial = try_board(setup, lambda setup: make_agent("walker", setup))
    played = evaluate(setup, ["walker", "optimal"], games=4000, workers=1)
    assert 0.02 < trial.truncated == pytest.approx(played.truncated / 4000, abs=0.03)
    assert trial.chance == pytest.approx(played.agents[0].reward.mean / 2 + 0.5, abs=0.03)
    assert trial.excess > 0


def test_a_callback_stops_the_search_where_as_many_steps_would():
    stopped = harden_board(SMALL, minutes=10, seed=1, callback=lambda best: best.steps < 4)
    assert stopped == harden_board(SMALL, steps=4, seed=1) != harden_board(SMALL, steps=4, seed=2)


def test_a_users_policy_can_be_the_agent():
    def policy(observations, masks):
        return np.broadcast_to(np.arange(masks.shape[1], dtype=float), masks.shape)

    found = harden_board(["N..", "...", "..S"], against=policy, steps=2)
    assert found.against_perfect == exploit(race(found.rows), policy).against_perfect


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"minutes": 1, "steps": 1}, "not both"),
        ({"steps": 0}, "steps must be"),
        ({"minutes": float("nan")}, "minutes is a number"),
        ({"against": "search"}, "action probabilities"),
        ({"objective": "king_of_the_hill"}, "not one"),
        ({"board": "generated"}, "one board"),
        ({"board": ["N1", "1S"]}, "no plain or black square"),
        ({"board": ["N" + "." * 29, *["." * 30] * 28, "." * 29 + "S"]}, "smaller board"),
    ],
)
def test_what_cannot_be_hardened_is_refused(settings, message):
    with pytest.raises(IceGamesError, match=message):
        harden_board(**settings)


def test_the_command_saves_its_board_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("start.txt").write_text("\n".join(SMALL))
    found = json.loads(harden("start.txt", "--steps", 3, "--out", "b.txt", "--json").stdout)
    assert Path("b.txt").read_text().split() == found["rows"] != SMALL
    assert "exists already" in str(harden("--steps", 1, "--out", "b.txt").exception)


def interrupting(env, boards=set()):  # noqa: B006
    """`walker`, until Ctrl-C comes on the sixth board."""
    boards.add(env.setup.fingerprint)
    if len(boards) == 6:
        raise KeyboardInterrupt
    return make_agent("walker", env)


def test_a_search_that_is_interrupted_keeps_its_best_board(tmp_path):
    (start := tmp_path / "start.txt").write_text("\n".join(SMALL))
    done = harden(start, "--against", f"{__name__}:interrupting", "--out", tmp_path / "b.txt")
    assert done.exit_code == 130
    assert "holds the best board so far" in done.stderr
    kept = (tmp_path / "b.txt").read_text().split()
    assert kept != without_walls(kept) == SMALL
