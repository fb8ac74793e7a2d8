"""The exact best reply to an agent, as an agent."""

import functools
import threading
from typing import Any

import numpy as np

from icegames.agents.ice_dice.solver.policy_values import PolicyValues
from icegames.agents.ice_dice.solver.queries import Matchup, PolicyQueries
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.players.protocol import BatchAgent, RatingAgent
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.state import CHOOSE

# Solving writes to scratch states and asks the target, which may itself be a best reply.
_SOLVING = threading.RLock()


class BestReply(RatingAgent):
    """Wins as often as is possible against `target`, which is shown the turn counter `turn`.

    Each pair of homes is solved when it is first met, so `target` must not change meanwhile.
    """

    name = "best reply"
    weighs_cheaply = True

    def __init__(self, setup: Setup, target: BatchAgent, turn: int) -> None:
        super().__init__(setup)
        self._target, self._turn = target, turn
        self._values: dict[Matchup, Array] = {}
        self._starts: dict[int | None, Array] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solver"}

    @functools.cached_property
    def _solver(self) -> PolicyValues:
        solution = solve(self.setup, progress=False)
        return PolicyValues(solution, PolicyQueries(self._target, solution, self._turn, self.setup))

    def seed(self, seed: int | None) -> None:
        """There is nothing to restart."""

    def choose(self, positions: Positions) -> Array:
        actions: Array = self.rate(positions).argmax(axis=1)
        return actions

    def weigh(self, positions: Positions) -> Array:
        probabilities: Array = np.eye(self.setup.action_count)[self.choose(positions)]
        return probabilities

    def rate(self, positions: Positions) -> Array:
        """Its own probability to win after each legal action."""
        squares = self._solver.plan.squares
        ratings = np.full((len(positions), self.setup.action_count), -np.inf)
        choosing = positions.states["phase"][positions.rows] == CHOOSE
        for i in np.flatnonzero(choosing):
            taken = squares.number[positions.states["homes"][positions.rows[i], 0]]
            first = int(squares.grays.searchsorted(taken)) if positions.player[i] else None
            with _SOLVING:
                ratings[i, -len(squares.grays) :] = self._rate_starts(first)

        after, game, action = positions.subset(~choosing).with_view("plain").afterstates()
        game = np.flatnonzero(~choosing)[game]
        seats = after.rows, np.stack([positions.player[game], 1 - positions.player[game]])
        homes = squares.grays.searchsorted(squares.number[after.states["homes"][seats]])
        places = np.vstack(
            [after.states["progress"][seats], squares.number[after.states["tokens"][seats]]]
        )
        matchups = np.stack([seats[1][1], homes[1], homes[0]], axis=1)
        for matchup in np.unique(matchups, axis=0):
            met = (matchups == matchup).all(axis=1)
            with _SOLVING:
                values = self._values_of(Matchup(*matchup.tolist()))
            ratings[game[met], action[met]] = values[tuple(places[:, met])]
        return ratings

    def _values_of(self, matchup: Matchup) -> Array:
        """Just after its move: `[own progress, the target's, own square, the target's]`."""
        if matchup not in self._values:
            goal, count = self._solver.goal, self._solver.plan.squares.count
            values = np.zeros((goal + 1, goal + 1, count, count), np.float32)
            values[goal] = 1
            for (theirs, own), layer in self._solver.solve(matchup, False, None)[False].items():
                values[own, theirs] = layer.arrays[1]
            self._values[matchup] = values
        return self._values[matchup]

    def _rate_starts(self, first: int | None) -> Array:
        """Each gray square as the first start, or as the second once `first` is taken."""
        if first not in self._starts:
            solver, count = self._solver, len(self._solver.plan.squares.grays)
            ratings = np.full(count, -np.inf)
            for own in (gray for gray in range(count) if gray != first):
                homes = solver.queries.starts(own) if first is None else np.eye(count)[first]
                ratings[own] = 1 - sum(
                    homes[home]
                    * solver.play(Matchup(int(first is None), home, own), False, None)[1]
                    for home in np.flatnonzero(homes > 1e-8).tolist()
                )
            self._starts[first] = ratings
        return self._starts[first]
