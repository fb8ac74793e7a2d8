"""Puzzles are positions with the exact value of every move. This stores them and grades answers."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field

from icegames.agents.evaluation.failures import ask, is_chat
from icegames.agents.evaluation.intervals import Estimate, mean_of
from icegames.agents.evaluation.journal import EXPERT_VERSION
from icegames.agents.evaluation.lineup import named
from icegames.agents.evaluation.saving import SavedJobs, identity, saved_in_folder, transcript_for
from icegames.agents.players.memory import per_game
from icegames.agents.players.models.transcript import Asking, ChatUsage, Transcript, digest
from icegames.agents.players.other_boards import on_other_boards
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.value.shipped import default_version
from icegames.agents.registry import AgentSpec, make_agent
from icegames.envs import IceGamesError, IllegalActionError, Positions, Setup, Table
from icegames.envs.adapters.prompts import PROMPT_VERSION
from icegames.envs.adapters.records import numbered_lines, parse_line, stored_setup
from icegames.envs.adapters.replaying import joined
from icegames.envs.common.files import (
    StrPath,
    check_format,
    describe,
    read_text,
    write_atomically,
)
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import Checked, require, validated
from icegames.envs.common.version import results_header
from icegames.envs.core.dice import checked_seed

RESULTS = "puzzles.json"
BAD_ANSWER = -1.0
_FORMAT, _VERSION = "icegames-puzzle", 1
_MAX_FILE_BYTES = 2**32
_TIE = 1.5e-6  # a file's chances have six decimals


@dataclass(frozen=True)
class PuzzleScore:
    """How an agent answered a file of puzzles. A forfeit loses all of the best move's chance.

    Attributes:
        puzzles: How many there are.
        loss: The chance to win that a move gave away against the best one, on average.
        best: The share of its moves that were best.
        forfeits: For each puzzle in which the agent raised or moved illegally, why.
        chat: For a language model, its calls, tokens and bad replies; otherwise None.
    """

    puzzles: int
    loss: Estimate
    best: Estimate
    forfeits: tuple[str, ...]
    chat: ChatUsage | None

    def to_dict(self) -> dict[str, Any]:
        """Everything, JSON-ready."""
        return results_header("puzzle-score") | asdict(self) | {"forfeits": list(self.forfeits)}


class _Line(Checked):
    model_config = ConfigDict(extra="ignore")

    options: dict[str, Any]
    position: dict[str, Any]
    actions: list[int]
    win_chances: list[Annotated[float, Field(ge=0, le=1)]]


class _Puzzle(NamedTuple):
    table: Table
    chances: dict[int, float]  # by action


def puzzles_text(puzzles: Iterable[Mapping[str, Any]]) -> str:
    header = {"format": _FORMAT, "version": _VERSION, "prompt_version": PROMPT_VERSION}
    return "".join(json.dumps(header | dict(each)) + "\n" for each in puzzles)


def puzzle_reward(
    prompts: object = None, completions: Sequence[Any] = (), **columns: Any
) -> list[float]:
    """A reward function for TRL's `GRPOTrainer`, on a data set from `icegames puzzles make`.

    Args:
        prompts: Not used.
        completions: For each puzzle, the reply's text, or messages of which the last is the reply.
        **columns: The data set's columns, each with a value for each completion. It needs
            `options`, `position`, `actions` and `win_chances`.

    Returns:
        For a legal move, 1 less the chance to win that it gives away, so from 0 to 1. For an
        unreadable or illegal answer, -1.
    """
    for name in _Line.model_fields:
        require(
            len(columns.get(name, ())) == len(completions) > 0,
            f"puzzle_reward needs completions, and the puzzles' column {name!r} for each. "
            "In TRL, leave remove_unused_columns off.",
        )
    rewards = []
    for index, completion in enumerate(completions):
        table, chances = _puzzle({name: columns[name][index] for name in _Line.model_fields})
        text = completion if isinstance(completion, str) else completion[-1].get("content")
        try:
            rewards.append(1 - (max(chances.values()) - chances[table.parse(text or "")]))
        except IllegalActionError:
            rewards.append(BAD_ANSWER)
    return rewards


def score_puzzles(
    file: StrPath,
    agent: AgentSpec,
    *,
    seed: int | None = 0,
    progress: bool = False,
    out: StrPath | None = None,
    resume: bool = False,
) -> PuzzleScore:
    """Ask an agent for one move in each puzzle, and grade it by the exact values.

    Args:
        file: From `icegames puzzles make`.
        agent: What `make_agent` takes. It is made for each board in turn. A `chat_agent` plays
            them all, whatever env it was made for.
        seed: For the agent's own randomness.
        progress: Whether to show a progress bar, on a terminal or in a notebook.
        out: A new or empty folder. It keeps a language model's replies, and gets `puzzles.json`.
        resume: Go on from the replies in `out`, if there are any.
    """
    require(out is not None or not resume, "Resuming goes on from a folder. Name it with out=.")
    text, seed = read_text(file, "puzzle file", _MAX_FILE_BYTES), checked_seed(seed)
    puzzles = list(_read(text, describe("The puzzle file", file)))
    if out is None:
        return _score(puzzles, agent, seed, progress, None)
    settings = {"puzzles": digest(text), "agent": [*named([agent]), identity(agent)], "seed": seed}
    with saved_in_folder(out, settings | {EXPERT_VERSION: default_version()}, resume) as saved:
        score = _score(puzzles, agent, seed, progress, saved)
        write_atomically(Path(out, RESULTS), json.dumps(score.to_dict(), indent=2) + "\n")
    return score


def _score(
    puzzles: list[_Puzzle],
    agent: AgentSpec,
    seed: int | None,
    progress: bool,
    saved: SavedJobs | None,
) -> PuzzleScore:
    losses: list[float] = []
    forfeits: list[str] = []
    transcript: Transcript | None = None
    with progress_bar(shown=progress, total=len(puzzles), unit="puzzle", leave=False) as bar:
        for setup, group in itertools.groupby(puzzles, lambda puzzle: puzzle.table.setup):
            own, done = list(group), len(losses)
            player = _agent_for(agent, setup, None if seed is None else (seed + done) % 2**32)
            transcript = transcript or transcript_for(player, saved)
            games = joined([Positions(setup, puzzle.table.states) for puzzle in own])
            failed: dict[int, str] = {}
            with Asking(transcript, "", done):
                actions = ask(per_game(player), games, failed, forgives=True)
            for index, (_, chances) in enumerate(own):
                kept = np.nan if index in failed else chances[actions[index]]
                losses.append(max(chances.values()) - kept)
            forfeits += (f"Puzzle {done + index + 1}: {cause}" for index, cause in failed.items())
            bar.update(len(own))
    assert transcript
    bests, worsts = (np.array([end(p.chances.values()) for p in puzzles]) for end in (max, min))
    lost, each = np.where(np.isnan(losses), bests, losses), np.arange(len(puzzles))
    loss = mean_of(lost, each, most=float(np.maximum(bests - worsts, lost).max()))
    best = mean_of(np.array(losses) < _TIE, each)
    return PuzzleScore(len(puzzles), loss, best, tuple(forfeits), transcript.usage())


def _agent_for(agent: AgentSpec, setup: Setup, seed: int | None) -> BatchAgent:
    if isinstance(agent, BatchAgent) and is_chat(agent):
        agent = on_other_boards(agent, setup)
    return make_agent(agent, setup, seed)


def _read(text: str, source: str) -> Iterator[_Puzzle]:
    for number, line in numbered_lines(text, source):
        place = f"{source}, line {number}"
        check_format(fields := parse_line(line, place), _FORMAT, _VERSION, place)
        try:
            yield _puzzle(fields)
        except IceGamesError as error:
            raise IceGamesError(f"{place}: {error}") from None


def _puzzle(fields: Mapping[str, Any]) -> _Puzzle:
    line = validated(_Line, fields, "puzzle key")
    table = Table(stored_setup(str(line.position.get("game")), json.dumps(line.options)))
    table.load(line.position)
    require(
        line.actions == table.legal_actions() and len(line.win_chances) == len(line.actions) > 0,
        "A puzzle needs the position's legal actions, in order, and a chance to win for each.",
    )
    return _Puzzle(table, dict(zip(line.actions, line.win_chances, strict=True)))
