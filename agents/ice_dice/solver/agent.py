"""The `optimal` agent."""

import numpy as np

from icegames.agents.ice_dice.solver.solution import best_of, solve
from icegames.agents.players.baselines import AGENT_DICE
from icegames.agents.players.protocol import RatingAgent
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import checked_seed


class OptimalAgent(RatingAgent):
    """Plays perfectly, and picks at random among equally good actions.

    Args:
        setup: A two-player Ice Dice race, which is solved now unless it is cached.
        seed: For the choice among equal actions.
    """

    def __init__(self, setup: Setup, seed: int | None = 0) -> None:
        super().__init__(setup)
        self.solution = solve(setup)
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=(AGENT_DICE,))
        self._random = np.random.default_rng(sequence)

    def rate(self, positions: Positions) -> Array:
        return self.solution.rate(positions)

    def weigh(self, positions: Positions) -> Array:
        return best_of(self.solution.rate(positions))

    def choose(self, positions: Positions) -> Array:
        best = self.weigh(positions) > 0
        pick = self._random.integers(best.sum(axis=1))
        actions: Array = (best.cumsum(axis=1) > pick[:, None]).argmax(axis=1)
        return actions

    def estimate(self, positions: Positions) -> Array:
        """The expected reward of the player to act, from -1 to 1."""
        rewards: Array = 2 * np.fmax.reduce(self.solution.rate(positions), axis=1) - 1
        return rewards
