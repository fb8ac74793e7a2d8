"""The options of Ice Dice, and the checks that involve more than one of them."""

import functools
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from icegames.envs.common.errors import brief
from icegames.envs.common.files import shipped_names
from icegames.envs.common.validation import is_pair, one_of, require
from icegames.envs.core.game import MAX_CYCLES, GameOptions, Position
from icegames.envs.ice_dice.board import AREAS, MAX_SIDE, Board, load_board
from icegames.envs.ice_dice.generate import SEED_COUNT, SEED_RANGES, blank_board
from icegames.envs.ice_dice.state import MAX_PLAYERS, MAX_STOPS

GENERATED = "generated"
OBJECTIVES = ("sprint", "there_and_back", "around_the_world", "king_of_the_hill")
AREA_NAMES = dict(zip(AREAS, ("north", "east", "south", "west"), strict=True))
_QUARTER_TURNS = {"left": 1, "opposite": 2, "right": 3}
_STOPS = (*_QUARTER_TURNS, "home", *"123456789")


class Options(GameOptions):
    incidental: ClassVar[tuple[str, ...]] = ("board_seeds",)
    file_options: ClassVar[tuple[str, ...]] = ("board",)

    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="how many play")
    board: str | list[str] = Field(
        "crossword", description="a shipped name, 'generated', a file or a list of rows"
    )
    objective: str | list[str] = Field(
        "sprint", description=f"{', '.join(OBJECTIVES)}, or a list of stops"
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
            "objective": OBJECTIVES,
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
        if type(objective) is int or (isinstance(objective, str) and objective in _STOPS):
            objective = [objective]
        if not isinstance(objective, list):
            return one_of("objective", objective, OBJECTIVES)
        require(1 <= len(objective) <= MAX_STOPS, f"An objective has 1 to {MAX_STOPS} stops.")
        stops = [str(stop) if type(stop) is int else stop for stop in objective]
        return [one_of("stop", stop, _STOPS) for stop in stops]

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
        require(
            not self.is_hill or plain >= self.players + 2,
            f"King of the Hill with {self.players} players needs {self.players + 2} squares that "
            f"are neither black nor gray, and this board has {plain}.",
        )
        for area in board.areas:
            for stop in set(self.route(area)) - {"home"}:
                name = f"{AREA_NAMES[stop]} area" if stop in AREAS else f"checkpoint {stop}"
                require(
                    board.squares(stop),
                    f"The objective sends a player from the {AREA_NAMES[area]} to the {name}, "
                    f"which this board lacks. Add a square {stop!r} or change the objective.",
                )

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

    @property
    def is_hill(self) -> bool:
        return self.objective == "king_of_the_hill"

    @property
    def goal(self) -> int:
        """The progress that wins."""
        return self.hill_points if self.is_hill else len(self.route(self.layout.areas[0]))

    @property
    def seed_range(self) -> range:
        seeds = self.board_seeds
        return SEED_RANGES[seeds] if isinstance(seeds, str) else range(*seeds)

    def route(self, area: str) -> list[str]:
        """The stops of a player whose home is in `area`: board symbols, and "home"."""
        clockwise = (AREAS * 2)[AREAS.index(area) :][:4]
        stops = self.objective
        if isinstance(stops, str):
            stops = {
                "sprint": ["opposite"],
                "there_and_back": ["opposite", "home"],
                "around_the_world": [*(a for a in clockwise[1:] if a in self.layout.areas), "home"],
                "king_of_the_hill": [],
            }[stops]
        return [clockwise[_QUARTER_TURNS[s]] if s in _QUARTER_TURNS else s for s in stops]
