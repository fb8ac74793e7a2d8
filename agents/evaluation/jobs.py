"""Games in jobs of a fixed size, each with its own dice and agent seeds.

A job's result does not depend on where it is played or on what was played before it.
A *deal* is one stream of dice, played once in each rotation of the seats or, if they are pinned,
just once.
"""

import inspect
import math
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from icegames.agents.evaluation.luck import Judge
from icegames.agents.players.knowledge import ValueFunction
from icegames.agents.players.memory import per_game, plays_singly
from icegames.agents.players.protocol import BatchAgent, OneAtATime, game_actions
from icegames.agents.registry import AgentSpec, make_agent, value_function_of
from icegames.envs import IllegalActionError, Positions, Setup
from icegames.envs.adapters.games import Games, forfeit
from icegames.envs.adapters.records import Record, recover_rolls
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import new_dice

JOB_GAMES = 100  # a change here changes every seeded result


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


@dataclass(frozen=True)
class Match:
    """What all the jobs of one evaluation or tournament share."""

    setup: Setup
    agents: dict[str, AgentSpec]
    seed: int
    forfeits: bool  # otherwise an agent's exception is raised
    keeps_records: bool
    adjust_luck: bool | ValueFunction
    rotates: bool

    def deals(self, games: int) -> Array:
        """The number of each game's deal."""
        return np.arange(games) // (self.setup.players if self.rotates else 1)


class Job(NamedTuple):
    first_game: int
    lineups: Array  # [games, players]: the index of the agent in each seat


class Played(NamedTuple):
    """The arrays are `[games, players]`, but for `moves` and `endings`, which are `[games]`."""

    lineups: Array
    rewards: Array
    standings: Array
    ranks: Array
    moves: Array
    endings: Array
    luck: Array  # `[games, players, 3]` from a `Judge`; without one, the last axis is empty
    failures: list[Failure]
    records: list[Record]


def rotated(orders: Array) -> Array:
    """From the order of the agents in each deal, the lineup of each game."""
    players = orders.shape[1]
    turns = [np.roll(orders, shift, axis=1) for shift in range(players)]
    return np.stack(turns, axis=1).reshape(-1, players)


def split_into_jobs(lineups: Array) -> list[Job]:
    games, players = lineups.shape
    size = max(JOB_GAMES // players, 1) * players
    return [Job(first, lineups[first : first + size]) for first in range(0, games, size)]


def joined(parts: Sequence[Played]) -> Played:
    *arrays, failures, records = zip(*parts, strict=True)
    lists = [[item for part in column for item in part] for column in (failures, records)]
    return Played._make([*map(np.concatenate, arrays), *lists])


class OutOfTimeError(Exception):
    pass


class Referee:
    """Makes a match's agents, and plays any of its jobs."""

    def __init__(self, match: Match) -> None:
        self.match, self._names = match, list(match.agents)
        self._agents = [make_agent(spec, match.setup) for spec in match.agents.values()]
        values = value_function_of(match.setup) if match.adjust_luck is True else match.adjust_luck
        self._judge = Judge(values, self._agents) if values else None

    def play(self, job: Job, deadline: float = math.inf) -> Played:
        """Raises `OutOfTimeError` once `time.monotonic()` passes the deadline."""
        setup, count = self.match.setup.plain, len(job.lineups)
        for index in np.unique(job.lineups).tolist():
            self._reseed(index, self._seed(job, 1 + index))
        agents = [per_game(agent) for agent in self._agents]
        dice = new_dice(self._seed(job, 0), count)[self.match.deals(count)]
        games, moves = Games(setup, dice.copy()), np.zeros(count, np.int64)
        log: list[tuple[Array, Array]] = []
        problems: dict[int, str] = {}
        while len(waiting := games.unfinished()):
            if time.monotonic() > deadline:
                raise OutOfTimeError
            due = job.lineups[waiting.rows, waiting.player]
            actions = np.empty(len(waiting), np.int64)
            for index in np.unique(due):
                own = due == index
                actions[own] = self._ask(agents[index], waiting.subset(own), problems)
            if problems:
                failed = np.isin(waiting.rows, list(problems))
                forfeit(waiting.subset(failed))
                waiting, actions = waiting.subset(~failed), actions[~failed]
            games.play(waiting, actions)
            moves[waiting.rows] += 1
            log.append((waiting.rows, actions))

        ended = games.positions()
        no_luck = np.empty((count, setup.players, 0))
        played = Played(job.lineups, *ended.scores(), moves, ended.ending, no_luck, [], [])
        kept = range(count) if self.match.keeps_records or self._judge else sorted(problems)
        history = np.zeros((count, len(log)), np.int64)
        for move, (rows, actions) in enumerate(log if kept else []):
            history[rows, move] = actions
        for row in kept:
            made = history[row, : moves[row]].tolist()
            names = [self._names[index] for index in job.lineups[row]]
            record = Record(setup, made, recover_rolls(setup, made, dice[[row]]), agents=names)
            if row in problems:
                seat, game = int(ended.player[row]), job.first_game + row + 1
                failure = Failure(names[seat], game, len(made) + 1, seat, problems[row], record)
                record = replace(record, note=str(failure))
                played.failures.append(replace(failure, record=record))
            played.records.append(record)
        if self._judge:
            played = played._replace(luck=self._judge.luck(played.records, job.lineups))
        return played if self.match.keeps_records else played._replace(records=[])

    def _seed(self, job: Job, purpose: int) -> int:
        sequence = np.random.SeedSequence(self.match.seed, spawn_key=(job.first_game, purpose))
        # Agents may hand theirs to generators that take 32 bits at most.
        return int(sequence.generate_state(1, np.uint32 if purpose else np.uint64)[0])

    def _reseed(self, index: int, seed: int) -> None:
        agent = self._agents[index]
        if isinstance(agent, OneAtATime) and not inspect.ismethod(getattr(agent.agent, "seed", 0)):
            # Only making it anew can clear what it kept from the last job.
            spec = self.match.agents[self._names[index]]
            agent = self._agents[index] = make_agent(spec, self.match.setup, seed)
        agent.seed(seed)

    def _ask(self, agent: BatchAgent, games: Positions, problems: dict[int, str]) -> Array:
        """The agent's actions. A game in which it fails goes into `problems` instead."""
        if not self.match.forfeits:
            return games.checked(game_actions(agent, games))
        if len(games) == 1 or not plays_singly(agent):
            try:
                return games.checked(game_actions(agent, games))
            except (Exception, SystemExit) as error:
                if len(games) == 1:
                    problems[int(games.rows[0])] = _in_words(error, int(games.rows[0]))
                    return np.zeros(1, np.int64)
        singles = (games.subset(slice(i, i + 1)) for i in range(len(games)))
        return np.concatenate([self._ask(agent, single, problems) for single in singles])


def _in_words(error: BaseException, row: int) -> str:
    if isinstance(error, IllegalActionError) and error.game is not None:
        return "illegal move. " + str(error).removeprefix(f"Game {row}: ")
    last = traceback.extract_tb(error.__traceback__)[-1]
    said = traceback.format_exception_only(error)[-1].strip()[:300]
    return f"{said} ({Path(last.filename).name}, line {last.lineno})"
