"""A network as an agent."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from icegames.agents.players.protocol import RatingAgent
from icegames.envs import Positions, Setup
from icegames.envs.adapters.positions import Observed
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

Network = Callable[[Tensor], tuple[Tensor, Tensor]]

_CHUNK = 2048  # games at a time, which keeps the layers' outputs in the CPU's cache


class NetworkAgent(RatingAgent):
    """Plays the network's likeliest legal move or, with `sample`, draws one from its policy.

    The network is shown the view of `setup`, and scores that view's actions.
    """

    weighs_cheaply = True

    def __init__(
        self, setup: Setup, network: Network, seed: int | None, sample: bool = False
    ) -> None:
        super().__init__(setup)
        require(isinstance(sample, bool), "sample is true or false.")
        self.view, self.network, self.sample = setup.view, network, sample
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for part, seen, logits, _ in self._think(positions):
            if self.sample:  # the largest logit after Gumbel noise is a draw from the softmax
                logits[seen.mask > 0] += self._draws.gumbel(size=np.count_nonzero(seen.mask))
            actions[part] = seen.game_actions(logits.argmax(1))
        return actions

    def rate(self, positions: Positions) -> Array:
        rated = np.full((len(positions), self.setup.action_count), -np.inf)
        for part, seen, logits, _ in self._think(positions):
            games, own = seen.mask.nonzero()
            rated[part][games, seen.actions[games, own] if seen.actions.size else own] = logits[
                games, own
            ]
        return rated

    def weigh(self, positions: Positions) -> Array:
        if not self.sample:
            chosen: Array = np.arange(self.setup.action_count) == self.choose(positions)[:, None]
            return chosen.astype(np.float64)
        logits = self.rate(positions)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities: Array = odds / odds.sum(1, keepdims=True)
        return probabilities

    def estimate(self, positions: Positions) -> Array:
        """The reward that the player to act can expect, as the critic sees it."""
        estimates = np.empty(len(positions))
        for part, _, _, values in self._think(positions):
            estimates[part] = values
        return estimates

    def _think(self, positions: Positions) -> Iterator[tuple[slice, Observed, Array, Array]]:
        for first in range(0, len(positions), _CHUNK):
            part = slice(first, first + _CHUNK)
            seen = positions.subset(part).with_view(self.view).observed()
            with torch.no_grad():
                logits, values = self.network(torch.from_numpy(seen.observation))
            masked = np.where(seen.mask, logits.cpu().numpy(), -np.inf)
            yield part, seen, masked, values.cpu().numpy()[:, 0]
