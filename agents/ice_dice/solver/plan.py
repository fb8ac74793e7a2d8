"""Which value arrays a solution needs, and whether that is too many.

A *route* is the stops that a player has left, each as a set of squares. Values depend on homes
and progress only through the two routes. Where a symmetry of the board takes one pair of routes
to another, both share a value array.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from icegames.agents.ice_dice.solver.moves import Squares, race_options
from icegames.agents.players.protocol import setup_of
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.jit.bits import to_square

MAX_SQUARES = 1000
MAX_POSITIONS = 30_000_000
MAX_ARRAYS = 20_000
DONE = 0  # the route of a player who has won
LOST, WON = 0, 1  # the indices of the all-zero and all-one value arrays

_INSTEAD = "Use the 'expert' agent, and `icegames evaluate` or `exploit --method learned`."


class UnsolvableError(IceGamesError):
    """The game is too large for the solver, or is not a two-player race on one board."""

    def __init__(self, message: str, positions: int = 0) -> None:
        super().__init__(message)
        self.positions = positions


@dataclass(frozen=True)
class Size:
    """What a solve would take.

    Attributes:
        positions: How many it would solve, counted before the roll.
        refusal: The message that `solve` would raise, or None.
    """

    positions: int
    refusal: str | None = None


def solve_size(env: Any) -> Size:
    """Learn in milliseconds how large `solve(env)` is, or why it would be refused.

    Args:
        env: An environment or a `Setup`.
    """
    setup = setup_of(env)
    try:
        return Size(Plan(setup).positions)
    except IceGamesError as error:
        return Size(error.positions if isinstance(error, UnsolvableError) else 0, str(error))


class Plan:
    """The routes of a race, the value array of each pair of them, and the order to solve in."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.options = setup, race_options(setup)
        self.squares = squares = Squares(setup)
        self._refuse_other_games()
        starts = self.options.starts
        given = [to_square(start) for start in starts] if isinstance(starts, list) else []
        self.homes: Array = np.sort(squares.number[given]) if given else squares.grays
        owners = self._list_routes()
        self._share_arrays(owners)

    @property
    def positions(self) -> int:
        return (self.array_count - 2) * self.squares.count**2

    def _refuse_other_games(self) -> None:
        options, count = self.options, self.squares.count
        players, goal = options.players, options.goal
        size = math.perm(count, players) * goal**players
        if options.aim.has_hill:
            size *= (count - len(self.squares.grays)) * options.hill_turns
        if options.boards:
            raise UnsolvableError(
                "boards draws a board for every game, and a solution is for one board. "
                "Solve each by itself with the board option, or use 'search'."
            )
        if options.is_generated:
            raise UnsolvableError(
                "board='generated' draws a new board for every game, and a solution is for one "
                "board. Use `exploit --method learned`, or save one with `icegames board generate` "
                "and give it as --board. A run then needs :transfer=true."
            )
        if options.aim.has_hill or players > 2:
            what = options.aim.title if options.aim.has_hill else "A race"
            raise UnsolvableError(
                f"{what} with {players} players has about {_amount(size)} positions on this "
                f"board, and the solver takes only races of two players. {_INSTEAD}",
                size,
            )
        if count > MAX_SQUARES:
            raise UnsolvableError(
                f"This board has {count:,} open squares ({_amount(size)} positions for each pair "
                f"of starts), and the solver's limit is {MAX_SQUARES:,} squares. {_INSTEAD}",
                size,
            )

    def _list_routes(self) -> list[set[int]]:
        """Number the routes. Returns, for each, the homes whose players can be on it."""
        squares, goal = self.squares, self.options.goal
        self.route = np.full((squares.count, goal + 1), -1)  # by home and progress
        self.route[self.homes, goal] = DONE
        self._known: dict[tuple[bytes, int], int] = {}  # route numbers, by first stop and rest
        stops, rests, lengths = [np.zeros(squares.count, bool)], [DONE], [0]
        owners: list[set[int]] = [set()]
        for home, all_stops in zip(self.homes.tolist(), squares.stops(self.homes), strict=True):
            for progress in reversed(range(goal)):
                rest = int(self.route[home, progress + 1])
                route = self._known.setdefault((all_stops[progress].tobytes(), rest), len(stops))
                if route == len(stops):
                    stops.append(all_stops[progress])
                    rests.append(rest)
                    lengths.append(goal - progress)
                    owners.append(set())
                self.route[home, progress] = route
                owners[route].add(home)
        self.stop, self.rest, self._lengths = np.array(stops), np.array(rests), lengths
        return owners

    def _share_arrays(self, owners: list[set[int]]) -> None:
        """Array `array_index[own, rival]` is read through `symmetries[symmetry[own, rival]]`."""
        count, symmetries = len(owners), self.squares.symmetries()
        # Refuse early on a lower bound, which assumes that the symmetries share out arrays evenly.
        self._refuse_too_many((count - 1) * (count - 1 - self.options.goal) // len(symmetries))
        self.symmetries = np.array([np.argsort(symmetry) for symmetry in symmetries])
        images = [self._images(symmetry) for symmetry in self.symmetries]
        self.array_index = np.full((count, count), -1)
        self.symmetry = np.zeros((count, count), np.int64)
        self.array_index[:, DONE], self.array_index[DONE] = LOST, WON
        self.array_count = 2
        stages: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for one in range(1, count):
            for two in range(one, count):
                if self.array_index[one, two] >= 0 or len(owners[one] | owners[two]) < 2:
                    continue
                stages[self._lengths[one] + self._lengths[two]].append((one, two))
                self._add_array(one, two, images)
                if self.array_index[two, one] < 0:
                    self._add_array(two, one, images)
        self._refuse_too_many(self.array_count - 2)
        # The layers of a stage need only earlier stages.
        self.stages = [stages[length] for length in sorted(stages)]

    def _add_array(self, own: int, rival: int, images: list[list[int]]) -> None:
        for symmetry, image in enumerate(images):
            pair = image[own], image[rival]
            if min(pair) >= 0 and self.array_index[pair] < 0:
                self.array_index[pair], self.symmetry[pair] = self.array_count, symmetry
        self.array_count += 1

    def _images(self, symmetry: Array) -> list[int]:
        """The route that a symmetry makes of each route; -1 if no player can have it."""
        images = [DONE]
        for stop, rest in zip(self.stop[1:], self.rest[1:], strict=True):
            images.append(self._known.get((stop[symmetry].tobytes(), images[rest]), -1))
        return images

    def _refuse_too_many(self, arrays: int) -> None:
        positions = arrays * self.squares.count**2
        if positions > MAX_POSITIONS or arrays > MAX_ARRAYS:
            raise UnsolvableError(
                f"This race has at least {_amount(positions)} positions in {arrays:,} arrays, "
                f"and the solver's limits are {_amount(MAX_POSITIONS)} and {MAX_ARRAYS:,}. "
                "Give `starts` two squares, shorten the race, or use the 'search' agent.",
                positions,
            )


def _amount(count: int) -> str:
    if count < 10**6:
        return f"{count:,}"
    return f"{count / 10**6:,.1f} million" if count < 10**10 else f"{float(count):.1e}"
