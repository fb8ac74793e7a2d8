"""How far each square is from a player's goal. Maps are made on demand and kept in the workspace.

It has a row a map: LAYERS values for each cell, then three numbers for the cache. A row may be
reused for another map, so read it before asking for the next. The last SPARE_ROWS hold no map.
"""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.moves import can_move, find_slides, landing
from icegames.envs.ice_dice.objectives import anchor_of, is_on_stop, stop_of
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import HOME, PASS, Rules, State
from icegames.envs.jit.bits import NOWHERE, STRIDE, Square, column_of, has_square, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import copy_into
from icegames.envs.jit.structs import Floats

FAR = 4096.0  # beyond any way on any board
LAYERS, SPARE_ROWS = 3, 5
UNKNOWN = -1.0  # in the layers after the first, which are filled a square at a time
NOT_KEPT = -1

# The cache is set-associative: a map may lie in any of its set's rows, and replaces the oldest.
_WAYS = 4
_OLDEST, _BOARD, _NAME = -3, -2, -1  # a row's last columns; only a set's first row has _OLDEST
_LEAST_BYTES, _MOST_BYTES = 48 * 2**20, 2**30  # only the rows in use take memory
_ROWS_A_MAP = 8  # room for the starts that were only weighed, and so that few sets overflow


def workspace_shape(options: Options, games: int) -> tuple[int, int]:
    width = -_OLDEST + LAYERS * options.rows * options.columns
    boards = games if options.is_generated else min(games, len(options.layouts))
    legs = 1 if options.aim.has_hill else options.goal
    wanted = min(_ROWS_A_MAP * boards * options.players * legs, _MOST_BYTES // (4 * width))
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
def _first_row(state: State, name: int, workspace: Array) -> int:
    mixed = ((state.board >> 24) + name) * 0x9E3779B1 & 0xFFFFFFFF  # Fibonacci hashing
    return (mixed * ((len(workspace) - SPARE_ROWS) // _WAYS) >> 32) * _WAYS


@helper
def _board_tag(state: State) -> int:
    return state.board & 0xFFFFFF  # as much as a float32 holds exactly


@helper
def kept_map(state: State, name: int, workspace: Array) -> int:
    """The row that holds a map of this board, or NOT_KEPT."""
    first = _first_row(state, name, workspace)
    for row in range(first, first + _WAYS):
        if workspace[row, _NAME] == name and workspace[row, _BOARD] == _board_tag(state):
            return row
    return NOT_KEPT


@helper
def new_map(state: State, name: int, workspace: Array) -> int:
    """A row for a map that is not kept, which the caller must fill."""
    first = _first_row(state, name, workspace)
    way = int(workspace[first, _OLDEST])
    workspace[first, _OLDEST] = (way + 1) % _WAYS
    workspace[first + way, _BOARD], workspace[first + way, _NAME] = _board_tag(state), name
    return first + way


@helper
def has_stop(rules: Rules, state: State, seat: int) -> bool:
    return state.homes[seat] != NOWHERE and anchor_of(rules, state, seat) != NOWHERE


@helper
def steps_map(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    """The row with the fewest side steps from each cell to a player's next stop."""
    stop = stop_of(rules, state, seat)
    name = stop if stop < HOME else HOME + cell_of(rules, anchor_of(rules, state, seat))
    row = kept_map(state, name, workspace)
    if row == NOT_KEPT:
        row = new_map(state, name, workspace)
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
def leave_alone(rules: Rules, state: State, seat: int, alone: State) -> None:
    """Make `alone` a copy of `state` with an empty board, and `seat` to move."""
    copy_into(alone, state)
    for other in range(rules.players):
        alone.tokens[other] = NOWHERE
    alone.player = seat


@helper
def lowest_reached(rules: Rules, state: State, roll: int, values: Floats, lowest: float) -> float:
    """The least of `lowest` and the values of the cells that the mover can reach with `roll`."""
    state.roll = roll
    find_slides(rules, state)
    for move in range(PASS):
        if can_move(rules, state, move):
            lowest = min(lowest, values[cell_of(rules, landing(rules, state, move)[1])])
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
