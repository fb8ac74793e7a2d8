"""The turns that a player expects to need with the board to themselves."""

import numpy as np

from icegames.agents.ice_dice.lone_moves import (
    QUICK_SWEEPS,
    TOLERANCE,
    after_turn,
    face_leg,
    leg_name,
    legs_ahead,
    list_moves,
    settle_from_above,
    square_of,
)
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import cell_of, has_stop
from icegames.envs.ice_dice.maps import NOT_KEPT, SPARE_ROWS, kept_map, new_map
from icegames.envs.ice_dice.objectives import anchor_of, hill, is_on_stop
from icegames.envs.ice_dice.state import Rules, State
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.memory import blank_like, copy_into

_FIRST_NAME = 8192  # after the names of the maps of steps
_AGREEMENT = 0.01  # turns


@helper
def _name(rules: Rules, state: State, seat: int) -> int:
    if rules.objective == hill.KIND:
        return _FIRST_NAME + cell_of(rules, anchor_of(rules, state, seat))
    return _FIRST_NAME + leg_name(rules, state, seat)


@helper
def turns_left(rules: Rules, state: State, seat: int, workspace: Array) -> float:
    """The turns to reach all of a player's known stops."""
    row = kept_map(state, _name(rules, state, seat), workspace)
    if row == NOT_KEPT:
        row = _add_maps(rules, state, seat, workspace)
    return float(workspace[row, cell_of(rules, state.tokens[seat])])


def prepare(setup: Setup, states: Array, piece: int) -> int:
    """As `Playouts.prepare` asks: a piece is one leg's map."""
    return _prepare(setup.rules[0], states[0], piece, setup.workspace())


@entry
def _prepare(rules: Rules, state: State, piece: int, workspace: Array) -> int:
    trial, seat = blank_like(state), state.player
    copy_into(trial, state)
    for index in range(piece, legs_ahead(rules, state)):
        is_needed = face_leg(rules, state, index, trial) and has_stop(rules, trial, seat)
        if is_needed and kept_map(state, _name(rules, trial, seat), workspace) == NOT_KEPT:
            _add_maps(rules, trial, seat, workspace)
            return index + 1
    return 0


@helper
def _add_maps(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    """Make the map for a player's leg, after any that it lacks for later legs. Returns its row."""
    alone, cells, first = blank_like(state), rules.height * rules.width, state.progress[seat]
    copy_into(alone, state)
    spare = workspace[-SPARE_ROWS:].reshape(-1).view(np.uint16)
    moves, is_stop = spare[: 28 * cells].reshape(cells, 7, 4), spare[28 * cells :]
    list_moves(rules, alone, moves)
    row, last = NOT_KEPT, first
    while row == NOT_KEPT and (last + 1) % rules.legs:
        alone.progress[seat] = last + 1
        row = kept_map(state, _name(rules, alone, seat), workspace)
        last += row == NOT_KEPT
    for leg in range(last, first - 1, -1):
        alone.progress[seat], following = leg, row
        row = new_map(state, _name(rules, alone, seat), workspace)
        for cell in range(cells):
            is_stop[cell] = is_on_stop(rules, alone, seat, square_of(rules, cell))
            # The stop's squares keep the next leg's values, which is what landing there is worth.
            workspace[row, cell] = 0 if following == NOT_KEPT else workspace[following, cell]
        _expect_turns(rules, alone, moves, is_stop, workspace[row])
    return row


@helper
def _expect_turns(rules: Rules, alone: State, moves: Array, is_stop: Array, turns: Array) -> None:
    """Value iteration for one leg. `turns` has a second layer to work in."""
    cells, change = len(moves), np.inf
    for _ in range(QUICK_SWEEPS):
        change = 0.0
        for row in range(rules.height):
            for cell in range(row * rules.width, (row + 1) * rules.width):
                is_black = alone.black_ranks[row] >> cell - row * rules.width & 1
                if not (is_black or is_stop[cell]):
                    expected = 1 + after_turn(turns, moves[cell])
                    change, turns[cell] = max(change, abs(expected - turns[cell])), expected
        if change < TOLERANCE:
            break
    if change >= TOLERANCE:
        exact = turns[cells:]
        for cell in range(cells):
            exact[cell] = turns[cell]
        settle_from_above(moves, is_stop, exact)
        # `greedy`'s ties depend on the last digits, so a value changes only if it was far off.
        for cell in range(cells):
            if abs(exact[cell] - turns[cell]) > _AGREEMENT:
                turns[cell] = exact[cell]
    for cell in range(cells):
        if is_stop[cell]:
            turns[cell] = 1 + after_turn(turns, moves[cell])
