"""What each move is worth: exactly if the game can be solved, and otherwise by `expert`."""

import functools
import weakref
from typing import NamedTuple

from icegames.agents import make_agent
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.players.game_modules import ValueFunction
from icegames.agents.players.value.expert import ExpertAgent
from icegames.agents.registry import built_in, solver_of
from icegames.envs import IceGamesError, Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.scripts.web.commentary import commentary_for
from icegames.scripts.web.players import solver_refusal
from icegames.scripts.web.preparing import solving

_SIMULATIONS = 300
_CLOSER_SIMULATIONS = 1500  # for a move that looks like a mistake
# A share of the range of the rewards. With more simulations, 99 in 100 differences between the
# values of two moves change by less than this.
_NOISE = 0.05


class Rating(NamedTuple):
    """What the mover may expect after a move."""

    reward: float
    place_chances: list[float]


Ratings = dict[int, Rating]  # by action, the best first


class ExactRater:
    source = "exact"

    def __init__(self, setup: Setup) -> None:
        with solving():
            self._solution = solve(setup, progress=False)
        self.values: ValueFunction = solver_of(setup).value_function(setup)

    def rate(self, table: Table) -> Ratings:
        chances = self._solution.action_values(table.position())
        ranked = sorted(chances, key=chances.__getitem__, reverse=True)
        return {action: Rating(2 * chances[action] - 1, [chances[action]]) for action in ranked}

    def cost(self, table: Table, action: int) -> float:
        """The expected reward that a move gives away."""
        return _gap(ratings := self.rate(table), next(iter(ratings)), action)


class ExpertRater:
    """It counts simulations and not seconds, so a position always gets the same answer."""

    source = "search"

    def __init__(self, setup: Setup) -> None:
        agent = make_agent(built_in("expert"), setup)
        if not isinstance(agent, ExpertAgent):
            raise IceGamesError(f"There is no coach for {setup.in_words()}.")
        least, most = setup.options.reward_range
        self._agent, self._noise = agent, _NOISE * (most - least)
        self._known: weakref.WeakKeyDictionary[Table, dict[int, Ratings]]
        self._known = weakref.WeakKeyDictionary()

    def values(self, positions: Positions) -> tuple[Array, Array]:
        return self._agent.first_chances_and_values(positions)

    def rate(self, table: Table, simulations: int = _SIMULATIONS) -> Ratings:
        known = self._known.setdefault(table, {})
        if simulations not in known:
            found = self._agent.analyse(table, simulations=simulations)
            ratings = map(Rating, found.values.tolist(), found.place_chances.tolist())
            known[simulations] = dict(zip(found.actions.tolist(), ratings, strict=True))
        return known[simulations]

    def cost(self, table: Table, action: int) -> float:
        """The expected reward that a move gives away; 0 unless a closer look clearly agrees."""
        best = next(iter(ratings := self.rate(table)))
        if (first := _gap(ratings, best, action)) <= self._noise:
            return 0.0
        second = _gap(self.rate(table, _CLOSER_SIMULATIONS), best, action)
        return second if second > max(self._noise, abs(first - second)) else 0.0


@functools.lru_cache(maxsize=8)
def rater_for(setup: Setup) -> ExactRater | ExpertRater:
    return ExpertRater(setup) if solver_refusal(setup) else ExactRater(setup)


def source_of(setup: Setup) -> dict[str, str | bool]:
    """Where the values come from, and whether they allow for the time limit."""
    source = rater_for(setup).source
    is_counted = source != ExactRater.source and commentary_for(setup).COUNTS_TIME_LIMIT
    return {"source": source, "counts_time_limit": is_counted}


def _gap(ratings: Ratings, better: int, worse: int) -> float:
    return ratings[better].reward - ratings[worse].reward
