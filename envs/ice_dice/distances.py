"""How far each square is from a player's goal. Maps are made on demand and kept in the workspace.

The workspace has a row a map: LAYERS values for each cell, then the columns of the cache in `maps`.
A row may be reused for another map, so read it before asking for the next.
"""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice import maps, reach
from icegames.envs.ice_dice.objectives import anchor_of, is_on_stop, stop_of
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import FIRST_STEP, HOME, OFFSET, STEP_ROLL, Rules, State
from icegames.envs.jit.bits import NOWHERE, STRIDE, Square, column_of, has_square, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats

FAR = 4096.0  # beyond any way on any board
LAYERS = 3
UNKNOWN = -1.0  # in the layers after the first, which are filled a square at a time

_LEAST_BYTES, _MOST_BYTES = 48 * 2**20, 2**30  # only the rows in use take memory
_ROWS_A_MAP = 8  # room for the starts that were only weighed, and for boards that are done with


def workspace_shape(options: Options, games: int) -> tuple[int, int]:
    width = LAYERS * options.rows * options.columns + maps.COLUMNS
    boards = games if options.is_generated else min(games, len(options.layouts))
    legs = 1 if options.aim.has_hill else options.goal
    # Whoever chooses a start may weigh every one, so there is room for all their maps as well.
    count = (_ROWS_A_MAP * boards * options.players + options.most_grays) * legs
    wanted = min(count, _MOST_BYTES // (4 * width))
    return max(wanted, min(_LEAST_BYTES // (4 * width), 2**15)), width


@helper
def cell_of(rules: Rules, square: Square) -> int:
    """A square's number in reading order."""
    return row_of(square) * rules.width + column_of(square)


@helper
def off_centre(rules: Rules, square: Square) -> tuple[int, int]:
    """Twice a square's distance from the middle row, and from the middle column."""
    return abs(2 * row_of(square) + 1 - rules.height), abs(2 * column_of(square) + 1 - rules.width)


@helper
def has_stop(rules: Rules, state: State, seat: int) -> bool:
    return state.homes[seat] != NOWHERE and anchor_of(rules, state, seat) != NOWHERE


@helper
def steps_map(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    """The row with the fewest side steps from each cell to a player's next stop."""
    stop = stop_of(rules, state, seat)
    name = stop if stop < HOME else HOME + cell_of(rules, anchor_of(rules, state, seat))
    row = maps.kept_map(state, name, workspace)
    if row == maps.NOT_KEPT:
        row = maps.new_map(state, name, workspace)
        _count_steps(rules, state, seat, workspace[row])
    return row


@helper
def potential(rules: Rules, state: State, seat: int, workspace: Array) -> float:
    """How much of the objective is done: about 0 at the start and 1 at the end."""
    if not has_stop(rules, state, seat):
        return 0.0
    steps: float = workspace[
        steps_map(rules, state, seat, workspace), cell_of(rules, state.tokens[seat])
    ]
    return (state.progress[seat] + max(1 - steps / (rules.height + rules.width), 0)) / rules.goal


@helper
def lowest_reached(
    rules: Rules, square: Square, free: int, roll: int, values: Floats, lowest: float
) -> float:
    """The least of `lowest` and the values of the cells where a slide or step with `roll` ends.

    `free` is the `reach` of the token on `square`.
    """
    paths = reach.allowed_by(rules, roll, free)
    for direction in range(4):
        length = reach.farthest(paths, direction)
        value = values[cell_of(rules, square + length * OFFSET[direction])]
        lowest = min(lowest, value if length else lowest)
    for direction in range(4 if roll == STEP_ROLL else 0):
        length = reach.has_diagonal(free, direction)
        value = values[cell_of(rules, square + length * OFFSET[FIRST_STEP + direction])]
        lowest = min(lowest, value if length else lowest)
    return lowest


@helper
def _count_steps(rules: Rules, state: State, seat: int, steps: Floats) -> None:
    height, width = rules.height, rules.width
    for row in range(height):
        for column in range(width):
            there = is_on_stop(rules, state, seat, row * STRIDE + column)
            steps[row * width + column] = 0 if there else FAR
    for i in range(height * width, LAYERS * height * width):
        steps[i] = UNKNOWN
    changed, backwards = True, False
    while changed:
        changed = False
        for i in range(height * width):
            at = height * width - 1 - i if backwards else i
            row, column = at // width, at % width
            if not has_square(state.black_ranks, row * STRIDE + column):
                nearest = min(
                    min(steps[at - width * (row > 0)], steps[at + width * (row < height - 1)]),
                    min(steps[at - (column > 0)], steps[at + (column < width - 1)]),
                )
                if nearest + 1 < steps[at]:
                    steps[at], changed = nearest + 1, True
        backwards = not backwards
