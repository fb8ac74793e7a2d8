"""What goes wrong in a user's agent, in words."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from icegames.envs import IceGamesError, IllegalActionError
from icegames.envs.adapters.records import Record


@dataclass(frozen=True)
class Failure:
    """An agent raised or played an illegal move, and so forfeited a game.

    Attributes:
        agent: Its name.
        game: Which game, counted from 1.
        move: Which move of that game, counted from 1.
        seat: Its seat, counted from 0.
        problem: The exception or the broken rule, in words.
        record: The game, up to where the agent was to act.
    """

    agent: str
    game: int
    move: int
    seat: int
    problem: str
    record: Record = field(compare=False, repr=False)

    def __str__(self) -> str:
        place = f"game {self.game}, move {self.move}, as player_{self.seat}"
        return f"{self.agent} failed in {place}: {self.problem}"

    def noted(self) -> "Failure":
        """A copy whose record tells of it."""
        return replace(self, record=replace(self.record, note=str(self)))

    @staticmethod
    def problem_in(note: str) -> str:
        """The problem that such a record's note tells of."""
        return re.split(r" failed in game \d+, move \d+, as player_\d+: ", note, maxsplit=1)[-1]


def in_words(error: BaseException, row: int = 0) -> str:
    if isinstance(error, IllegalActionError) and error.game is not None:
        return "illegal move. " + str(error).removeprefix(f"Game {row}: ")
    last = traceback.extract_tb(error.__traceback__)[-1]
    said = traceback.format_exception_only(error)[-1].strip()[:300]
    return f"{said} ({Path(last.filename).name}, line {last.lineno})"


@contextlib.contextmanager
def told_as(what: str) -> Iterator[None]:
    """Turn whatever an agent raises outside a game into an error that starts with `what`."""
    try:
        yield
    except IceGamesError:
        raise
    except (Exception, SystemExit) as error:
        raise IceGamesError(f"{what}: {in_words(error)}.") from error
