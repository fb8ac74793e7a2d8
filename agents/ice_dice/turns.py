"""The turns that a player expects to need with the board to themselves."""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import FAR, cell_of, find_map, leave_alone, lowest_reached
from icegames.envs.ice_dice.objectives import anchor_of, is_on_stop
from icegames.envs.ice_dice.state import Rules, State
from icegames.envs.jit.bits import STRIDE, has_square
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like
from icegames.envs.jit.structs import Floats

_FIRST_NAME = 8192  # after the names of the maps of steps
_MAX_SWEEPS = 300  # a square that traps a token gets about this many turns


@helper
def turns_map(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    """The row with the turns from each cell to reach all of a player's known stops."""
    first, leg = state.progress[seat], state.progress[seat] % rules.legs
    name = cell_of(rules, anchor_of(rules, state, seat)) * rules.legs + leg
    row, is_new = find_map(state, _FIRST_NAME + name, workspace)
    if is_new:
        alone = blank_like(state)
        leave_alone(rules, state, seat, alone)
        _expect_turns(rules, alone, first, first - leg + rules.legs - 1, workspace[row])
    return row


@helper
def turns_left(rules: Rules, state: State, seat: int, workspace: Array) -> float:
    return float(
        workspace[turns_map(rules, state, seat, workspace), cell_of(rules, state.tokens[seat])]
    )


@helper
def _expect_turns(rules: Rules, alone: State, first: int, last: int, turns: Floats) -> None:
    """Value iteration for each leg of the route, from the last back to `first`."""
    seat, cells = alone.player, rules.height * rules.width
    for cell in range(cells):
        turns[cell] = 0
    for leg in range(last, first - 1, -1):
        alone.progress[seat] = leg
        # The stop's squares keep the next leg's values, which is what landing there is worth.
        for _ in range(_MAX_SWEEPS):
            if _sweep(rules, alone, turns, False) < 0.002:
                break
        _sweep(rules, alone, turns, True)


@helper
def _sweep(rules: Rules, alone: State, turns: Floats, on_stop: bool) -> float:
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
            best = lowest_reached(rules, alone, roll, turns, FAR)
            total += turns[cell] if best == FAR else best
        change = max(change, abs(1 + total / 6 - turns[cell]))
        turns[cell] = 1 + total / 6
    return change
