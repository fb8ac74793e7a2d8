"""The gap between an agent and perfect play, on each of a solved task's boards."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.players.models.transcript import Transcript
from icegames.agents.players.other_boards import on_other_boards
from icegames.agents.players.protocol import BatchAgent, game_probabilities
from icegames.agents.registry import AgentSpec, make_agent, solver_of
from icegames.agents.tasks.definitions import Definition
from icegames.agents.tasks.sampled_gap import chance_from, sample_losses
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.common.arrays import Array

SMALLEST_GAP = 0.001  # in points; it scores 1

Seated = tuple[Setup, BatchAgent]  # one board's set-up, which can be solved, and the agent there


class Gaps(NamedTuple):
    """How many percentage points an agent's chance to win falls short of 50%."""

    to_perfect: Estimate  # against a perfect player
    to_best_reply: float | None  # None if sampled
    games: int | None  # None if exact
    problems: list[str]  # why it forfeited, for each game that it did


def score_of(gap: float, task: Definition) -> float:
    """0 for random play's gap. Each tenfold cut of the gap adds the same, up to 1."""
    return math.log(task.random / max(gap, SMALLEST_GAP)) / math.log(task.random / SMALLEST_GAP)


def on_each_board(agent: AgentSpec, task: Definition, setup: Setup) -> Iterator[Seated]:
    """The agent on each board of `setup`, which is the task's training or test set-up."""
    boards = setup.option_values().get("boards")
    if not boards:
        yield setup, make_agent(agent, setup)
        return
    singles = [setup.with_options(board=board) for board in boards]
    try:
        made = _made_for_either(agent, task)
    except IceGamesError as error:
        try:  # `optimal` takes only one board at a time
            yield from ((single, make_agent(agent, single)) for single in singles)
        except IceGamesError:
            raise error from None
        return
    # In a list of one board, an agent sees what it saw in training. For a fixed board, some
    # views and networks get more inputs.
    for board, single in zip(boards, singles, strict=True):
        yield single, on_other_boards(made, setup.with_options(boards=[board]))


def _made_for_either(agent: AgentSpec, task: Definition) -> BatchAgent:
    try:
        return make_agent(agent, task.training_setup)
    except IceGamesError as error:
        try:
            return make_agent(agent, task.setup)
        except IceGamesError:
            raise error from None


def exact_gaps(seated: Sequence[Seated], progress: bool) -> Gaps:
    reports = [
        solver_of(setup).exploit(setup, _OnItsList(setup, agent), progress=progress)
        for setup, agent in seated
    ]
    perfect, reply = np.mean([(r.against_perfect, r.against_best_reply) for r in reports], axis=0)
    return Gaps(Estimate(*[_points(perfect)] * 3), _points(reply), None, [])


def sampled_gaps(
    seated: Sequence[Seated],
    games: int,
    seed: int,
    forfeits: bool,
    progress: bool,
    transcript: Transcript,
) -> Gaps:
    """`games` is rounded up, so that the agent has each seat on each board equally often."""
    each = 2 * math.ceil(games / (2 * len(seated)))
    samples = [
        sample_losses(*pair, each, seed * len(seated) + i, forfeits, progress, transcript, i * each)
        for i, pair in enumerate(seated)
    ]
    losses = np.concatenate([sample.losses for sample in samples])
    chance = chance_from(losses, np.arange(len(losses)) // each)
    assert chance.low is not None and chance.high is not None
    gap = Estimate(*map(_points, (chance.mean, chance.high, chance.low)))
    return Gaps(gap, None, len(losses), [each for sample in samples for each in sample.problems])


def _points(chance: float) -> float:
    return max(50 - 100 * float(chance), 0.0)


class _OnItsList(BatchAgent):
    """Shows an agent the games of one board as games of its own set-up, which may list it."""

    def __init__(self, setup: Setup, agent: BatchAgent) -> None:
        super().__init__(setup)
        self._agent = agent

    def seed(self, seed: int | None) -> None:
        self._agent.seed(seed)

    def choose(self, positions: Positions) -> Array:
        actions: Array = self.weigh(positions).argmax(axis=1)
        return actions

    def weigh(self, positions: Positions) -> Array:
        own = Positions(self._agent.setup.plain, positions.states, positions.rows)
        return game_probabilities(self._agent, own)
