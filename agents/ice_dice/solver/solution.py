"""`solve`, and the values that it gives."""

import functools
import weakref
from collections.abc import Mapping
from typing import Any, overload

import numpy as np

from icegames.agents.ice_dice.solver import cache
from icegames.agents.ice_dice.solver.kernels import MOVER, RIVAL
from icegames.agents.ice_dice.solver.layers import Layer, Side, estimate_layer, solve_layer
from icegames.agents.ice_dice.solver.moves import SLOTS_OF_ROLL, Moves
from icegames.agents.ice_dice.solver.plan import WON, Plan
from icegames.agents.players.protocol import setup_of
from icegames.envs import Positions, Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import require
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.views import NO_ACTION
from icegames.envs.ice_dice.state import CHOOSE
from icegames.envs.jit.memory import take_records
from icegames.envs.jit.threads import core_count, run_together

TIE = 1e-9  # actions this close in value are equally good
_WORTH_CACHING = 10_000  # positions; a smaller solution is not saved to disk
_SQUARES_FOR_THREADS = range(40, 500)  # threads gain nothing below, and fill memory above
_IN_USE: "weakref.WeakValueDictionary[str, Solution]" = weakref.WeakValueDictionary()


def solve(env: Any, *, progress: bool = True) -> "Solution":
    """Solve a two-player Ice Dice race, or load its solution from the cache.

    Args:
        env: An environment or a `Setup`.
        progress: Whether a long solve shows a progress bar on a terminal or in a notebook.

    Raises:
        IceGamesError: At once, if the game is too large or is not such a race. `solve_size`
            tells beforehand.
    """
    return Solution(Plan(setup_of(env).plain), progress)


def best_of(values: Array) -> Array:
    """Equal probabilities for the highest values along the last axis. NaN is never chosen."""
    best = values >= np.fmax.reduce(values, axis=-1, keepdims=True) - TIE
    probabilities: Array = best / np.maximum(best.sum(axis=-1, keepdims=True), 1)
    return probabilities


