"""Asking an agent what it does in every position."""

from typing import NamedTuple

import numpy as np

from icegames.agents.ice_dice.solver.kernels import FIRST_SLOT, show_pairs
from icegames.agents.ice_dice.solver.moves import ROLL_OF_SLOT, SLOTS_OF_ROLL
from icegames.agents.ice_dice.solver.solution import Solution
from icegames.agents.players.protocol import BatchAgent, game_probabilities
from icegames.envs import IceGamesError, Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.jit.memory import take_records

CHUNK = 4096
_SLACK = 1e-3  # how far probabilities may be from summing to 1, as half precision leaves them
_CLOCK_SAMPLE = 512


class Matchup(NamedTuple):
    """The agent's seat, and the numbers of the gray squares that are its and its rival's home."""

    seat: int
    home: int
    rival_home: int


class PolicyQueries:
    """Shows an agent its own turns, except those with one legal action, all at the same `turn`."""

    def __init__(self, agent: BatchAgent, solution: Solution, turn: int, setup: Setup) -> None:
        self.agent, self.setup, self.turn = agent, setup, turn
        self.squares, self.actions = solution.plan.squares, solution.moves.actions
        self.asked = 0
        counts = np.add.reduceat(self.actions >= 0, FIRST_SLOT[:-1], axis=1, dtype=np.int8)
        self._forced = (counts == 1)[:, ROLL_OF_SLOT] & (self.actions >= 0)
        self._pairs, self._outcomes = np.nonzero(counts > 1)
        self._states = take_records(Table(self.setup).states, np.zeros(CHUNK, np.int64))

    def choosing(self, first: int | None) -> Table:
        """The choice of the first start, or of the second once gray square `first` is taken."""
        table = Table(self.setup)
        if first is not None:
            table.play(self.setup.action_count - len(self.squares.grays) + first)
        return table

    def starts(self, first: int | None) -> Array:
        """The agent's chance to choose each gray square."""
        positions = Positions(self.setup, self.choosing(first).states)
        probabilities: Array = self._weigh(positions)[0, -len(self.squares.grays) :]
        return probabilities

    def moves(self, matchup: Matchup, progress: tuple[int, int]) -> Array:
        """`[pair, slot]`: the agent's policy, given how many stops each player has reached."""
        probabilities: Array = self._forced.astype(np.float64)
        for first in range(0, len(self._pairs), CHUNK):
            pairs, outcomes = (a[first : first + CHUNK] for a in (self._pairs, self._outcomes))
            answers = self._weigh(self.show(matchup, progress, pairs, outcomes))
            slots = pairs[:, None], SLOTS_OF_ROLL[outcomes]
            actions = self.actions[slots]
            probabilities[slots] = np.take_along_axis(answers, actions, axis=1) * (actions >= 0)
        return probabilities

    def reads_clock(self, matchup: Matchup) -> bool:
        """Whether a sample of its answers changes when half of the time limit has passed."""
        step = len(self._pairs) // _CLOCK_SAMPLE + 1
        positions = self.show(matchup, (0, 0), self._pairs[::step], self._outcomes[::step])
        if not len(positions):
            return False
        early, limit = self._weigh(positions), int(self.setup.rules["turn_limit"][0])
        positions.states["turn"] = (self.turn + limit // 2) % limit
        return not np.allclose(early, self._weigh(positions), atol=1e-6)

    def show(
        self, matchup: Matchup, progress: tuple[int, int], pairs: Array, outcomes: Array
    ) -> Positions:
        """Positions with the agent to move. The next query overwrites them."""
        states, codes = self._states[: len(pairs)], self.squares.codes
        seats = [matchup.seat, 1 - matchup.seat]
        states["player"], states["turn"] = matchup.seat, self.turn
        states["homes"][:, seats] = codes[self.squares.grays[list(matchup[1:])]]
        states["progress"][:, seats] = progress
        movers, rivals = np.divmod(pairs, self.squares.count)
        show_pairs(self.setup.rules, states, codes[movers], codes[rivals], outcomes.copy())
        return Positions(self.setup, states)

    def _weigh(self, positions: Positions) -> Array:
        self.asked += len(positions)
        mask = positions.action_mask()
        answers = np.asarray(game_probabilities(self.agent, positions), np.float64)
        if answers.shape != mask.shape:
            raise IceGamesError(f"weigh must give the shape {mask.shape}; got {answers.shape}.")
        legal = answers * mask
        totals = legal.sum(axis=1)
        sound = (abs(totals - 1) < _SLACK) & (abs(answers.sum(axis=1) - 1) < _SLACK)
        if not (sound.all() and answers.min() >= 0):
            index = int(np.argmin(sound & (answers >= 0).all(axis=1)))
            raise IceGamesError(
                "Action probabilities must sum to 1 over the legal actions and be 0 elsewhere. "
                f"With {positions.table(index).legal_actions()} legal, the agent gave "
                f"{brief(answers[index].round(3).tolist(), 200)}."
            )
        probabilities: Array = legal / totals[:, None]
        return probabilities
