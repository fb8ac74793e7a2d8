"""The options of Ice Dice, and the checks that involve more than one of them."""

import functools
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from icegames.envs.common.errors import brief
from icegames.envs.common.files import shipped_names
from icegames.envs.common.validation import is_pair, one_of, require
from icegames.envs.core.game import MAX_CYCLES, GameOptions, Position
from icegames.envs.ice_dice import objectives
from icegames.envs.ice_dice.board import MAX_SIDE, Board, load_board
from icegames.envs.ice_dice.generate import SEED_COUNT, SEED_RANGES, blank_board
from icegames.envs.ice_dice.objectives.base import Objective
from icegames.envs.ice_dice.state import MAX_PLAYERS

GENERATED = "generated"


class Options(GameOptions):
    incidental: ClassVar[tuple[str, ...]] = ("board_seeds",)
    file_options: ClassVar[tuple[str, ...]] = ("board",)

    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="how many play")
    board: str | list[str] = Field(
        "crossword", description="a shipped name, 'generated', a file or a list of rows"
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
    board_size: int = Field(13, ge=9, le=MAX_SIDE, description="the side of generated boards")
    wall_density: float = Field(
        0.2, ge=0.1, le=0.4, description="how likely a generated square is black"
    )
    board_seeds: str | list[int] = Field(
        "train", description="seeds of generated boards: train, test or [first, stop]"
    )

    @classmethod
    def choices(cls) -> dict[str, tuple[str, ...]]:
        return {
            "board": (*shipped_names("boards"), GENERATED),
            "objective": objectives.NAMES,
            "starts": ("choose", "random"),
            "board_seeds": tuple(SEED_RANGES),
        }

    @field_validator("board", mode="before")
    @classmethod
    def _read_board(cls, board: Any) -> Any:
        if isinstance(board, str) and board in cls.choices()["board"]:
            return board
        return list(load_board(board).rows)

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
        self.check_board(self.layout)
        if isinstance(self.starts, list):
            count = len(self.starts)
            require(
                count == self.players, f"Give {self.players} starts, one a player, not {count}."
            )
            for i, start in enumerate(self.starts):
                gray = tuple(start) in self.layout.gray_squares
                require(gray, f"The start {brief(start)} is not a gray square of this board.")
                require(start not in self.starts[:i], f"Two players cannot both start on {start}.")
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
        self.aim.check_board(board, self.players)

    @functools.cached_property
    def layout(self) -> Board:
        """The board. For generated boards, what they all share: the size and the gray squares."""
        return blank_board(self.board_size) if self.is_generated else load_board(self.board)

    def board_in(self, position: Position) -> Board:
        return Board(tuple(position["board"])) if self.is_generated else self.layout

    @property
    def reward_range(self) -> tuple[float, float]:
        return -1 / (self.players - 1), 1.0

    @property
    def most_moves(self) -> int:
        return self.players * (self.max_cycles + (self.starts == "choose"))

    @property
    def is_generated(self) -> bool:
        return self.board == GENERATED

    @functools.cached_property
    def aim(self) -> Objective:
        """What the `objective` option means on this board."""
        return objectives.make_objective(self, self.layout)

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
