"""The options of Ice Dice, and the checks that involve more than one of them."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import is_pair, one_of, require
from icegames.envs.core.game import MAX_CYCLES, GameOptions, Position
from icegames.envs.ice_dice import objectives
from icegames.envs.ice_dice.board import MAX_SIDE, Board, board_names, load_board, members
from icegames.envs.ice_dice.generate import (
    DENSITIES,
    MIN_SIDE,
    SEED_COUNT,
    SEED_RANGES,
    blank_board,
)
from icegames.envs.ice_dice.objectives.base import Objective
from icegames.envs.ice_dice.state import MAX_BOARDS, MAX_PLAYERS

GENERATED = "generated"


class Options(GameOptions):
    incidental: ClassVar[tuple[str, ...]] = ("board_seeds",)
    file_options: ClassVar[tuple[str, ...]] = ("board",)
    file_list_options: ClassVar[tuple[str, ...]] = ("boards",)
    replaces: ClassVar[Mapping[str, str]] = {"board": "boards", "boards": "board"}

    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="how many play")
    board: str | list[str] | None = Field(
        "crossword", description="a shipped name, 'generated', a file or a list of rows"
    )
    boards: list[str | list[str]] | None = Field(
        None,
        description="in place of board, a list to draw each game's from: pond,rink or hard_train",
    )
    objective: str | list[str] = Field(
        "sprint", description=f"{', '.join(objectives.NAMES)}, or a list of stops"
    )
    starts: str | list[list[int]] = Field(
        "choose", description="choose, random, or a gray [row, column] for each player"
    )
    full_roll: bool = Field(True, description="a player must move the whole roll if they can")
    hill_turns: int = Field(6, ge=1, le=MAX_CYCLES, description="turns until the hill moves")
    hill_points: int = Field(3, ge=1, le=10_000, description="points that win King of the Hill")
    max_cycles: int = Field(200, ge=1, le=MAX_CYCLES, description="turns each before truncation")
    board_size: int | list[int] = Field(
        13, description="the side of generated boards, or [smallest, largest]"
    )
    wall_density: float | list[float] = Field(
        0.2, description="how likely a generated square is black, or [lowest, highest]"
    )
    board_seeds: str | list[int] = Field(
        "train", description="seeds of generated boards: train, test or [first, stop]"
    )

    @classmethod
    def choices(cls) -> dict[str, tuple[str, ...]]:
        return {
            "board": (*board_names(), GENERATED),
            "boards": tuple(board_names()),
            "objective": objectives.NAMES,
            "starts": ("choose", "random"),
            "board_seeds": tuple(SEED_RANGES),
        }

    @model_validator(mode="before")
    @classmethod
    def _check_one_source(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("boards") is None:
            require(given.get("board", "") is not None, "Give a board, or boards to draw it from.")
            return given
        require(given.get("board") is None, "Give either board or boards, not both.")
        return given | {"board": None}

    @field_validator("board", mode="before")
    @classmethod
    def _read_board(cls, board: Any) -> Any:
        if board is None or (isinstance(board, str) and board in cls.choices()["board"]):
            return board
        return list(load_board(board).rows)

    @field_validator("boards", mode="before")
    @classmethod
    def _read_boards(cls, boards: Any) -> Any:
        if boards is None:
            return None
        if isinstance(boards, str):  # as typed in a flag
            is_one = os.path.exists(boards)  # noqa: PTH110 (Path raises on long text)
            names = [name.strip() for name in boards.split(",")]
            boards = [boards] if is_one else [name for name in names if name]
        require(isinstance(boards, list), f"boards is a list of boards; got {brief(boards)}.")
        boards = [member for board in boards for member in members(board)]
        count, read = len(boards), []
        require(1 <= count <= MAX_BOARDS, f"boards lists 1 to {MAX_BOARDS} boards, not {count}.")
        require(
            GENERATED not in boards,
            "boards cannot list 'generated'. Use board='generated', or list files saved with "
            "`icegames board generate`.",
        )
        for index, board in enumerate(boards):
            with _naming(index):
                require(board is not None, "It is None.")
                read.append(cls._read_board(board))
        return read

    @field_validator("board_size", mode="before")
    @classmethod
    def _check_size(cls, size: Any) -> Any:
        return _number_or_range("board_size", size, (int,), MIN_SIDE, MAX_SIDE)

    @field_validator("wall_density", mode="before")
    @classmethod
    def _check_density(cls, density: Any) -> Any:
        return _number_or_range("wall_density", density, (int, float), *DENSITIES)

    @field_validator("objective", mode="before")
    @classmethod
    def _check_objective(cls, objective: Any) -> Any:
        return objectives.checked_objective(objective)

    @field_validator("starts", mode="before")
    @classmethod
    def _check_starts(cls, starts: Any) -> Any:
        if not isinstance(starts, list):
            return one_of("way to start", starts, cls.choices()["starts"])
        require(all(map(is_pair, starts)), f"Each start is a [row, column]; got {brief(starts)}.")
        return starts

    @field_validator("board_seeds", mode="before")
    @classmethod
    def _check_seeds(cls, seeds: Any) -> Any:
        if not isinstance(seeds, list):
            return one_of("board_seeds", seeds, tuple(SEED_RANGES))
        require(
            is_pair(seeds) and 0 <= seeds[0] < seeds[1] <= SEED_COUNT,
            f"board_seeds is [first, stop] with 0 <= first < stop <= {SEED_COUNT}; "
            f"got {brief(seeds)}.",
        )
        return seeds

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        starts = self.starts if isinstance(self.starts, list) else []
        if isinstance(self.starts, list):
            count = len(starts)
            require(
                count == self.players, f"Give {self.players} starts, one a player, not {count}."
            )
            require(
                not self.is_generated or len(self.sides) == 1,
                "Given starts need one board_size, since the gray squares move with it.",
            )
        for index, board in enumerate(self.layouts):
            with _naming(index) if self.boards else contextlib.nullcontext():
                self.check_board(board)
                goal = self.aim_on(board).goal
                require(
                    goal == self.goal,
                    f"The objective has {goal} stops here and {self.goal} on boards[0]. "
                    "List boards with as many starting areas, or change the objective.",
                )
                for i, start in enumerate(starts):
                    gray = tuple(start) in board.gray_squares
                    require(gray, f"The start {brief(start)} is not a gray square of this board.")
                    require(start not in starts[:i], f"Two players cannot both start on {start}.")
        return self

    def check_board(self, board: Board) -> None:
        """Raise unless these players can play this objective on `board`."""
        grays, plain = len(board.gray_squares), len(board.squares(".123456789"))
        require(
            self.players <= grays,
            f"{self.players} players need as many gray squares, and this board has {grays}.",
        )
        require(
            self.players < grays + plain,
            f"{self.players} players would fill this board. It needs one more non-black square.",
        )
        self.aim_on(board).check_board(board, self.players)

    @functools.cached_property
    def layouts(self) -> tuple[Board, ...]:
        """The boards, padded to one size. For generated boards, a blank one of each size."""
        if self.is_generated:
            return tuple(blank_board(side, self.sides[-1]) for side in self.sides)
        boards = [load_board(board) for board in self.boards or [self.board or ""]]
        size = max(board.height for board in boards), max(board.width for board in boards)
        return tuple(board.padded(*size) for board in boards)

    @property
    def layout(self) -> Board:
        """The board, unless `draws_board`."""
        return self.layouts[0]

    def board_in(self, position: Position) -> Board:
        return Board(tuple(position["board"])) if self.draws_board else self.layout

    @property
    def reward_range(self) -> tuple[float, float]:
        return -1 / (self.players - 1), 1.0

    @property
    def most_moves(self) -> int:
        return self.players * (self.max_cycles + (self.starts == "choose"))

    @property
    def most_rolls(self) -> int:
        before_play = 2 + self.players  # the board, the starts and the roll-off
        return before_play + self.players * self.max_cycles * (1 + self.aim.has_hill)

    @property
    def most_chances(self) -> int:
        draws_squares = self.aim.has_hill or self.starts == "random"
        return max(6, self.players, self.rows * self.columns * draws_squares)

    @property
    def is_zero_sum(self) -> bool:
        return True

    @property
    def is_generated(self) -> bool:
        return self.board == GENERATED

    @property
    def draws_board(self) -> bool:
        """Whether each game begins by drawing its board."""
        return self.is_generated or self.boards is not None

    @functools.cached_property
    def aim(self) -> Objective:
        """What the `objective` option means. For its squares on a drawn board, use `aim_on`."""
        return self.aim_on(self.layout)

    def aim_on(self, board: Board) -> Objective:
        return objectives.make_objective(self, board)

    @functools.cached_property
    def most_grays(self) -> int:
        return max(len(board.gray_squares) for board in self.layouts)

    @property
    def goal(self) -> int:
        return self.aim.goal

    @property
    def rows(self) -> int:
        return self.layout.height

    @property
    def columns(self) -> int:
        return self.layout.width

    @property
    def seed_range(self) -> range:
        seeds = self.board_seeds
        return SEED_RANGES[seeds] if isinstance(seeds, str) else range(*seeds)

    @property
    def sides(self) -> range:
        size = self.board_size
        return range(size, size + 1) if isinstance(size, int) else range(size[0], size[1] + 1)

    @property
    def density_range(self) -> list[float]:
        density = self.wall_density
        return density if isinstance(density, list) else [density, density]


def _number_or_range(
    name: str, value: Any, kinds: tuple[type, ...], least: float, most: float
) -> Any:
    ends = value if isinstance(value, list) else [value, value]
    is_pair_of_numbers = len(ends) == 2 and all(type(end) in kinds for end in ends)
    require(
        is_pair_of_numbers and least <= ends[0] <= ends[1] <= most,
        f"{name} is a {'number' if float in kinds else 'whole number'} from {least} to {most}, "
        f"or two as [lowest, highest]; got {brief(value)}.",
    )
    return ends[0] if ends[0] == ends[1] else ends


@contextlib.contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except IceGamesError as error:
        raise IceGamesError(f"boards[{index}]: {error}") from None
