"""Checking and generating boards."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import ndimage

from icegames.agents import check_board, generate_board, make_agent
from icegames.agents.ice_dice.solver.hardening import try_board
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.envs.common.files import shipped_names
from support.cli import icegames

LOPSIDED = ["N....N", ".####.", ".#....", ".#.##.", "S#...S"]
HARD = {"lagoon": "sprint", "switchback": "sprint", "pinwheel": "sprint", "fjord": "there_and_back"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "objective"), HARD.items())
def test_each_hard_board_is_fair_ends_in_time_and_holds_greedy_to_35_percent(name, objective):
    setup = make_setup("ice_dice", board=name, objective=objective)
    trial = try_board(setup, lambda setup: make_agent("greedy", setup))
    assert trial.excess == 0
    assert trial.chance < 0.35


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(shipped_names("boards")) - set(HARD)))
def test_each_other_shipped_board_is_fair_and_has_no_traps(name):
    found = check_board(name)
    assert (found.fair, found.traps, found.endless) == (True, [], False)
    assert 0 < found.skill["random"] < found.skill["walker"] < 0.5 < found.first_mover


def test_alone_on_the_default_board_the_best_player_needs_15_34_turns():
    assert {round(start.turns, 2) for start in check_board("crossword", quick=True).starts} == {
        15.34
    }


def test_a_square_that_only_a_diagonal_leaves_is_a_trap():
    assert check_board([".#N.", "#...", "..S."]).traps == [(0, 0)]


def test_a_board_too_large_to_solve_still_gets_its_one_player_figures():
    found = check_board(generate_board(0, size=40))
    assert found.fair
    assert found.starts[0].turns > 10
    assert found.first_mover is None
    assert "no two-player figures" in found.notes[0]


@pytest.mark.parametrize(("size", "density"), [(9, 0.1), (10, 0.4), (13, 0.2), (20, 0.3)])
def test_generated_boards_are_fair_and_differ(size, density):
    boards = [generate_board(seed, size, density) for seed in range(6)]
    assert len(set(boards)) > 3
    for board in boards:
        found = check_board(board, quick=True)
        assert (found.fair, found.traps, len(found.rows)) == (True, [], size)


@pytest.mark.parametrize(
    ("size", "density"), [(9, 0.4), (10, 0.2), (11, 0.1), (13, 0.2), (24, 0.3)]
)
def test_mazes_are_fair_connected_and_have_narrow_passages_and_loops(size, density):
    boards = [generate_board(seed, size, density, style="maze") for seed in range(6)]
    assert len(set(boards)) > 3
    assert boards[0] == generate_board(0, size, density, style="maze")
    assert check_board(boards[0], quick=True).fair
    for board in boards:
        free = np.array([list(row) for row in board.rows]) != "#"
        assert (free.shape, board.areas, ndimage.label(free)[1]) == ((size, size), "NESW", 1)
        assert (free == np.rot90(free)).all()
        assert (ndimage.binary_fill_holes(free) != free).any()  # a loop goes round some wall
        assert size % 2 == 0 or not ndimage.binary_erosion(free, np.ones((2, 2))).any()


def test_a_denser_maze_has_more_walls():
    loose, dense = (generate_board(0, 15, density, style="maze") for density in (0.1, 0.4))
    assert set(loose.squares("#")) < set(dense.squares("#"))


def test_training_and_test_boards_never_meet_and_a_board_is_part_of_its_position():
    seen = {}
    for seeds in ("train", "test"):
        batch = ice_dice_v0.batch(500, seed=0, board="generated", board_size=9, board_seeds=seeds)
        batch.reset()
        seen[seeds] = {tuple(batch.positions().table(i).position()["board"]) for i in range(500)}
    assert min(map(len, seen.values())) > 20
    assert not seen["train"] & seen["test"]


@pytest.mark.parametrize("style", ["scattered", "maze"])
@pytest.mark.parametrize(
    "settings", [{"seed": -1}, {"size": 8}, {"wall_density": 0.9}, {"style": "cave"}]
)
def test_bad_settings_for_a_board_are_refused(settings, style):
    with pytest.raises(IceGamesError):
        generate_board(**{"seed": 0, "style": style} | settings)


@pytest.mark.slow
def test_an_unfair_board_is_a_finding_and_an_invalid_one_an_error(tmp_path):
    (tmp_path / "b.txt").write_text("\n".join(LOPSIDED))
    words = ["board", "check", "b.txt"]
    found = json.loads(icegames(*words, "--json", "--heat-map", "h.svg", cwd=tmp_path).stdout)
    assert (found["rows"], found["fair"]) == (LOPSIDED, False)
    assert ElementTree.parse(tmp_path / "h.svg").getroot().tag.endswith("svg")
    assert "Unfair: the start" in icegames(*words, cwd=tmp_path).stdout
    (tmp_path / "b.txt").write_text("N..\n.x.\n..S")
    assert "line 2, column 2" in icegames(*words, cwd=tmp_path, code=2).stderr


@pytest.mark.slow
def test_a_generated_file_is_the_board_of_its_seed_and_overwrites_nothing(tmp_path):
    words = ["board", "generate", "--seed", 7, "--out", "b.txt"]
    icegames(*words, cwd=tmp_path)
    icegames(*words, "--size", 9, cwd=tmp_path, code=2)
    env = ice_dice_v0.env(board="generated", board_seeds=[7, 8])
    env.reset()
    assert (tmp_path / "b.txt").read_text().split() == env.position()["board"]
