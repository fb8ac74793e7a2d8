"""An agent that makes a share of its moves at random."""

import numbers

import numpy as np

from icegames.agents.players.protocol import RatingAgent, has_probabilities
from icegames.envs import Positions
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

_STREAM = 2  # so that its draws differ from those of the agent inside, which has the same seed


class EpsilonAgent(RatingAgent):
    """With probability `epsilon` it draws a legal move uniformly. Otherwise `agent` plays."""

    def __init__(self, agent: RatingAgent, epsilon: float, seed: int | None) -> None:
        super().__init__(agent.setup)
        is_number = isinstance(epsilon, numbers.Real) and not isinstance(epsilon, bool)
        require(is_number and 0 <= epsilon <= 1, f"epsilon is from 0 to 1; got {brief(epsilon)}.")
        self.agent, self.epsilon, self.weighs_cheaply = agent, epsilon, agent.weighs_cheaply
        self.name = f"{getattr(agent, 'name', type(agent).__name__)}:epsilon={epsilon}"
        self.cannot_weigh = not has_probabilities(agent)
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self.agent.seed(seed)
        self._draws = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM,)))

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        is_random = self._draws.random(len(positions)) < self.epsilon
        actions[~is_random] = self.agent.choose(positions.subset(~is_random))
        games, legal = positions.subset(is_random).action_mask().nonzero()
        _, firsts, counts = np.unique(games, return_index=True, return_counts=True)
        actions[is_random] = legal[firsts + self._draws.integers(counts)]
        return actions

    def weigh(self, positions: Positions) -> Array:
        masks = positions.action_mask()
        uniform = masks / masks.sum(axis=1, keepdims=True)
        mixed: Array = (1 - self.epsilon) * self.agent.weigh(positions) + self.epsilon * uniform
        return mixed

    def rate(self, positions: Positions) -> Array:
        return self.agent.rate(positions)

    def break_ties(self, best: Array) -> Array:
        return self.agent.break_ties(best)
