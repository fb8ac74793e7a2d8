"""What each kind of objective tells the Python side of the game."""

from abc import ABC, abstractmethod
from typing import ClassVar

from icegames.envs.core.game import Position
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.state import PackedBoard, Rules


class Objective(ABC):
    has_hill: ClassVar[bool] = False  # whether positions hold one
    feat: ClassVar[str]  # what a player does to make progress, for the log

    title: str
    goal: int  # the progress that wins

    @abstractmethod
    def pack(self, rules: Rules) -> None:
        """Write `objective`, `legs` and whatever else this kind's kernels read."""

    @abstractmethod
    def pack_board(self, record: PackedBoard) -> None:
        """Write what its kernels read that depends on the board."""

    @abstractmethod
    def check_board(self, board: Board, players: int) -> None:
        """Raise unless this can be played on `board`."""

    @abstractmethod
    def anchors(self) -> dict[tuple[int, int], list[list[tuple[int, int]]]]:
        """Each square that `anchor_of` can give, with the squares of each leg's stop."""

    @abstractmethod
    def next_stop(self, position: Position, seat: int) -> tuple[str, list[tuple[int, int]]]:
        """The name of a player's next stop, and the squares to flag as theirs."""

    def turns_until_draw(self, turn: int) -> int:
        """Turns until the stop is drawn again; 0 if it never is."""
        return 0
