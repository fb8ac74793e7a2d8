"""How far each square is from a player's goal. Maps are made on demand and kept in the workspace.

It has a row a map: LAYERS values for each cell, then two numbers that name the map. A row may be
reused for another map, so read it before asking for the next.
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
LAYERS, _NAME = 3, 2
UNKNOWN = -1.0  # in the layers after the first, which are filled a square at a time
_MAP_BYTES = 48 * 2**20  # only the rows in use take memory


def workspace_shape(options: Options) -> tuple[int, int]:
    width = _NAME + LAYERS * options.rows * options.columns
    return 1 << min(_MAP_BYTES // (4 * width), 2**15).bit_length() - 1, width


@helper
def cell_of(rules: Rules, square: Square) -> int:
    """A square's number in reading order."""
    return row_of(square) * rules.width + column_of(square)


@helper
def off_centre(rules: Rules, square: Square) -> tuple[int, int]:
    """Twice a square's distance from the middle row, and from the middle column."""
    return abs(2 * row_of(square) + 1 - rules.height), abs(2 * column_of(square) + 1 - rules.width)


@helper
def find_map(state: State, name: int, workspace: Array) -> tuple[int, bool]:
    """The row for a map of this board, and whether it must still be filled in."""
    board = state.board & 0xFFFFFF  # as much as a float32 holds exactly
    row = ((state.board >> 24) + name) & (len(workspace) - 1)
    is_new = workspace[row, -2] != board or workspace[row, -1] != name
    workspace[row, -2], workspace[row, -1] = board, name
    return row, is_new


@helper
def has_stop(rules: Rules, state: State, seat: int) -> bool:
    return state.homes[seat] != NOWHERE and anchor_of(rules, state, seat) != NOWHERE


@helper
def steps_map(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    """The row with the fewest side steps from each cell to a player's next stop."""
    stop = stop_of(rules, state, seat)
    name = stop if stop < HOME else HOME + cell_of(rules, anchor_of(rules, state, seat))
    row, is_new = find_map(state, name, workspace)
    if is_new:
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
