"""Taking the luck out of results, as backgammon programs do.

A roll's luck is the value of the position after it, less the mean value over all its outcomes.
That averages 0 whatever the value function, so a result less its luck has the same expectation.

Where an agent's policy is known, a position is worth what the agent would make of it, and the
agent's own random choices count as rolls. That is the idea of poker's AIVAT estimator.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from icegames.agents.players.game_modules import ValueFunction
from icegames.agents.players.protocol import BatchAgent, game_probabilities
from icegames.envs import Positions, Setup
from icegames.envs.adapters.positions import after
from icegames.envs.adapters.records import Record
from icegames.envs.adapters.replaying import Steps, joined, replay_together
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief

# What is valued for each seat: its probability p of first place, its reward, and p(1 - p). The
# last is high while the game is open. Skill counts most then, so a roll that keeps a game open
# favours the stronger agent.
FIRST, REWARD, OPENNESS = range(3)
MAX_CHANCES = 400  # a chance step with more, such as drawing a board, keeps its luck
_MAX_CHOICES = 100  # so does an agent's random choice among more actions
_STEPS_AT_ONCE, _ROUNDS_AT_ONCE = 512, 128
_RIDGE_STRENGTH = 2  # the penalty in `without_luck` weighs as much as this many deals


class LuckEstimator:
    """Measures the luck in finished games.

    Args:
        value_function: Values unfinished positions.
        agents: Those who played, as the lineups number them.
    """

    def __init__(self, value_function: ValueFunction, agents: Sequence[BatchAgent]) -> None:
        self._value_function, self._setup = value_function, agents[0].setup.plain
        self._known = {i: agent for i, agent in enumerate(agents) if agent.weighs_cheaply}

    def luck(self, records: Sequence[Record], lineups: Array) -> Array:
        """`[games, players, 3]`: what chance added to each seat's three values."""
        luck = np.zeros((len(records), self._setup.players, 3))
        for games, before, taken in _steps(self._setup, records):
            chances = before.chances
            for kind, luck_of in (
                ((chances > 1) & (chances <= MAX_CHANCES), self._luck_of_rolls),
                (chances == 0, self._luck_of_choices),
            ):
                found = luck_of(before.subset(kind), taken[kind], lineups[games[kind]])
                np.add.at(luck, games[kind], found)
        return luck

    def _luck_of_rolls(self, before: Positions, fell: Array, lineups: Array) -> Array:
        chances = before.chances
        rows, outcomes = np.nonzero(np.arange(chances.max(initial=0)) < chances[:, None])
        rolled = after(before.subset(rows), self._setup.loops.roll, outcomes)
        values = self._values_as_played(rolled, lineups[rows])
        return _totals(len(before), rows, (outcomes == fell[rows]) - 1 / chances[rows], values)

    def _luck_of_choices(self, before: Positions, chosen: Array, lineups: Array) -> Array:
        rows, actions, probabilities = self._policies(before, lineups, fewest=2)
        values = self._values(after(before.subset(rows), self._setup.loops.play, actions))
        return _totals(len(before), rows, (actions == chosen[rows]) - probabilities, values)

    def _values_as_played(self, positions: Positions, lineups: Array) -> Array:
        rows, actions, probabilities = self._policies(positions, lineups, fewest=1)
        moved = self._values(after(positions.subset(rows), self._setup.loops.play, actions))
        values = _totals(len(positions), rows, probabilities, moved)
        unknown = np.bincount(rows, minlength=len(positions)) == 0
        values[unknown] = self._values(positions.subset(unknown))
        return values

    def _policies(
        self, positions: Positions, lineups: Array, fewest: int
    ) -> tuple[Array, Array, Array]:
        """Each row, action and probability where a known policy picks among a few actions."""
        acting = (positions.chances == 0) & ~positions.is_over
        due = np.where(acting, lineups[np.arange(len(lineups)), positions.player * acting], -1)
        found = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
        for index, agent in self._known.items():
            if len(own := np.flatnonzero(due == index)):
                policy = game_probabilities(agent, positions.subset(own))
                choices = np.count_nonzero(policy, axis=1)
                policy[(choices < fewest) | (choices > _MAX_CHOICES)] = 0
                rows, actions = policy.nonzero()
                found.append((own[rows], actions, policy[rows, actions]))
        rows, actions, probabilities = map(np.concatenate, zip(*found, strict=True))
        return rows, actions, probabilities

    def _values(self, positions: Positions) -> Array:
        """`[positions, players, 3]`. A finished game has its own result."""
        over, players = positions.is_over, self._setup.players
        values, ended = np.empty((len(positions), players, 3)), positions.subset(over).scores()
        values[over, :, FIRST], values[over, :, REWARD] = ended.standings == 1, ended.payoffs
        if len(live := positions.subset(~over)):
            given, shape = self._value_function(live), (len(live), players)
            if not (
                isinstance(given, tuple | list)
                and [np.shape(part) for part in given] == [shape, shape]
                and np.isfinite(given).all()
            ):
                raise IceGamesError(
                    "A value function gives each seat's probability of first place and its "
                    f"expected reward: two finite arrays of shape {shape}. Got {brief(given)}."
                )
            values[~over, :, FIRST], values[~over, :, REWARD] = given
        values[..., OPENNESS] = values[..., FIRST] * (1 - values[..., FIRST])
        return values


