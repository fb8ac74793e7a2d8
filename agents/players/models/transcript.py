"""Language models' replies: counting them, and keeping them so that none is paid for twice."""

import contextlib
import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.prompts import PROMPT_VERSION
from icegames.envs.common.arrays import Array
from icegames.envs.common.files import check_format

_FORMAT, _VERSION = "icegames-reply", 1


@dataclass(frozen=True)
class ChatUsage:
    """What a language model was asked, and how often it failed to name a move.

    Attributes:
        calls: How many replies it gave.
        prompt_tokens: As its server counted them; 0 for a function of your own.
        completion_tokens: Likewise.
        bad_replies: How many of the replies were empty, cut off, unclear or illegal.
        random_moves: How many moves were made at random for it, once its retries ran out.
        prompt_version: The version of the prompts.
    """

    calls: int
    prompt_tokens: int
    completion_tokens: int
    bad_replies: int
    random_moves: int
    prompt_version: int = PROMPT_VERSION

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls, {self.prompt_tokens:,} prompt tokens, "
            f"{self.completion_tokens:,} completion tokens, {self.bad_replies:,} bad replies and "
            f"{self.random_moves:,} random moves, with prompts of version {self.prompt_version}"
        )


def usage_of(counts: Sequence[Sequence[int]]) -> ChatUsage | None:
    """The sum of rows that hold the first five fields of `ChatUsage`; None if there are none."""
    return ChatUsage(*np.sum(counts, axis=0).tolist()) if len(counts) else None


class Completion(NamedTuple):
    text: str
    is_cut_off: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Question(NamedTuple):
    """Which call this is. Games, moves and attempts are counted from 1."""

    task: str  # empty outside a suite
    game: int
    move: int
    agent: str
    prompt: str  # its digest
    attempt: int


class Reply(NamedTuple):
    question: Question
    completion: Completion
    problem: str | None  # what was wrong with it
    random_move: bool  # whether one was then played


def digest(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


def replies_beside(records: Path) -> Path:
    return records.with_name(f"{records.name.removesuffix('.jsonl')}.replies.jsonl")


def read_replies(path: Path) -> Iterator[Reply]:
    """A line that a crash cut short, or that is damaged, counts as missing."""
    with path.open("rb") as file:
        for line in file:
            try:
                fields = json.loads(line)
            except ValueError:
                continue
            check_format(fields, _FORMAT, _VERSION, path)
            with contextlib.suppress(KeyError):
                question = Question._make(fields[name] for name in Question._fields)
                completion = Completion._make(fields[name] for name in Completion._fields)
                yield Reply(question, completion, fields["problem"], fields["random_move"])


class Transcript:
    """The replies of one match or task.

    Args:
        path: A file to add each reply to, and whose replies are not asked for again.
        task: Tells these replies from others in that file.
    """

    def __init__(self, path: Path | None = None, task: str = "") -> None:
        self.task, self._path, self._lock = task, path, threading.Lock()
        self._saved: dict[Question, Completion] = {}
        self._counts: defaultdict[int, dict[str, Array]] = defaultdict(dict)  # by game and agent
        for reply in read_replies(path) if path else ():
            if reply.question.task == task:
                self._saved[reply.question] = reply.completion
                self._count(reply)

    def saved(self, question: Question) -> Completion | None:
        return self._saved.get(question)

    def add(self, reply: Reply) -> None:
        fields = {"format": _FORMAT, "version": _VERSION, "prompt_version": PROMPT_VERSION}
        fields |= reply.question._asdict() | reply.completion._asdict()
        fields |= {"problem": reply.problem, "random_move": reply.random_move}
        with self._lock:
            self._count(reply)
            if self._path:  # in one write, since other processes may add to the file too
                with self._path.open("ab", buffering=0) as file:
                    file.write(json.dumps(fields).encode() + b"\n")

    def counts(self, games: Iterable[int]) -> list[list[Any]]:
        """For each agent that was asked in each game: the game, the agent, and `usage_of`'s row."""
        asked = (game for game in games if game in self._counts)
        return [[g, agent, row.tolist()] for g in asked for agent, row in self._counts[g].items()]

    def usage(self) -> ChatUsage | None:
        return usage_of([row for _, _, row in self.counts(self._counts)])

    def _count(self, reply: Reply) -> None:
        _, _, *tokens = reply.completion
        row = np.array([1, *tokens, reply.problem is not None, reply.random_move])
        by_agent = self._counts[reply.question.game]
        by_agent[reply.question.agent] = by_agent.get(reply.question.agent, 0) + row


@dataclass
class Asking:
    """One move of many games. As a context, it tells any chat agent inside where it is."""

    transcript: Transcript
    agent: str = ""
    first_game: int = 0  # how many games come before row 0
    move: int = 1
    skip: int = 0  # how many of the first rows hold games that will be thrown away
    # After a forfeit the games are asked about again, one by one. This holds their answers,
    # by row and state.
    decided: dict[tuple[int, bytes], int | str] = field(default_factory=dict)

    def __enter__(self) -> None:
        self._token = ASKING.set(self)

    def __exit__(self, *_: object) -> None:
        ASKING.reset(self._token)


ASKING: ContextVar[Asking | None] = ContextVar("asking", default=None)
