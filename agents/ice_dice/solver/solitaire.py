"""A player alone on the board: how long the race takes, and where a token gets stuck."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from icegames.agents.ice_dice.solver.kernels import FIRST_SLOT
from icegames.agents.ice_dice.solver.moves import SLOTS_OF_ROLL, Squares
from icegames.envs.common.arrays import Array

_GAIN = 1e-10  # the share of a value by which a move must be better to replace another


class Solitaire:
    def __init__(self, squares: Squares) -> None:
        self.squares = squares
        self._landings = squares.moves(squares.codes, None)[2].astype(np.int64)
        self._known: dict[bytes, Array] = {}

    def turns(self, home: int) -> Array:
        """The expected turns of best play from each square, with the whole race still to run."""
        turns, route = np.zeros(self.squares.count), b""
        for stop in self.squares.stops(np.array([home]))[0, ::-1]:
            route += np.packbits(stop).tobytes()
            if route not in self._known:
                self._known[route] = self._turns_to(stop, turns)
            turns = self._known[route]
        return turns

    def traps(self) -> list[tuple[int, int]]:
        """The squares from which only a six leads to the largest part of the board."""
        steps = self._landings[:, : FIRST_SLOT[5]]
        _, parts = connected_components(self._matrix(steps, np.ones(steps.shape)))
        outside = np.flatnonzero(parts != np.bincount(parts).argmax())
        return [self.squares.places[square] for square in outside]

    def _turns_to(self, stop: Array, afterwards: Array) -> Array:
        """Policy iteration, which is exact however long a maze is."""
        options = self._landings[:, SLOTS_OF_ROLL]  # [square, roll, option]
        # Policy iteration must start from a policy that arrives, as a uniformly random one does.
        turns = self._evaluate(options.reshape(len(options), -1), stop, afterwards)
        chosen = None
        while True:
            cost = np.where(stop, afterwards, turns)
            best = np.take_along_axis(options, cost[options].argmin(axis=2)[..., None], 2)[..., 0]
            if chosen is not None:
                better = cost[best] < cost[chosen] * (1 - _GAIN)
                if not better.any():
                    return turns
                best = np.where(better, best, chosen)
            chosen, turns = best, self._evaluate(best, stop, afterwards)

    def _evaluate(self, landings: Array, stop: Array, afterwards: Array) -> Array:
        """Expected turns when each of a square's `landings` is equally likely."""
        arrives = stop[landings]
        going_on = self._matrix(landings, ~arrives / landings.shape[1])
        costs = 1 + (arrives * afterwards[landings]).mean(axis=1)
        turns: Array = spsolve(sparse.eye_array(len(stop), format="csr") - going_on, costs)
        return turns

    def _matrix(self, landings: Array, weights: Array) -> sparse.csr_array:
        count, width = landings.shape
        places = np.repeat(np.arange(count), width), landings.ravel()
        return sparse.csr_array((weights.ravel(), places), shape=(count, count))
