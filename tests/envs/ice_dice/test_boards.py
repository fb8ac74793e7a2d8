from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.files import shipped_names, shipped_path
from icegames.envs.ice_dice.board import Board, load_board, parse_board
from support.saved_forms import ENCODINGS, LAYOUTS, joined, with_empty_cells

CROSSWORD = load_board("crossword")
WALLED = Board(("#######", "#N...1#", "#..#..#", "#W...S#", "#######"))
SMALL = Board(("#.N.", "W..E", ".S.#"))
BOARDS = pytest.mark.parametrize("board", [CROSSWORD, WALLED, SMALL], ids=["13", "7", "4"])


@st.composite
def boards(draw):
    """Any valid board: black squares never join up, since every other column is open."""
    height, width = draw(st.integers(2, 7)), draw(st.integers(2, 7))
    row = st.text("....###NESW19", min_size=width, max_size=width)
    grid = [list(draw(row)) for _ in range(height)]
    grid[height // 2] = ["." if cell == "#" else cell for cell in grid[height // 2]]
    for line in grid:
        line[::2] = ["." if cell == "#" else cell for cell in line[::2]]
    grid[0][0], grid[-1][0], grid[height // 2][1] = "N", "S", "."
    flip = draw(st.sampled_from([1, -1]))
    return Board(tuple("".join(line[::flip]) for line in grid))


def test_a_board_lists_its_squares_in_reading_order():
    assert (SMALL.height, SMALL.width) == (3, 4)
    assert SMALL.gray_squares == [(0, 2), (1, 0), (1, 3), (2, 1)]
    assert WALLED.squares("1") == [(1, 5)]
    assert WALLED.areas == "NSW"


@pytest.mark.parametrize("name", shipped_names("boards"))
def test_shipped_boards_load_by_name_and_by_path(name):
    assert load_board(name) == load_board(shipped_path("boards", name))


@BOARDS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_as_the_clean_file(board, layout):
    assert parse_board(LAYOUTS[layout](board.rows, "")) == board


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_reads_as_the_clean_file(encoding, tmp_path):
    file = tmp_path / "board.txt"
    file.write_bytes(ENCODINGS[encoding](LAYOUTS["title"](CROSSWORD.rows, "")))
    assert load_board(file) == load_board(str(file)) == CROSSWORD


@BOARDS
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", ["", "\n\n", "My board\n", "My board{rest}\n", "My board\n\n"])
def test_empty_cells_are_plain_squares(board, separator, above):
    above = above.format(rest=separator * (board.width - 1))
    assert parse_board(above + joined(with_empty_cells(board.rows), separator) + "\n") == board


@pytest.mark.parametrize("form", ["{}", '"{}"', "{},,", ",{}", "\t{}\t"])
def test_a_sheet_may_hold_a_row_in_each_cell(form):
    assert parse_board("\n".join(map(form.format, CROSSWORD.rows))) == CROSSWORD


def test_an_autocorrected_ellipsis_is_three_plain_squares():
    assert parse_board(CROSSWORD.text().replace("...", "\u2026")) == CROSSWORD


TITLES = [
    "News",
    "Test",
    "crossword",
    "My board",
    "Board 1",
    "Level 1 - 2",
    "Board v1.2",
    "13x13",
    "2026-03-01",
    "Größe: 13, zwei Spieler",
    "The new maze...",
    "Maze\n====",
    "迷路",
    "#comment",
    "# News",
    "# 13 x 13",
    "# a board",
    "# A board\n#\n# by Kim",
    "### My board ###",
    "# Legend: # is black, . is plain, N E S W are gray",
    "# = wall, . = plain",
    "; a comment",
    '"Race, second draft"',
]


@pytest.mark.parametrize("separator", ["", " ", ",", "\t"])
@pytest.mark.parametrize("title", TITLES)
def test_a_title_is_passed_over(title, separator):
    assert parse_board(f"{title}\n{joined(CROSSWORD.rows, separator)}") == CROSSWORD


@pytest.mark.parametrize("title", ["News", "news", "#New", "Sew1"])
def test_a_title_that_could_be_a_row_is_refused(title):
    with pytest.raises(IceGamesError, match=r"line 1, column 1: .* a title or a row.*//"):
        parse_board(f"{title}\n{SMALL.text()}")


MISTYPED_ROWS = [
    "...#.X.N.#...",
    "...#.N.N.#..",
    "...#.N.N.#....",
    "...#.N.N.#... top row",
    "...#.N.N.#...  # the north side of the board",
    "...#.North.#...",
    "ooo#oNoNo#ooo",
    "oooxoNoNoxooo",
    "___#_N_N_#___",
    "   # N N #   ",
    "# ..#.N.N.#..",
    "#...#.N.N.#..x",
    "############# top wall",
    "######x######",
    "xxxxxxxxxxxxx",
    "-------------",
    ",,,#,N,N,#,,,",
    ",,,,,,,,,,,,,",
    "NN",
    "...#",
    "#####",
]


@pytest.mark.parametrize("row", MISTYPED_ROWS)
def test_a_mistyped_outer_row_is_never_dropped(row):
    with pytest.raises(IceGamesError, match="line 1, column"):
        parse_board("\n".join([row, *CROSSWORD.rows[1:]]))
    with pytest.raises(IceGamesError, match="line 13, column"):
        parse_board("\n".join([*CROSSWORD.rows[:-1], row]))


@BOARDS
@pytest.mark.parametrize("separator", ["", " ", ",", "\t"])
@pytest.mark.parametrize("slip", ["x", "O", "0", "-", "é", "xo", "wall", "Wall"])
def test_no_slip_in_the_first_row_passes(board, separator, slip):
    for column in range(board.width):
        table = [list(row) for row in board.rows]
        table[0][column] = slip
        with pytest.raises(IceGamesError, match="line 1, column"):
            parse_board(joined(table, separator))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no grid"),
        ("Only a title\n", "there is no grid"),
        ("Title\n\n  N..\n  .x.\n  ..S", "line 4, column 4: 'x' is not a square"),
        ("N,.,.\n.,##,.\n.,.,S", "line 2, column 3: '##' is not a square"),
        ("N..\n..\n..S", "line 2, column 3: .*ragged: this row has 2 squares, and line 1 has 3"),
        ("N...\n...\n..S", "line 1, column 4: .*ragged"),
        ("N,,#\n,\n#,,S", "line 2, column 2: .*ragged"),
        ("N..\n\n..S", "line 2, column 1: a blank line inside"),
        ("N..\n. .\n..S", "line 2, column 2: ' ' is not a square"),
        ("N   E\nW   S", "line 1, column 2: these spaces could be plain squares"),
        (",,\nN,,S\n#,,#", "line 1, column 1: this empty row could be"),
        ("N,,S\n#,,#\n,,", "line 3, column 1: this empty row could be"),
        (",N,,S\n,#,,#", "line 1, column 1: this empty column could be"),
        ("N,,S,\n#,,#,", "line 1, column 6: this empty column could be"),
        ("A,B,C\nN,.,.\n.,.,S", "line 1, column 1: 'A' is not a square"),
        ("Title\nN.#.\n.S##", r"line 2, column 4: square \[0, 3\] is unreachable"),
        ("N..\n...", "at least two gray squares .* has 1"),
        ("NS" + "." * 63, "line 1, column 65: .*limit is 64"),
        ("NS\n" * 65, "line 65, column 1: .*limit is 64"),
        ("." * 3000, "line 1, column 2001: the line is longer"),
        ("NS\n" * 2001, "longer than the limit, 2,000 lines"),
        ("NS\n" * 50_000, "longer than the limit, 131,072 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(IceGamesError, match=f"^mine.txt.*{message}"):
        parse_board(text, "mine.txt")


def test_a_diagonal_step_joins_squares_and_the_largest_board_loads():
    assert load_board(["N#", "#S"]).rows == ("N#", "#S")
    assert load_board(["NS" * 32] * 64).height == 64


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("crosword", "Did you mean 'crossword'"),
        ("generate", "Did you mean 'generated'"),
        ("missing.txt", "'missing.txt': no such file"),
        ("N.\n.S", "several lines"),
        (["My board", "N.", ".S"], "line 1, column 1: 'M' is not a square"),
        (["N.", "", ".S"], "line 2, column 1: a blank line"),
        (["N.", 12], "row 2 must be a string"),
        ([], "there is no grid"),
        (None, "a shipped name, a file path or a list of rows"),
        (b"N.S", "a shipped name, a file path or a list of rows"),
    ],
)
def test_a_bad_board_option_is_named(spec, message):
    with pytest.raises(IceGamesError, match=message):
        load_board(spec)


@pytest.mark.parametrize("rows", [("n.", ".S"), ("N.", "S"), ("N#S",), ("",), (), "NS"])
def test_an_invalid_board_cannot_be_built_directly(rows):
    with pytest.raises(IceGamesError):
        Board(rows)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=150)
