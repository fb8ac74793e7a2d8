"""An Ice Dice board: its squares, and what makes it playable."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.common.cells import TEXT_LIMIT, Cell, lines_of, listed_lines
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import (
    StrPath,
    describe,
    locate,
    read_text,
    shipped_names,
    shipped_path,
)
from icegames.envs.ice_dice.board_text import SYMBOLS, check_rectangle, read_grid, split_rows

MAX_SIDE = 64
AREAS = "NESW"
BOARD_SETS = ("hard_train", "hard_test")

# Only these names win over a user's file. Any later name meant that file in an earlier release.
_FIRST_NAMES = ("crossword", "hourglass", "maze", "pond", "rink", "slalom")


@dataclass(frozen=True)
class Board:
    """Rows of `#` (black), `.` (plain), `NESW` (gray) and `1`-`9` (checkpoints). Always valid."""

    rows: tuple[str, ...]

    def __post_init__(self) -> None:
        lines = listed_lines(self.rows, "board", "row")
        object.__setattr__(self, "rows", tuple(self.rows))
        _check([line.find_all(r"(?s).") or [line] for line in lines], "board")

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def gray_squares(self) -> list[tuple[int, int]]:
        """The starting squares, in reading order."""
        return self.squares(AREAS)

    @property
    def areas(self) -> str:
        """The starting areas that this board has, clockwise from north."""
        return "".join(area for area in AREAS if any(area in row for row in self.rows))

    def squares(self, symbols: str) -> list[tuple[int, int]]:
        """The (row, column) of each square that shows one of `symbols`, in reading order."""
        return [
            (row, column)
            for row, line in enumerate(self.rows)
            for column, symbol in enumerate(line)
            if symbol in symbols
        ]

    def symmetries(self) -> list[Array]:
        """Each turn or flip that keeps the black squares, as flat cells: int `[height * width]`.

        The identity is first. Cached solutions and move codes depend on the order.
        """
        black = np.array([[symbol == "#" for symbol in row] for row in self.rows])
        cells = np.arange(black.size).reshape(black.shape)
        images = [np.rot90(grid, turns) for grid in (cells, cells.T) for turns in range(4)]
        return [image.ravel() for image in images if np.array_equal(black.ravel()[image], black)]

    def padded(self, height: int, width: int) -> "Board":
        """The board in the middle of black squares. An odd row goes below, a column right."""
        if (height, width) == (self.height, self.width):
            return self
        top, left = (height - self.height) // 2, (width - self.width) // 2
        rows = [""] * top + list(self.rows) + [""] * (height - self.height - top)
        return Board(tuple(("#" * left + row).ljust(width, "#") for row in rows))

    def text(self) -> str:
        """The board as a clean file."""
        return "".join(f"{row}\n" for row in self.rows)


def parse_board(text: str, source: str = "board") -> Board:
    """Read a board as typed or as saved from a spreadsheet. `source` names it in messages."""
    return _board(read_grid(lines_of(text, source), source), source)


def load_board(spec: StrPath | Sequence[str] | Board) -> Board:
    """The board meant by a shipped name, a file path or a list of rows."""
    if isinstance(spec, Board):
        return spec
    if isinstance(spec, str | os.PathLike):
        path = _file_of(spec)
        return parse_board(read_text(path, "board", TEXT_LIMIT), describe("board", path))
    # Every item of a list is a row, so none is taken for a title.
    return _board(split_rows(listed_lines(spec, "board", "row"), "board"), "board")


def board_names() -> list[str]:
    """The names that mean a shipped board in the current folder."""
    return [name for name in shipped_names("boards") if not _is_users_file(name)]


def members(spec: object) -> list[object]:
    """The names of a shipped set's boards. Anything else stands for itself."""
    if isinstance(spec, str) and spec in BOARD_SETS and not _is_users_file(spec):
        return [f"{spec}/{number}" for number in shipped_names(f"boards/{spec}")]
    return [spec]


def _is_users_file(name: str) -> bool:
    return name not in _FIRST_NAMES and os.path.isfile(name)  # noqa: PTH113 (Path may raise)


def _file_of(spec: StrPath) -> Path:
    if not isinstance(spec, str) or _is_users_file(spec):
        return Path(spec)
    if spec in BOARD_SETS:
        raise IceGamesError(
            f"{spec!r} is a set of boards. Give it as `boards`, or name one, such as '{spec}/01'."
        )
    folder, _, number = spec.partition("/")
    if folder in BOARD_SETS and number.isdigit():
        return shipped_path(f"boards/{folder}", number)
    return locate(spec, "boards", "board", also_known=["generated"])


def _board(grid: list[list[Cell]], source: str) -> Board:
    # Checked here too, while each square still knows its place in the file.
    _check(grid, source)
    return Board(tuple("".join(cell.text for cell in row) for row in grid))


def _check(grid: list[list[Cell]], source: str) -> None:
    if not grid:
        raise IceGamesError(f"{source}: there is no grid. Draw rows of . # N E S W and 1-9.")
    if len(grid) > MAX_SIDE:
        cause = f"the board has {len(grid)} rows, and the limit is {MAX_SIDE}."
        raise grid[MAX_SIDE][0].error(source, cause)
    for row in grid:
        for cell in row:
            if cell.text not in SYMBOLS:
                raise cell.error(source, f"{brief(cell.text)} is not one of . # N E S W 1-9.")
        if len(row) > MAX_SIDE:
            cause = f"this row has {len(row)} squares, and the limit is {MAX_SIDE}."
            raise row[MAX_SIDE].error(source, cause)
    check_rectangle(grid, source)
    gray = sum(cell.text in AREAS for row in grid for cell in row)
    if gray < 2:
        raise IceGamesError(
            f"{source}: a board needs at least two gray squares (N, E, S or W), and has {gray}."
        )
    regions = _regions(grid)
    if len(regions) > 1:
        main = max(regions, key=len)
        top, left = min(min(region) for region in regions if region is not main)
        raise grid[top][left].error(
            source,
            f"square [{top}, {left}] is unreachable: black squares wall it off from the rest. "
            "Open a way to it, or make it black.",
        )


def _regions(grid: list[list[Cell]]) -> list[list[tuple[int, int]]]:
    """The groups of non-black squares that straight or diagonal steps join."""
    unseen = {(r, c) for r, row in enumerate(grid) for c, at in enumerate(row) if at.text != "#"}
    regions = []
    for start in sorted(unseen):
        if start not in unseen:
            continue
        unseen.remove(start)
        region = [start]
        for row, column in region:
            beside = unseen.intersection(
                product(range(row - 1, row + 2), range(column - 1, column + 2))
            )
            unseen -= beside
            region.extend(beside)
        regions.append(region)
    return regions
