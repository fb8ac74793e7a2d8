"""Solving one layer: all positions in which both players have the same stops left.

A *value array* `[own square, rival's square]` holds the win probability of a player who has just
moved, before the rival rolls. Progress is never lost, so a layer depends only on later layers.
"""

import warnings
from typing import NamedTuple

import numpy as np

from icegames.agents.ice_dice.solver.kernels import SLOTS, sweep
from icegames.envs.common.arrays import Array

ERROR = 1e-6
MAX_ROUNDS = 20_000
BEST_MOVES = np.zeros((0, SLOTS))  # in place of a policy: always take the best move
_CONVERGED = 1e-13


class Side(NamedTuple):
    """One player in a layer."""

    links: Array  # `[pair, slot]`: see `Moves.links`
    own_reached: Array  # their value array once they have reached their stop
    rival_reached: Array  # their value array once the rival has reached the rival's stop
    policy: Array = BEST_MOVES  # `[pair, slot]`, summing to 1 for each roll


class Layer(NamedTuple):
    arrays: tuple[Array, Array]
    endless: bool  # whether play can go on for ever from somewhere in it


def solve_layer(sides: tuple[Side, Side], goal: int) -> Layer:
    """Run value iteration from below and from above, so that the gap bounds the error.

    If the two bounds stop short of each other, play can go on for ever. The values are then the
    limit of those under a longer and longer time limit, at which each player gets a half.
    """
    # A game passes through fewer than 2 * goal layers, and their errors at worst add up.
    tolerance = ERROR / (4 * goal)
    arrays, gap, _ = _iterate(sides, (0.0, 1.0), tolerance, _CONVERGED)
    if gap <= tolerance:
        return Layer(arrays, False)
    arrays, _, change = _iterate(sides, (0.5, 0.5), -np.inf, _CONVERGED)
    if change * MAX_ROUNDS > ERROR:
        warnings.warn(
            f"Games on this board can last so long that the values still moved after "
            f"{MAX_ROUNDS:,} turns each. They are those of a game with that time limit.",
            stacklevel=1,
        )
    return Layer(arrays, True)


def estimate_layer(sides: tuple[Side, Side], tolerance: float) -> Layer:
    """Run value iteration until a round moves no value by more than `tolerance`.

    This is much quicker than `solve_layer`, but neither bounds the error nor detects endless play.
    """
    return Layer(_iterate(sides, (0.5, 0.5), -np.inf, tolerance)[0], False)


def _iterate(
    sides: tuple[Side, Side], bounds: tuple[float, float], final_gap: float, final_change: float
) -> tuple[tuple[Array, Array], float, float]:
    """Returns the value arrays, the widest gap between the bounds, and the last round's change."""
    count = len(sides[0].own_reached)
    values = np.empty((2, 3, count, count, 2))  # [side, who reaches a stop, square, square, bound]
    for own, side in zip(values, sides, strict=True):
        own[0], own[1], own[2] = bounds, side.own_reached[..., None], side.rival_reached[..., None]
    first, second = values.reshape(2, -1, 2)
    for _ in range(MAX_ROUNDS):
        one = sweep(sides[0].links, sides[0].policy, count, first, second)
        two = sweep(sides[1].links, sides[1].policy, count, second, first)
        gap, change = max(one[0], two[0]), max(one[1], two[1])
        if gap <= final_gap or change <= final_change:
            break
    arrays = values[:, 0].mean(axis=-1).clip(0, 1)
    return (arrays[0], arrays[1]), gap, change
