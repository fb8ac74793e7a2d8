"""An agent that makes a share of its moves at random."""

import numbers
from typing import Any

import numpy as np

from icegames.agents.players.protocol import RatingAgent, has_probabilities
from icegames.envs import Positions
from icegames.envs.adapters.wrappers import wrapped_mask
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
        return self._with_random_moves(self.agent.choose(positions), positions.action_mask())

    def weigh(self, positions: Positions) -> Array:
        return self._mixed(self.agent.weigh(positions), positions.action_mask())

    # The caller's view or wrapper may lack some moves, and a random one is drawn from the rest.
    def act(self, env: Any) -> Any:
        actions = self.agent.act(env)
        noisy = self._with_random_moves(np.array(actions, ndmin=1), self._masks_in(env))
        return noisy if np.ndim(actions) else int(noisy[0])

    def action_probabilities(self, env: Any) -> Array:
        probabilities = self.agent.action_probabilities(env)
        return self._mixed(probabilities, self._masks_in(env).reshape(probabilities.shape))

    def _masks_in(self, env: Any) -> Array:
        masks, allowed = self._view(env)[0].action_mask(), wrapped_mask(env)
        return masks if allowed is None else masks & allowed

    def _with_random_moves(self, actions: Array, masks: Array) -> Array:
        rows = np.flatnonzero(self._draws.random(len(actions)) < self.epsilon)
        games, legal = masks[rows].nonzero()
        games, firsts, counts = np.unique(games, return_index=True, return_counts=True)
        actions[rows[games]] = legal[firsts + self._draws.integers(counts)]
        return actions

    def _mixed(self, probabilities: Array, masks: Array) -> Array:
        uniform = masks / masks.sum(axis=-1, keepdims=True)
        mixed: Array = (1 - self.epsilon) * probabilities + self.epsilon * uniform
        return mixed

    def rate(self, positions: Positions) -> Array:
        return self.agent.rate(positions)

    def break_ties(self, best: Array) -> Array:
        return self.agent.break_ties(best)