class Solution:
    """Win probabilities under perfect play with no time limit, each within 1e-6.

    A game that never ends counts as half a win for each player. `endless` says whether there
    is any position from which that can happen.
    """

    def __init__(self, plan: Plan, progress: bool, tolerance: float | None = None) -> None:
        """With a `tolerance` the values come from `estimate_layer`, and are never cached."""
        self.setup, self.plan, self.moves = plan.setup, plan, Moves(plan.squares)
        self._tolerance, self.endless = tolerance, False
        if tolerance is None:
            self._load_or_solve(progress)
        else:
            self._solve(progress)

    def _load_or_solve(self, progress: bool) -> None:
        plan, moves = self.plan, self.moves
        # The key includes every legal move, so a change to the rules cannot load a stale entry.
        key = cache.key_of(moves.targets, moves.landers, plan.stop, plan.rest, plan.array_index)
        loaded = _IN_USE.get(key)
        found = (loaded._arrays, loaded.endless) if loaded else cache.load(key)
        self._arrays: Array
        if found:
            self._arrays, self.endless = found
        else:
            self._solve(progress)
            if plan.positions >= _WORTH_CACHING:
                cache.save(key, self._arrays, self.endless)
        _IN_USE.setdefault(key, self)

    def value(self, position: Mapping[str, Any]) -> float:
        """player_0's chance to win from a position, given the roll shown.

        Args:
            position: An unfinished game, as `Table.position` or an env's `position` gives it.
        """
        best = max(self.action_values(position).values())
        return best if position["player"] == 0 else 1 - best

    @overload
    def action_values(self, position: Mapping[str, Any]) -> dict[int, float]: ...
    @overload
    def action_values(self, position: Positions) -> Array: ...
    def action_values(self, position: Mapping[str, Any] | Positions) -> dict[int, float] | Array:
        """For each legal action, the chance that the player who takes it goes on to win.

        Args:
            position: An unfinished game, as `Table.position` or an env's `position` gives it.
                Or `Positions`, such as a batch's.

        Returns:
            For one position, a dict by action. For `Positions`, float64 `[games, actions]` with the
            actions of their view. It is NaN for an illegal action, and where nobody is to act.
        """
        if isinstance(position, Positions):
            return self._values_in_view(position)
        table = Table(self.setup)
        table.load(position)
        values = self.rate(Positions(self.setup, table.states))[0]
        return {action: float(values[action]) for action in table.legal_actions()}

    @property
    def game_value(self) -> float:
        """player_0's chance before anything is chosen or rolled."""
        values = self.start_values
        if self.plan.options.starts == "random":
            return float(np.nanmean(values))
        if self.plan.options.starts == "choose":
            return float(np.nanmin(values, axis=1).max())
        return float(values[self.given_starts()])

    @functools.cached_property
    def first_mover(self) -> Array:
        """float64 `[gray, gray]`: the first mover's win probability, by the two starts.

        Gray squares are in reading order, and pairs that cannot occur are NaN.
        """
        grays, route = self.plan.squares.grays, self.plan.route[:, 0]
        first, second = np.meshgrid(grays, grays, indexing="ij")
        occurs = (first != second) & (route[first] >= 0) & (route[second] >= 0)
        first, second = first[occurs], second[occurs]
        probabilities = np.full(occurs.shape, np.nan)
        probabilities[occurs] = 1 - self._look_up(route[second], route[first], second, first)
        return probabilities

    @functools.cached_property
    def start_values(self) -> Array:
        """float64 `[gray, gray]`: like `first_mover`, but before the roll-off."""
        values: Array = (self.first_mover + 1 - self.first_mover.T) / 2
        return values

    def given_starts(self) -> tuple[int, int]:
        """The gray squares that the `starts` option lists, by number."""
        grays: list[Any] = [list(gray) for gray in self.plan.squares.board.gray_squares]
        first, second = map(grays.index, self.plan.options.starts)
        return first, second

    def rate(self, positions: Positions) -> Array:
        """`action_values` for many games: float64 `[games, actions]`, NaN where not legal."""
        require((positions.ending == NOT_OVER).all(), "The game is over, so nobody is to act.")
        require(not positions.states["chances"][positions.rows].any(), "A roll is pending.")
        # Spare slots hold action -1, and so write to a spare last column.
        values = np.full((len(positions), self.setup.action_count + 1), np.nan)
        choosing = positions.states["phase"][positions.rows] == CHOOSE
        homes = self.plan.squares.number[positions.states["homes"][positions.rows, :2]]
        if (self.plan.route[homes[~choosing], 0] < 0).any():
            return self._for_all_starts.rate(positions)
        if choosing.any():
            grays = np.searchsorted(self.plan.squares.grays, homes[choosing, 0])
            is_second = positions.player[choosing, None] == 1
            values[choosing, -1 - len(self.start_values) : -1] = np.where(
                is_second,
                1 - self.start_values[np.where(is_second[:, 0], grays, 0)],
                np.nanmin(self.start_values, axis=1),
            )
        actions, probabilities = self._rate_moves(positions.subset(~choosing))
        values[np.flatnonzero(~choosing)[:, None], actions] = probabilities
        return values[:, :-1]

    def _values_in_view(self, positions: Positions) -> Array:
        differences = self.setup.differences(positions.setup)
        require(not differences, f"This solution is for {differences}.")
        with positions.lock:
            states = take_records(positions.steady_states(), positions.rows)
        games = Positions(positions.setup, states)
        games = games.subset(~games.is_over & (games.chances == 0))
        rated = self.rate(games)
        if games.setup.observer.own_actions:
            offered = games.observed().actions
            rated = np.where(offered == NO_ACTION, np.nan, np.take_along_axis(rated, offered, 1))
        values = np.full((len(states), rated.shape[1]), np.nan)
        values[games.rows] = rated
        return values

    def before_roll(self, positions: Positions) -> Array:
        """float64 `[games]`: the win probability of a player who is about to roll."""
        squares, routes = self._squares_and_routes(positions)
        return 1 - self._look_up(routes[1], routes[0], squares[1], squares[0])

    def value_array(self, own: int, rival: int) -> Array:
        """`[own square, rival's square]` for a player on one route against one on another."""
        symmetry = self.plan.symmetries[self.plan.symmetry[own, rival]]
        values: Array = self._arrays[self.plan.array_index[own, rival]][np.ix_(symmetry, symmetry)]
        return values

    def side(self, own: int, rival: int) -> Side:
        """A perfect player in the layer of these routes."""
        stop, rest = self.plan.stop, self.plan.rest
        links = self.moves.links(stop[own], stop[rival])
        return Side(links, self.value_array(rest[own], rival), self.value_array(own, rest[rival]))

    @functools.cached_property
    def _for_all_starts(self) -> "Solution":
        """A loaded position may have other homes than those that the options give."""
        return solve(self.setup.with_options(starts="choose"))

    def _squares_and_routes(self, positions: Positions) -> tuple[Array, Array]:
        """The squares and the routes of the mover and the rival, each `[2, games]`."""
        plan, states, rows = self.plan, positions.states, positions.rows
        seats, number = np.stack([positions.player, 1 - positions.player]), plan.squares.number
        routes = plan.route[number[states["homes"][rows, seats]], states["progress"][rows, seats]]
        return number[states["tokens"][rows, seats]], routes

    def _rate_moves(self, positions: Positions) -> tuple[Array, Array]:
        plan, moves, states, rows = self.plan, self.moves, positions.states, positions.rows
        (mover, rival), routes = self._squares_and_routes(positions)
        slots = (mover * moves.count + rival)[:, None], SLOTS_OF_ROLL[states["roll"][rows] - 1]
        squares = np.divmod(moves.targets[slots], moves.count)
        own, other = (
            np.where((moves.landers[slots] == who) & plan.stop[left, square], plan.rest[left], left)
            for who, left, square in zip((MOVER, RIVAL), routes[..., None], squares, strict=True)
        )
        return moves.actions[slots], self._look_up(own, other, *squares)

    def _look_up(self, own: Array, rival: Array, square: Array, rival_square: Array) -> Array:
        plan = self.plan
        index, symmetry = plan.array_index[own, rival], plan.symmetry[own, rival]
        values: Array = self._arrays[
            index, plan.symmetries[symmetry, square], plan.symmetries[symmetry, rival_square]
        ]
        return values

    def _solve(self, progress: bool) -> None:
        plan, count = self.plan, self.moves.count
        self._arrays = np.zeros((plan.array_count, count, count))
        self._arrays[WON] = 1
        threads = min(core_count(), 4) if count in _SQUARES_FOR_THREADS else 1
        total = sum(map(len, plan.stages))
        with progress_bar(shown=progress, desc="Solving", total=total, delay=1, leave=False) as bar:
            for stage in plan.stages:
                for first in range(0, len(stage), threads):
                    layers = run_together(self._solve_layer, stage[first : first + threads])
                    self.endless |= any(layer.endless for layer in layers)
                    bar.update(len(layers))

    def _solve_layer(self, one: int, two: int) -> Layer:
        plan = self.plan
        sides = self.side(one, two), self.side(two, one)
        if self._tolerance is None:
            layer = solve_layer(sides, plan.options.goal)
        else:
            layer = estimate_layer(sides, self._tolerance)
        for pair, values in zip(((one, two), (two, one)), layer.arrays, strict=True):
            symmetry = plan.symmetries[plan.symmetry[pair]]
            self._arrays[plan.array_index[pair]][np.ix_(symmetry, symmetry)] = values
        return layer
