"""Games in jobs of a fixed size, each with its own dice and agent seeds.

A job's result does not depend on where it is played or on what was played before it.
A *deal* is one stream of dice, played once in each rotation of the seats or, if they are pinned,
just once.
"""

import contextlib
import functools
import inspect
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.evaluation.expert_versions import note_for, takes_default
from icegames.agents.evaluation.failures import Failure, ask, is_chat, told_as
from icegames.agents.evaluation.luck import LuckEstimator
from icegames.agents.players.game_modules import ValueFunction
from icegames.agents.players.memory import per_game
from icegames.agents.players.mixture import members_of
from icegames.agents.players.models.transcript import Asking, Transcript
from icegames.agents.players.protocol import BatchAgent, OneAtATime
from icegames.agents.players.spec import Kind, Spec
from icegames.agents.players.stored import import_users
from icegames.agents.players.value.shipped import expert_means
from icegames.agents.registry import make_agent, value_function_of
from icegames.envs import GameEnv, IceGamesError, Positions, Setup
from icegames.envs.adapters.games import Games, forfeit
from icegames.envs.adapters.records import Record
from icegames.envs.adapters.replaying import recover_rolls
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import new_dice

JOB_GAMES = 100  # a change here changes every seeded result
_MADE_ONCE = "An agent that has a seed(seed) method is made only once."


@dataclass(frozen=True)
class Match:
    """What all the jobs of one evaluation or tournament share."""

    setup: Setup
    agents: dict[str, Spec]
    seed: int
    forfeits: bool  # otherwise an agent's exception is raised
    keeps_records: bool
    adjust_luck: bool | ValueFunction
    rotates: bool
    expert_version: int  # for each `expert` that names none
    fixed_judge: int | None = None  # the version that judges the luck, if it is not that one
    is_saved: bool = False  # so that it can be resumed
    render_mode: str = "ansi"  # of the envs that users' agents are shown
    replies: tuple[Path | None, str] = (None, "")  # the arguments of its `Transcript`

    @property
    def judge_version(self) -> int:
        return self.fixed_judge or self.expert_version

    @property
    def has_plain_expert(self) -> bool:
        """Whether `expert_version` decides how an agent plays."""
        return any(takes_default(spec, self.setup) for spec in self.agents.values())

    def deals(self, games: int) -> Array:
        """The number of each game's deal."""
        return np.arange(games) // (self.setup.players if self.rotates else 1)


class Job(NamedTuple):
    first_game: int
    lineups: Array  # [games, players]: the index of the agent in each seat
    saved_games: int = 0  # its first games, whose results stand as they were saved


class Played(NamedTuple):
    """The arrays are `[games, players]`, but for `moves` and `endings`, which are `[games]`."""

    lineups: Array
    rewards: Array
    standings: Array
    ranks: Array
    moves: Array
    endings: Array
    luck: Array  # `[games, players, 3]` from a `LuckEstimator`; without one, the last axis is empty
    failures: list[Failure]
    records: list[Record]
    chat_counts: list[list[Any]]  # from `Transcript.counts`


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
    *arrays, failures, records, counts = zip(*parts, strict=True)
    lists = [[item for part in column for item in part] for column in (failures, records, counts)]
    return Played._make([*map(np.concatenate, arrays), *lists])


class OutOfTimeError(Exception):
    pass


