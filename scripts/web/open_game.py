"""One open game: who plays it, and its history."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icegames.agents.players.protocol import BatchAgent
from icegames.envs import IceGamesError, Setup, Table
from icegames.envs.adapters.records import Record, replay
from icegames.envs.common.validation import require
from icegames.envs.core.game import Position
from icegames.scripts.web import limits
from icegames.scripts.web.commentary import commentary_for
from icegames.scripts.web.players import PERSON


class StaleError(IceGamesError):
    """The request was made for an earlier version of the game."""


class Ply(NamedTuple):
    """An action (None at the start), the rolls after it, and the table that they leave."""

    table: Table
    action: int | None
    rolls: list[int]
    log: list[str]


class OpenGame:
    """`history` is replaced and never changed, so a reader needs no lock."""

    def __init__(
        self,
        setup: Setup,
        seats: Sequence[str],
        seconds: float,
        seed: int,
        record: Record | None = None,
    ) -> None:
        self.setup, self.seats, self.seconds, self.seed = setup, list(seats), seconds, seed
        self.names = list(record.agents if record and record.agents else seats)
        self.note = record.note if record else ""
        self.start: Position | None = record.start if record else None
        self.version, self.touched = 0, time.monotonic()
        self._lock, self._thinking = threading.Lock(), threading.Lock()
        self._agents: dict[str, BatchAgent] = {}
        self.history: list[Ply] = []
        table, rolls = Table(setup), iter(record.rolls if record else ())
        if self.start is not None:
            table.load(self.start)
        self._add(table, None, rolls)
        for action in record.actions if record else ():
            self._add(self.history[-1].table, action, rolls)

    def record(self, until: int | None = None) -> Record:
        history = self.history[: None if until is None else until + 1]
        actions = [ply.action for ply in history if ply.action is not None]
        rolls = [roll for ply in history for roll in ply.rolls]
        return Record(self.setup, actions, rolls, self.start, self.names, self.note)

    def table_at(self, at: int) -> Table:
        history = self.history
        require(0 <= at < len(history), f"This game has moves 0 to {len(history) - 1}, not {at}.")
        return history[at].table

    def is_persons_turn(self, table: Table) -> bool:
        return not table.is_over and self.seats[table.player] == PERSON

    def play(self, version: int, action: int, by_person: bool = True) -> None:
        with self._lock:
            self._add(self._turn(version, by_person), action, iter(()))
            self.version += 1

    def think(self, version: int, make: Callable[[str, Setup, float], BatchAgent]) -> None:
        """Let the agent move. The game stays open meanwhile, and an undo drops the move."""
        with self._thinking:
            table = self._turn(version, by_person=False)
            name = self.seats[table.player]
            if name not in self._agents:
                self._agents[name] = make(name, self.setup, self.seconds)
            self._agents[name].seed(self.seed * limits.MOVES + len(self.history))
            self.play(version, self._agents[name].act(table), by_person=False)

    def undo(self, version: int) -> None:
        """Go back to a person's last turn or, where only agents play, one move."""
        with self._lock:
            self._check(version)
            at = self.undo_point()
            if at is None:
                raise IceGamesError("There is nothing to undo.")
            self.history = self.history[: at + 1]
            self.version += 1

    def undo_point(self) -> int | None:
        history, watching = self.history, PERSON not in self.seats
        earlier = reversed(range(len(history) - 1))
        return next(
            (i for i in earlier if watching or self.is_persons_turn(history[i].table)), None
        )

    def _check(self, version: int) -> None:
        if version != self.version:
            raise StaleError("The game has moved on, perhaps in another tab. Nothing was changed.")

    def _turn(self, version: int, by_person: bool) -> Table:
        self._check(version)
        table = self.history[-1].table
        require(not table.is_over, "The game is over.")
        require(self.is_persons_turn(table) == by_person, f"It is player_{table.player}'s turn.")
        return table

    def _add(self, before: Table, action: int | None, known_rolls: Iterator[int]) -> None:
        require(len(self.history) <= limits.MOVES, f"The limit is {limits.MOVES:,} moves.")
        commentary, table, rolls, log = commentary_for(self.setup), before.copy(), [], []
        # The dice follow from the seed and the move's number, so an undo is no way to roll again.
        dice = np.random.default_rng([self.seed, len(self.history)])

        def next_roll(chances: int) -> int:
            return next(known_rolls, int(dice.integers(chances)))

        for step in replay(table, [] if action is None else [action], next_roll):
            if step.action is not None:
                log += commentary.tell_move(step.before, step.action, table)
            if step.roll is not None:
                rolls.append(step.roll)
                log += commentary.tell_roll(step.before, step.roll, table)
        if table.is_over:
            log.append(f"{table.scene().headline}.")
        self.history = [*self.history, Ply(table, action, rolls, log)]
