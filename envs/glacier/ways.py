"""The dry way to the goal, and who gets there first. *Steps* are the fewest dry steps to it."""

from icegames.envs.glacier.state import MAX_SIDE, Rules
from icegames.envs.glacier.water import shores
from icegames.envs.jit.bits import Square, column_of, leading_zeros, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import Squares, SquaresArray, around, only, rows_used
from icegames.envs.jit.structs import Struct, squares_field

_KEPT = 2 * MAX_SIDE  # layers. Only a spiral needs more, and then they take turns in a spare one.
_LONGEST = MAX_SIDE * MAX_SIDE


class Ways(Struct):
    """A breadth-first search from the goal, which goes only as far as it has been asked."""

    dry_from: int  # no water lies in this row or below it
    depth: int  # the last layer that is filled
    ice: Squares = squares_field()
    layers: SquaresArray = squares_field(_KEPT + 1)  # the ice within so many steps of the goal


@helper
def set_water(rules: Rules, ways: Ways, water: Squares) -> None:
    """Say which sheet the search is on. What it has found is kept if that is the same."""
    if ways.ice != rules.sheet - water:
        ways.ice, ways.layers[0] = rules.sheet - water, only(rules.goal, water)
        ways.depth, ways.dry_from = 0, 64 - leading_zeros(rows_used(water))


@helper
def layer_for(ways: Ways, steps: int) -> int:
    """The index in `layers` of the ice that is within `steps` of the goal."""
    if steps > ways.depth:
        reached, ice = ways.layers[ways.depth], ways.ice
        for depth in range(ways.depth + 1, steps + 1):
            ways.layers[min(depth, _KEPT)] = reached = around(reached) & ice
        ways.depth = min(steps, _KEPT - 1)
    return min(steps, _KEPT)


@helper
def straight_steps(rules: Rules, square: Square) -> int:
    """The steps from a square if no water is in the way."""
    return max(rules.height - 1 - row_of(square), rules.width - 1 - column_of(square))


@helper
def steps_at(rules: Rules, ways: Ways, square: Square) -> int:
    """The steps from a square of ice."""
    steps = straight_steps(rules, square)
    if row_of(square) < ways.dry_from:
        while square not in ways.layers[layer_for(ways, steps)] and steps < _LONGEST:
            steps += 1
    return steps


@helper
def steps_gained(rules: Rules, ways: Ways, steps: int, square: Square) -> int:
    """What a walk to `square` gains on a token that is `steps` from the goal: from -2 to 2."""
    if row_of(square) >= ways.dry_from:
        return steps - straight_steps(rules, square)
    gained = -2
    for layer in range(max(steps - 2, 0), steps + 2):  # quicker than a search that stops early
        gained += square in ways.layers[layer_for(ways, layer)]
    return gained


@helper
def nearest_steps(ways: Ways, squares: Squares) -> int:
    """The steps from the nearest of some squares of ice."""
    steps = 0
    while not squares & ways.layers[layer_for(ways, steps)] and steps < _LONGEST:
        steps += 1
    return steps


@helper
def shore_steps(rules: Rules, ways: Ways, square: Square) -> int:
    """The steps from the best shore of the lakes that a square is in or beside."""
    return nearest_steps(ways, shores(rules.sheet - ways.ice, square))


@helper
def steps_from(rules: Rules, ways: Ways, square: Square) -> int:
    """The steps from a square or, if that is water, from the best of its shore."""
    if square in ways.ice:
        return steps_at(rules, ways, square)
    return shore_steps(rules, ways, square)


@helper
def rounds_to_walk(steps: int) -> int:
    return (steps + 1) >> 1


@helper
def rounds_of_lead(own_steps: int, steps: int, moves_first: bool) -> float:
    """How much sooner than a rival a player arrives. The order of play counts for a half."""
    return rounds_to_walk(steps) - rounds_to_walk(own_steps) + (0.5 if moves_first else -0.5)