@given(boards())
def test_any_board_survives_every_layout(board):
    assert parse_board(board.text()) == load_board(list(board.rows)) == board
    for name, layout in LAYOUTS.items():
        assert parse_board(layout(board.rows, "")) == board, name


@settings(derandomize=True, deadline=None, max_examples=150)
@given(boards(), st.sampled_from(",;\t"))
def test_empty_cells_are_refused_only_when_a_whole_edge_is_empty(board, separator):
    text = joined(with_empty_cells(board.rows), separator)
    columns = ["".join(column) for column in zip(*board.rows, strict=True)]
    if all(edge.strip(".") for edge in (board.rows[0], board.rows[-1], columns[0], columns[-1])):
        assert parse_board(text) == board
    else:
        with pytest.raises(IceGamesError, match="could be plain squares or a margin"):
            parse_board(text)


@pytest.mark.slow
def test_one_slip_in_an_outer_row_never_loses_the_row():
    outcomes = Counter()

    @settings(derandomize=True, deadline=None, max_examples=400)
    @given(boards(), st.sampled_from(["", " ", ",", "\t"]), st.data())
    def slipped(board, separator, data):
        lines = joined(board.rows, separator).splitlines()
        assert parse_board("\n".join(lines)) == board
        row = data.draw(st.sampled_from([0, -1]))
        start = data.draw(st.integers(0, len(lines[row]) - 1))
        stop = start + data.draw(st.integers(0, 1))
        slip = data.draw(st.sampled_from(["", *"xXo0-_/,;: #.n"]))
        lines[row] = lines[row][:start] + slip + lines[row][stop:]
        try:
            height = parse_board("\n".join(lines)).height
        except IceGamesError:
            outcomes["refused"] += 1
        else:
            assert height == board.height
            outcomes["read"] += 1

    slipped()
    assert min(outcomes["read"], outcomes["refused"]) > 40, outcomes


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (["N..", ".#.", "..S"], 8),
        (["N..", "..S"], 4),
        (["#N.", "...", "..S"], 2),
        (["#N.", "..S"], 1),
    ],
)
def test_symmetries_keep_the_black_squares_and_start_with_the_identity(rows, count):
    images, black = load_board(rows).symmetries(), [symbol == "#" for symbol in "".join(rows)]
    assert len({tuple(image) for image in images}) == len(images) == count
    assert images[0].tolist() == list(range(len(black)))
    assert all([black[cell] for cell in image] == black for image in images)
