"""A network as an agent."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from icegames.agents.players.protocol import BatchAgent
from icegames.envs import Positions
from icegames.envs.adapters.views import Sight, View
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

Network = Callable[[Tensor], tuple[Tensor, Tensor]]

_CHUNK = 2048  # games at a time, which keeps the layers' outputs in the CPU's cache


class NetworkAgent(BatchAgent):
    """Plays the network's likeliest legal move or, with `sample`, draws one from its policy."""

    weighs_cheaply = True

    def __init__(
        self, view: View, network: Network, seed: int | None, sample: bool = False
    ) -> None:
        super().__init__(view.setup)
        require(isinstance(sample, bool), "sample is true or false.")
        self.view, self.network, self.sample = view, network, sample
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for part, sight, logits, _ in self._think(positions):
            if self.sample:  # the largest logit after Gumbel noise is a draw from the softmax
                logits[sight.mask] += self._draws.gumbel(size=np.count_nonzero(sight.mask))
            actions[part] = sight.actions_for(logits.argmax(1))
        return actions

    def weigh(self, positions: Positions) -> Array:
        chances = np.zeros((len(positions), self.setup.action_count))
        for part, sight, logits, _ in self._think(positions):
            if self.sample:
                odds = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
                games, slots = sight.mask.nonzero()
                actions = slots if sight.actions is None else sight.actions[games, slots]
                chances[part][games, actions] = odds[games, slots] / odds.sum(1)[games]
            else:
                chances[part][np.arange(len(logits)), sight.actions_for(logits.argmax(1))] = 1
        return chances

    def estimate(self, positions: Positions) -> Array:
        """The reward that the player to act can expect, as the critic sees it."""
        estimates = np.empty(len(positions))
        for part, _, _, values in self._think(positions):
            estimates[part] = values
        return estimates

    def _think(self, positions: Positions) -> Iterator[tuple[slice, Sight, Array, Array]]:
        for first in range(0, len(positions), _CHUNK):
            part = slice(first, first + _CHUNK)
            games = positions.subset(part)
            sight = self.view.look(games, games.player)
            with torch.no_grad():
                logits, values = self.network(torch.from_numpy(sight.observation))
            masked = np.where(sight.mask, logits.cpu().numpy(), -np.inf)
            yield part, sight, masked, values.cpu().numpy()[:, 0]