def without_luck(results: Array, luck: Array, deals: Array) -> Array:
    """Each result less its luck, which is weighted so as to leave the least variance.

    A deal's weights are fitted on the other deals alone. They are thus independent of the luck
    that they multiply, and add no bias.

    Args:
        results: `[games]`.
        luck: `[games, 2]`: the luck in the results' own units, and in `OPENNESS`.
        deals: `[games]`: the number of each one's deal.
    """
    deals = np.unique(deals, return_inverse=True)[1]
    sizes, result = np.bincount(deals)[:, None], np.bincount(deals, results)[:, None]
    lucky = np.column_stack([np.bincount(deals, kind) for kind in luck.T])
    if len(sizes) == 1:
        return np.asarray(results - luck[:, 0])

    def others(values: Array) -> Array:
        """For each deal, the sum over all the others."""
        return np.asarray(values.sum(axis=0) - values)

    covariance = others(result * lucky) - others(result) / others(sizes) * others(sizes * lucky)
    variance = others(lucky[:, :, None] * lucky[:, None, :])
    # Ridge regression towards the weights 1 and 0, which are right if the value function is.
    ridge = _RIDGE_STRENGTH * others(lucky**2) / (len(sizes) - 1) + 1e-9
    left, right = variance + ridge[..., None] * np.eye(2), covariance + ridge * [1, 0]
    # A few deals with next to no luck could give any weights at all.
    weights = np.linalg.solve(left, right[..., None])[..., 0].clip([0, -2], [2, 2])
    return np.asarray(results - (weights[deals] * luck).sum(axis=1))


def _steps(setup: Setup, records: Sequence[Record]) -> Iterator[Steps]:
    """Every step of every game, in chunks. A game's lie together, since they share its maps."""
    rolls = [iter(record.rolls) for record in records]
    actions = [record.actions for record in records]
    rounds = replay_together(setup, actions, lambda game, _: next(rolls[game]))
    while some := list(itertools.islice(rounds, _ROUNDS_AT_ONCE)):
        games, before, taken = zip(*some, strict=True)
        every = Steps(np.concatenate(games), joined(before), np.concatenate(taken))
        order = every.games.argsort(kind="stable")
        for part in np.array_split(order, len(order) // _STEPS_AT_ONCE + 1):
            yield Steps(every.games[part], every.before.subset(part), every.taken[part])


def _totals(count: int, rows: Array, weights: Array, values: Array) -> Array:
    """For each of `count` rows, the weighted sum of the values that belong to it."""
    totals = np.zeros((count, *values.shape[1:]))
    np.add.at(totals, rows, weights[:, None, None] * values)
    return totals
