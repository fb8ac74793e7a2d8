"""The names of shipped boards and sets, and users' files that share them."""

import hashlib
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from icegames.envs import IceGamesError, make_setup
from icegames.envs.core.registry import setup_without_files

HARD = ["lagoon", "switchback", "pinwheel", "fjord"]
OWN = ["N..", "..S"]


def boards_of(boards):
    return [list(board.rows) for board in make_setup("ice_dice", boards=boards).options.layouts]


def test_the_hard_boards_never_change():
    text = str([boards_of(name) for name in [*HARD, "hard_train", "hard_test"]])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "2b079899cb5336fc"


def test_a_set_is_its_boards_in_order_and_is_stored_as_their_rows():
    train, test = boards_of("hard_train"), boards_of("hard_test")
    assert (len(train), len(test)) == (20, 10)
    assert boards_of("hard_test, hard_train/02") == [*test, train[1]]
    assert make_setup("ice_dice", board="hard_test/10").option_values()["board"] == test[9]
    assert make_setup("ice_dice", boards=["hard_test"]).option_values()["boards"] == test


def test_no_hard_board_is_a_turn_mirror_image_or_near_copy_of_another():
    boards = boards_of(["hard_train", "hard_test", *HARD])  # the smaller ones are padded
    walls = [np.array([list(row) for row in rows]) == "#" for rows in boards]
    squares = [wall[1:-1] for wall in walls[:-1]]  # fjord has two more rows, and another shape
    for one, two in combinations(squares, 2):
        images = [np.rot90(grid, turns) for grid in (two, two.T) for turns in range(4)]
        assert min((one != image).sum() for image in images) >= 18


@pytest.mark.parametrize(
    ("name", "message"), [("hard_test", "is a set"), ("hard_test/11", "Choose from: 01")]
)
def test_what_is_not_one_board_of_a_set_is_refused(name, message):
    with pytest.raises(IceGamesError, match=message):
        make_setup("ice_dice", board=name)


@pytest.mark.parametrize("name", ["lagoon", "hard_test", "hard_test/01"])
def test_a_file_that_an_earlier_release_read_is_still_read(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(OWN))
    assert make_setup("ice_dice", board=name).option_values()["board"] == OWN
    assert boards_of([name]) == [OWN]
    with pytest.raises(IceGamesError, match="never a file"):
        setup_without_files("ice_dice", {"board": name})


def test_a_folder_does_not_hide_a_board(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lagoon").mkdir()
    assert make_setup("ice_dice", board="lagoon").option_values()["board"] == "lagoon"