class Referee:
    """Makes a match's agents, and plays any of its jobs."""

    def __init__(self, match: Match) -> None:
        self.match, self._names = match, list(match.agents)
        self._agents = [self._made(name, 0) for name in self._names]
        self._note = note_for(match.expert_version) if match.has_plain_expert else ""
        values = match.adjust_luck
        if values is True:
            values = value_function_of(match.setup, match.judge_version)
        self._luck_estimator = LuckEstimator(values, self._agents) if values else None
        # For each agent whose factory was called again: whether the last such call succeeded.
        self._remakes: dict[str, bool] = {}

    @property
    def has_chat_agent(self) -> bool:
        return any(map(is_chat, self._agents))

    @functools.cached_property
    def _transcript(self) -> Transcript:
        return Transcript(*self.match.replies)

    def play(self, job: Job, deadline: float = math.inf) -> Played:
        """Raises `OutOfTimeError` once `time.monotonic()` passes the deadline."""
        for index in np.unique(job.lineups).tolist():
            self._reseed(index, self._seed(job, 1 + index))
        if not all(self._remakes.values()):  # a factory fails, so workers could not make its agent
            deadline = math.inf
        agents = [per_game(agent) for agent in self._agents]

        def decide(waiting: Positions, move: int, problems: dict[int, str]) -> Array:
            if time.monotonic() > deadline:
                raise OutOfTimeError
            due = job.lineups[waiting.rows, waiting.player]
            actions = np.empty(len(waiting), np.int64)
            for index in np.unique(due):
                own, name = due == index, self._names[index]
                skip = job.saved_games if is_chat(self._agents[index]) else 0
                with Asking(self._transcript, name, job.first_game, move + 1, skip):
                    games = waiting.subset(own)
                    actions[own] = ask(agents[index], games, problems, self.match.forfeits)
            return actions

        return self._play(job, decide)

    def replay(self, job: Job, actions: Sequence[Sequence[int]], causes: Sequence[str]) -> Played:
        """Play each game's `actions` again. If they run out, it is forfeited with its cause."""

        def decide(waiting: Positions, move: int, problems: dict[int, str]) -> Array:
            rows = waiting.rows.tolist()
            problems |= {row: causes[row] for row in rows if move >= len(actions[row])}
            return waiting.whole_numbers([0 if r in problems else actions[r][move] for r in rows])

        return self._play(job, decide)

    def _play(self, job: Job, decide: Callable[[Positions, int, dict[int, str]], Array]) -> Played:
        setup, count = self.match.setup.plain, len(job.lineups)
        dice = new_dice(self._seed(job, 0), count)[self.match.deals(count)]
        games, moves = Games(setup, dice.copy()), np.zeros(count, np.int64)
        log: list[tuple[Array, Array]] = []
        problems: dict[int, str] = {}
        while len(waiting := games.unfinished()):
            actions = decide(waiting, len(log), problems)
            if problems:
                failed = np.isin(waiting.rows, list(problems))
                forfeit(waiting.subset(failed))
                waiting, actions = waiting.subset(~failed), actions[~failed]
            games.play(waiting, actions)
            moves[waiting.rows] += 1
            log.append((waiting.rows, actions))

        ended = games.positions()
        no_luck = np.empty((count, setup.players, 0))
        counts = self._transcript.counts(range(job.first_game + 1, job.first_game + count + 1))
        played = Played(job.lineups, *ended.scores(), moves, ended.ending, no_luck, [], [], counts)
        kept = (
            range(count) if self.match.keeps_records or self._luck_estimator else sorted(problems)
        )
        history = np.zeros((count, len(log)), np.int64)
        for move, (rows, actions) in enumerate(log if kept else []):
            history[rows, move] = actions
        listed = [history[row, : moves[row]].tolist() for row in kept]
        every_roll = recover_rolls(setup, listed, dice[list(kept)]) if kept else []
        for row, made, rolls in zip(kept, listed, every_roll, strict=True):
            names = [self._names[index] for index in job.lineups[row]]
            record = Record(setup, made, rolls, agents=names, note=self._note)
            if row in problems:
                seat, game = int(ended.player[row]), job.first_game + row + 1
                failure = Failure(names[seat], game, len(made) + 1, seat, problems[row], record)
                played.failures.append(failure.noted())
                record = played.failures[-1].record
            played.records.append(record)
        if self._luck_estimator:
            played = played._replace(luck=self._luck_estimator.luck(played.records, job.lineups))
        return played if self.match.keeps_records else played._replace(records=[])

    def _seed(self, job: Job, stream: int) -> int:
        sequence = np.random.SeedSequence(self.match.seed, spawn_key=(job.first_game, stream))
        # Stream 0 is the dice. The rest are agents, whose generators may take only 32 bits.
        return int(sequence.generate_state(1, np.uint32 if stream else np.uint64)[0])

    def _reseed(self, index: int, seed: int) -> None:
        agent, name = self._agents[index], self._names[index]
        users = (member.agent for member in members_of(agent) if isinstance(member, OneAtATime))
        if not all(inspect.ismethod(getattr(each, "seed", 0)) for each in users):
            # It cannot be reseeded, so a new one is made, which has no state from the last job.
            self._agents[index] = self._remade(name, seed) or agent
        with self._reporting(f"{name} could not be reseeded"):
            self._agents[index].seed(seed)

    def _made(self, name: str, seed: int) -> BatchAgent:
        with self._reporting(f"{name} could not be made"), expert_means(self.match.expert_version):
            setup, mode = self.match.setup, self.match.render_mode
            env = setup if mode == "ansi" else GameEnv(setup, mode)
            return make_agent(self.match.agents[name], env, seed)

    def _remade(self, name: str, seed: int) -> BatchAgent | None:
        """A new agent from its factory. None if that fails, and the old agent is to be kept."""
        match, remakes = self.match, self._remakes.get(name)
        if remakes is False:
            return None
        try:
            agent = self._made(name, seed)
        except IceGamesError as error:
            # The old agent has the old seed, so it would play other games. If the factory has
            # worked before, it is better to stop here and let the user resume.
            can_resume = remakes and match.is_saved and _takes_seed(match.agents[name])
            if can_resume or not match.forfeits:
                raise IceGamesError(f"{error} {_MADE_ONCE}") from error
            agent = None
            print(
                f"{error} The agent that was made before plays on, so the seed may not repeat "
                f"this result. {_MADE_ONCE}",
                file=sys.stderr,
            )
        self._remakes[name] = agent is not None
        return agent

    def _reporting(self, what: str) -> contextlib.AbstractContextManager[None]:
        """With forfeits on, an exception outside any game becomes a short error about `what`."""
        return told_as(what) if self.match.forfeits else contextlib.nullcontext()


def _takes_seed(spec: Spec) -> bool:
    if spec.kind is not Kind.FACTORY:
        return False
    return "seed" in inspect.signature(import_users(spec.name, "agent")).parameters
