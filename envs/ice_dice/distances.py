"""How far each square is from a player's goal. Maps are made on demand and kept in `workspace`.

`workspace` has a row a map: two numbers that name the map, then a value for each square. A row may
be reused for another map, so read it before asking for the next.
"""

import math

from icegames.envs.common.arrays import Array
from icegames.envs.core.setup import Setup
from icegames.envs.ice_dice.moves import can_step, find_slides
from icegames.envs.ice_dice.objectives import is_on_stop, stop_of
from icegames.envs.ice_dice.state import FIRST_STEP, HILL, HOME, OFFSET, PASS
from icegames.envs.jit.bits import NOWHERE, STRIDE, column_of, has_square, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, blank_like, copy_into

FAR = 4096.0  # beyond any way on any board
_NAME = 2
_MAP_BYTES = 16 * 2**20
_MAX_SWEEPS = 300  # a square that traps a token gets about this many turns


def workspace_shape(setup: Setup) -> tuple[int, int]:
    width = _NAME + math.prod(setup.observation_parts["black"][1])
    return min(_MAP_BYTES // (4 * width), 2**15), width


@helper
def cell_of(rules: Struct, square: int) -> int:
    cell: int = row_of(square) * rules.width + column_of(square)
    return cell


@helper
def stop_name(rules: Struct, state: Struct, seat: int) -> int:
    """A number for the squares of a player's next stop."""
    stop = stop_of(rules, state, seat)
    if stop < HOME:
        return stop
    return HOME + cell_of(rules, state.hill if stop == HILL else state.homes[seat])


@helper
def _find_map(state: Struct, name: int, workspace: Array) -> tuple[int, bool]:
    """The row for a map of this board, and whether it must still be filled."""
    board = state.board & 0xFFFFFF  # as much as a float32 holds exactly
    row = (((state.board >> 24) & 0xFFFFFF) + name) % len(workspace)
    is_new = workspace[row, 0] != board or workspace[row, 1] != name
    workspace[row, 0], workspace[row, 1] = board, name
    return row, is_new


@helper
def steps_map(rules: Struct, state: Struct, seat: int, workspace: Array) -> int:
    """The row with the fewest side steps from each square to a player's next stop."""
    row, is_new = _find_map(state, stop_name(rules, state, seat), workspace)
    if is_new:
        _count_steps(rules, state, seat, workspace[row])
    return row


@helper
def read_map(rules: Struct, workspace: Array, row: int, square: int) -> float:
    value: float = workspace[row, _NAME + cell_of(rules, square)]
    return value


@helper
def _count_steps(rules: Struct, state: Struct, seat: int, steps: Array) -> None:
    height, width = rules.height, rules.width
    for row in range(height):
        for column in range(width):
            there = is_on_stop(rules, state, seat, row * STRIDE + column)
            steps[_NAME + row * width + column] = 0 if there else FAR
    changed, backwards = True, False
    while changed:
        changed = False
        for i in range(height * width):
            cell = height * width - 1 - i if backwards else i
            row, column, at = cell // width, cell % width, _NAME + cell
            if not has_square(state.black_ranks, row * STRIDE + column):
                nearest = min(
                    min(steps[at - width * (row > 0)], steps[at + width * (row < height - 1)]),
                    min(steps[at - (column > 0)], steps[at + (column < width - 1)]),
                )
                if nearest + 1 < steps[at]:
                    steps[at], changed = nearest + 1, True
        backwards = not backwards


@helper
def turns_left(rules: Struct, state: Struct, seat: int, workspace: Array) -> float:
    """The turns that a player expects to need alone: to finish a race, or to land on the hill."""
    if rules.hill_turns:
        first = last = state.progress[seat]
        name = cell_of(rules, state.hill)
    else:
        first, last = state.progress[seat], rules.goal - 1
        name = cell_of(rules, state.homes[seat]) * rules.goal + first
    row, is_new = _find_map(state, 8192 + name, workspace)
    if is_new:
        alone = blank_like(state)
        copy_into(alone, state)
        for other in range(rules.players):
            alone.tokens[other] = NOWHERE
        alone.player = seat
        _expect_turns(rules, alone, first, last, workspace[row])
    return read_map(rules, workspace, row, state.tokens[seat])


@helper
def _expect_turns(rules: Struct, alone: Struct, first: int, last: int, turns: Array) -> None:
    """Value iteration for each leg of the route, from the last back to `first`."""
    seat, cells = alone.player, rules.height * rules.width
    for cell in range(cells):
        turns[_NAME + cell] = 0
    for leg in range(last, first - 1, -1):
        alone.progress[seat] = leg
        # The stop's squares keep the next leg's values, which is what landing there is worth.
        for _ in range(_MAX_SWEEPS):
            if _sweep(rules, alone, turns, False) < 0.002:
                break
        _sweep(rules, alone, turns, True)


@helper
def _sweep(rules: Struct, alone: Struct, turns: Array, on_stop: bool) -> float:
    """Update the squares that are (or are not) on the stop, and return the largest change."""
    seat, change = alone.player, 0.0
    for cell in range(rules.height * rules.width):
        square = cell // rules.width * STRIDE + cell % rules.width
        if has_square(alone.black_ranks, square):
            continue
        if is_on_stop(rules, alone, seat, square) != on_stop:
            continue
        alone.tokens[seat], total = square, 0.0
        for roll in range(1, 7):
            alone.roll, best = roll, FAR
            find_slides(rules, alone)
            for move in range(PASS if roll == 6 else FIRST_STEP):
                length = alone.slides[move] if move < FIRST_STEP else 1
                if length and (move < FIRST_STEP or can_step(rules, alone, square, move)):
                    best = min(best, turns[_NAME + cell_of(rules, square + length * OFFSET[move])])
            total += turns[_NAME + cell] if best == FAR else best
        change = max(change, abs(1 + total / 6 - turns[_NAME + cell]))
        turns[_NAME + cell] = 1 + total / 6
    return change
