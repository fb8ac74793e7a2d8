"""Solving one layer: all positions in which both players have the same stops left.

A *value array* `[own square, rival's square]` holds the win probability of a player who has just
moved, before the rival rolls. Nobody loses a stop, so a layer needs only the layers after it.
"""

import warnings
from typing import NamedTuple

import numpy as np

from icegames.agents.ice_dice.solver.kernels import SLOTS, sweep
from icegames.envs.common.arrays import Array

ERROR = 1e-6
MAX_ROUNDS = 20_000
BEST_MOVES = np.zeros((0, SLOTS))
_CONVERGED = 1e-13


class Side(NamedTuple):
    """One player in a layer."""

    links: Array
    own_reached: Array  # their value array once they have reached their stop
    rival_reached: Array  # and once the rival has
    policy: Array = BEST_MOVES  # `[pair, slot]`, summing to 1 for each roll


class Layer(NamedTuple):
    arrays: tuple[Array, Array]
    endless: bool  # whether play can go on for ever from somewhere in it


def solve_layer(sides: tuple[Side, Side], goal: int) -> Layer:
    """Close in on the values from below and above, so that the gap bounds the error.

    Where the bounds stop short of each other, play can go on for ever. The values are then those
    of a game with a longer and longer time limit, at which each player gets a half.
    """
    # A game passes through fewer than 2 * goal layers, and their errors at worst add up.
    tolerance = ERROR / (4 * goal)
    arrays, met = _iterate(sides, (0.0, 1.0), tolerance)
    return Layer(arrays, False) if met else Layer(_iterate(sides, (0.5, 0.5), -1.0)[0], True)


def _iterate(
    sides: tuple[Side, Side], bounds: tuple[float, float], tolerance: float
) -> tuple[tuple[Array, Array], bool]:
    count = len(sides[0].own_reached)
    values = np.empty((2, 3, count, count, 2))
    for own, side in zip(values, sides, strict=True):
        own[0], own[1], own[2] = bounds, side.own_reached[..., None], side.rival_reached[..., None]
    first, second = values.reshape(2, -1, 2)
    for _ in range(MAX_ROUNDS):
        one = sweep(sides[0].links, sides[0].policy, count, first, second)
        two = sweep(sides[1].links, sides[1].policy, count, second, first)
        gap, change = max(one[0], two[0]), max(one[1], two[1])
        if gap <= tolerance or change <= _CONVERGED:
            break
    else:
        if tolerance < 0 and change * MAX_ROUNDS > ERROR:
            warnings.warn(
                f"Games on this board can last so long that the values still moved after "
                f"{MAX_ROUNDS:,} turns each. They are those of a game with that time limit.",
                stacklevel=1,
            )
    arrays = values[:, 0].mean(axis=-1).clip(0, 1)
    return (arrays[0], arrays[1]), gap <= tolerance
