"""A value network as an agent."""

import functools
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.value import (
    FATES,
    FIRST,
    OUTPUTS,
    REWARD,
    ValueNetwork,
    new_network,
    start_from_guess,
)
from icegames.agents.players.protocol import RatingAgent
from icegames.agents.players.scratch import ScratchPool
from icegames.agents.players.value.inputs import ValueInputs, encoding_for
from icegames.agents.players.value.lookahead import Evaluator, look_ahead, new_evaluator
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.jit.compile import entry
from icegames.envs.jit.modules import PicklesModules


def network_for(inputs: ValueInputs, setup: Setup, spec: ValueSpec, seed: int = 0) -> ValueNetwork:
    """A new network with the inputs of this set-up."""
    encoding = encoding_for(inputs, setup, spec)
    network = new_network(encoding.dense, encoding.sparse, spec.width, spec.depth, seed)
    if encoding.guess is not None:
        start_from_guess(network, encoding.guess)
    return network


@entry
def _look_at_all(
    evaluator: Evaluator, states: Array, rows: Array, chooses: bool, values: Array, moves: Array
) -> None:
    for i in range(len(rows)):
        moves[i] = look_ahead(evaluator, states[rows[i]], chooses, values[i])


class ValueAgent(RatingAgent, PicklesModules):
    """Plays the move whose result its network values most. It has no randomness.

    Args:
        inputs: What the game tells the network.
        setup: The game and options to play.
        spec: The network's shape.
        weights: Its weights, which are copied.
    """

    weighs_cheaply = True

    def __init__(self, inputs: ValueInputs, setup: Setup, spec: ValueSpec, weights: Array) -> None:
        super().__init__(setup)
        self.inputs, self.spec, self.weights = inputs, spec, weights.copy()
        self._evaluators: ScratchPool[Evaluator] = ScratchPool()

    @functools.cached_property
    def network(self) -> ValueNetwork:
        """What all its evaluators run."""
        network = network_for(self.inputs, self.setup, self.spec)
        network.weights[:] = self.weights
        return network

    def evaluator(self) -> AbstractContextManager[Evaluator]:
        """Borrow one that no other thread is using."""
        return self._evaluators.borrow(self._new_evaluator)

    def _new_evaluator(self, is_frozen: bool = False) -> Evaluator:
        encoding = encoding_for(self.inputs, self.setup, self.spec)
        return new_evaluator(self.inputs, self.setup, encoding, self.network, is_frozen)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, str]]:
        values, modules = super().__getstate__()
        values.pop("network", None)  # a pickle would lose the alignment of its weights
        return values, modules

    def seed(self, seed: int | None) -> None:
        """There is nothing to restart."""

    def choose(self, positions: Positions) -> Array:
        return self.look(positions, chooses=True)[1]

    def weigh(self, positions: Positions) -> Array:
        chances = np.zeros((len(positions), self.setup.action_count))
        chances[np.arange(len(positions)), self.choose(positions)] = 1
        return chances

    def rate(self, positions: Positions) -> Array:
        after, games, actions = positions.afterstates()
        values = self.values(after)
        ratings = np.full((len(positions), self.setup.action_count), -np.inf)
        ratings[games, actions] = values[np.arange(len(games)), positions.player[games]]
        return ratings

    def values(self, env: Any) -> Array:
        """Each seat's expected total reward for the game, as the network sees it.

        Args:
            env: Whatever `act` takes. A game may also be over, or waiting for a roll.

        Returns:
            float64 `[players]`, or `[games, players]` for a batch, a vector env or `Positions`.
        """
        return self._outputs(env)[..., REWARD]

    def fate_chances(self, env: Any) -> Array:
        """Like `values`, with a last axis of six chances for how the game ends for the seat.

        They are: first, second, third, a later place, out (lost, eaten or forfeited), and still
        playing when the game is stopped by its time limit or by a rival's forfeit.
        """
        return self._outputs(env)[..., :FATES]

    def first_chances_and_values(self, positions: Positions) -> tuple[Array, Array]:
        """Both at the cost of one, as `adjust_luck` takes them: each is `[games, players]`."""
        outputs = self._outputs(positions)
        return outputs[..., FIRST], outputs[..., REWARD]

    def _outputs(self, env: Any) -> Array:
        positions, single = self._positions(env)
        outputs = self.look(positions, chooses=False)[0].astype(np.float64)
        return outputs[0] if single else outputs

    def look(self, positions: Positions, chooses: bool) -> tuple[Array, Array]:
        """`look_ahead` in each game: the values `[games, players, OUTPUTS]`, and the moves."""
        values = np.empty((len(positions), self.setup.players, OUTPUTS), np.float32)
        moves = np.empty(len(positions), np.int64)
        with self.evaluator() as evaluator, positions.lock:
            _look_at_all(
                evaluator, positions.steady_states(), positions.rows, chooses, values, moves
            )
        return values, moves
