"""One open game: who plays it, its history, and the moves that were undone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from icegames.envs import IceGamesError, Setup, Table
from icegames.envs.adapters.records import Record
from icegames.envs.common.validation import Checked, require
from icegames.envs.core.game import Position
from icegames.scripts.web import limits
from icegames.scripts.web.players import PERSON
from icegames.scripts.web.plies import Ply, actions_of, next_ply, plies_of, rolls_of
from icegames.scripts.web.shelf import Notes


class Source(Checked):
    """The saved record file that a game came from, and which of its games that was."""

    key: str
    number: int
    games: int


class GameNotes(Notes):
    seats: list[str] = Field(default_factory=list)
    seconds: float = Field(0.3, gt=0, le=limits.THINKING_SECONDS)
    seed: int = Field(0, ge=0)
    source: Source | None = None
    # If moves were undone, the whole game with them.
    actions: list[int] = Field(default_factory=list)
    rolls: list[int] = Field(default_factory=list)


@dataclass(frozen=True)
class OpenGame:
    """It never changes: a move gives a new one. So a reader needs no lock.

    Attributes:
        names: Who made each seat's moves. In a record, those need not be the `seats`.
        undone: The plies that `redo` brings back, the next one first.
    """

    notes: GameNotes
    history: tuple[Ply, ...]
    names: list[str]
    note: str = ""
    start: Position | None = None
    undone: tuple[Ply, ...] = ()

    @classmethod
    def new(cls, setup: Setup, notes: GameNotes) -> Self:
        return cls(notes, (next_ply(Table(setup), None, _dice(notes.seed, 0)),), notes.seats)

    @classmethod
    def of_record(cls, record: Record, notes: GameNotes) -> Self:
        whole = record
        if _goes_on(notes, record):
            whole = replace(record, actions=notes.actions, rolls=notes.rolls)
            whole.final_table()  # raises unless it replays
        names = list(record.agents or notes.seats)
        game = cls(notes, plies_of(whole), names, record.note, record.start)
        return game._at(len(record.actions))

    @property
    def table(self) -> Table:
        return self.history[-1].table

    @property
    def setup(self) -> Setup:
        return self.table.setup

    def record(self) -> Record:
        actions, rolls = actions_of(self.history), rolls_of(self.history)
        return Record(self.setup, actions, rolls, self.start, self.names, self.note)

    def table_at(self, at: int) -> Table:
        last = len(self.history) - 1
        require(0 <= at <= last, f"This game has moves 0 to {last}, not {at}.")
        return self.history[at].table

    def is_persons_turn(self, table: Table) -> bool:
        return not table.is_over and self.notes.seats[table.player] == PERSON

    def check_turn(self, by_person: bool) -> None:
        table = self.table
        require(not table.is_over, "The game is over.")
        require(self.is_persons_turn(table) == by_person, f"It is player_{table.player}'s turn.")

    def play(self, action: int, by_person: bool = True) -> Self:
        self.check_turn(by_person)
        if self.undone and self.undone[0].action == action:
            return self._at(len(self.history))
        require(len(self.history) <= limits.MOVES, f"The limit is {limits.MOVES:,} moves.")
        ply = next_ply(self.table, action, _dice(self.notes.seed, len(self.history)))
        return replace(self._under_own_names(), history=(*self.history, ply), undone=())

    def undo(self) -> Self:
        """Go back to a person's last turn or, where only agents play, one move."""
        if (at := self.undo_point()) is None:
            raise IceGamesError("There is nothing to undo.")
        return self._at(at)

    def undo_point(self) -> int | None:
        return self._first_stop(reversed(range(len(self.history) - 1)))

    def redo(self) -> Self:
        require(self.undone, "There is nothing to redo.")
        later = range(len(self.history), len(self.history) + len(self.undone))
        return self._at(self._first_stop(later) or later[-1])

    def branch(self, at: int, notes: GameNotes) -> Self:
        """Another game, which goes on from move `at` with the seats in `notes`."""
        require(not self.table_at(at).is_over, "The game is over here. Step back first.")
        return replace(self._at(at), notes=notes, undone=())._under_own_names()

    def with_notes(self, **changes: Any) -> Self:
        return replace(self, notes=self.notes.model_copy(update=changes))

    def _at(self, at: int) -> Self:
        plies = self.history + self.undone
        return replace(self, history=plies[: at + 1], undone=plies[at + 1 :])

    def _first_stop(self, moves: Iterable[int]) -> int | None:
        plies, watching = self.history + self.undone, PERSON not in self.notes.seats
        return next((i for i in moves if watching or self.is_persons_turn(plies[i].table)), None)

    def _under_own_names(self) -> Self:
        """Nobody is credited with moves that they did not make."""
        if self.names == self.notes.seats:
            return self
        note = f"Played on from a game of {' against '.join(self.names)}."
        return replace(self, names=self.notes.seats, note=note)


def _dice(seed: int, move: int) -> Callable[[int], int]:
    """They follow from the seed and the move's number, so an undo is no way to roll again."""
    dice = np.random.default_rng([seed, move])
    return lambda chances: int(dice.integers(chances))


def _goes_on(notes: GameNotes, record: Record) -> bool:
    """Whether the notes hold this game and more. A crash may have left them one move apart."""
    moves, rolls = len(record.actions), len(record.rolls)
    is_same = (notes.actions[:moves], notes.rolls[:rolls]) == (record.actions, record.rolls)
    return is_same and len(notes.actions) > moves
