"""Asking a user's agent for moves, and putting what goes wrong into words."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from icegames.agents.players.memory import PerGame
from icegames.agents.players.mixture import members_of
from icegames.agents.players.models.chat import ChatAgent, ChatError, ForfeitError
from icegames.agents.players.protocol import BatchAgent, OneAtATime, game_actions
from icegames.envs import IceGamesError, IllegalActionError, Positions
from icegames.envs.adapters.records import Record
from icegames.envs.common.arrays import Array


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


def ask(agent: BatchAgent, games: Positions, problems: dict[int, str], forgives: bool) -> Array:
    """The agent's legal actions. A game that it forfeits goes into `problems`, with the cause.

    If `forgives`, any failure forfeits that game. Otherwise it is raised, unless the agent is a
    language model that is set to forfeit.
    """
    caught = (Exception, SystemExit) if forgives else (ForfeitError,)
    if len(games) == 1 or not (forgives and _plays_singly(agent)):
        try:
            return games.checked(game_actions(agent, games))
        except ChatError:
            raise
        except caught as error:
            if len(games) == 1:
                problems[int(games.rows[0])] = in_words(error, int(games.rows[0]))
                return np.zeros(1, np.int64)
    singles = (games.subset(slice(i, i + 1)) for i in range(len(games)))
    return np.concatenate([ask(agent, single, problems, forgives) for single in singles])


def is_chat(agent: BatchAgent) -> bool:
    """Whether it is a language model, or may draw one."""
    return any(isinstance(member, ChatAgent) for member in members_of(agent))


def _plays_singly(agent: BatchAgent) -> bool:
    """Whether it is asked about one game at a time.

    If it fails in one game of a batch, asking again would make it move twice in the earlier ones.
    """
    members = members_of(agent.agent if isinstance(agent, PerGame) else agent)
    return any(isinstance(member, OneAtATime) for member in members)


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
