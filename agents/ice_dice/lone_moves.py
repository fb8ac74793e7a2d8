"""Where a token that is alone on the board can move, as a table for value iteration.

`moves` is uint16 `[cells, 7, 4]`: the cells where each roll's slides end, and last those where the
diagonal steps do. Spare slots repeat a legal move or, if there is none, the cell itself.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice import reach
from icegames.envs.ice_dice.distances import cell_of
from icegames.envs.ice_dice.state import (
    CHOOSE,
    FIRST_AREA,
    FIRST_STEP,
    HOME,
    OFFSET,
    SQUARES,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.bits import STRIDE, has_square
from icegames.envs.jit.compile import helper

# Most boards settle to this tolerance in far fewer sweeps. `settle_from_above` takes the others.
TOLERANCE, QUICK_SWEEPS = 0.002, 300
TRAPPED = 2.0**20  # the turns of a token that can never arrive: more than any game may last
_ROUTES = SQUARES + 5  # see `leg_name`


@helper
def square_of(rules: Rules, cell: int) -> int:
    return cell // rules.width * STRIDE + cell % rules.width


@helper
def list_moves(rules: Rules, state: State, moves: Array) -> None:
    """Fill `moves` for the board of `state`."""
    for cell in range(len(moves)):
        square, spare = square_of(rules, cell), cell
        free = reach.lone_reach(rules, state, square) * (not has_square(state.black_ranks, square))
        for roll in range(7):
            paths, ends = reach.allowed_by(rules, min(roll + 1, 6), free), moves[cell, roll]
            spare = cell if roll < 6 else spare
            for way in range(4):
                offset = reach.farthest(paths, way) * OFFSET[way]
                if roll == 6:
                    offset = reach.has_diagonal(free, way) * OFFSET[FIRST_STEP + way]
                ends[way] = cell_of(rules, square + offset)
                spare = ends[way] if offset else spare
            for way in range(4):
                ends[way] = spare if ends[way] == cell else ends[way]
        for way in range(4):  # a six with no slide must step, if it can
            moves[cell, 5, way] = spare if moves[cell, 5, way] == cell else moves[cell, 5, way]


@helper
def lowest_of(costs: Array, ends: Array) -> float:
    lowest: float = min(min(costs[ends[0]], costs[ends[1]]), min(costs[ends[2]], costs[ends[3]]))
    return lowest


@helper
def after_turn(costs: Array, moves: Array) -> float:
    """The mean over the rolls of the lowest cost that each can reach from one cell."""
    total = 0.0
    for roll in range(5):
        total += lowest_of(costs, moves[roll])
    return (total + min(lowest_of(costs, moves[5]), lowest_of(costs, moves[6]))) / 6


@helper
def settle_from_above(moves: Array, is_stop: Array, turns: Array) -> None:
    """Value iteration that always ends, and is exact on long ways and beside traps.

    `turns` holds what landing on each of the stop's cells is worth, and gets the other cells'
    expected turns. They start as TRAPPED and only fall, so a trap keeps that price.
    """
    for cell in range(len(moves)):
        if not is_stop[cell]:
            turns[cell] = TRAPPED
    has_fallen, backwards = True, False
    while has_fallen:
        has_fallen = False
        for i in range(len(moves)):
            cell = len(moves) - 1 - i if backwards else i
            expected = np.float32(1 + after_turn(turns, moves[cell]))
            if expected < turns[cell] and not is_stop[cell]:
                turns[cell], has_fallen = expected, True
        backwards = not backwards


@helper
def leg_name(rules: Rules, state: State, seat: int) -> int:
    """A number that racers share if their stops from here on are the same squares."""
    board, home = board_of(rules, state), state.homes[seat]
    area, first = board.marks[home], _ROUTES * int(state.progress[seat])
    for leg in range(state.progress[seat], rules.goal):
        if board.routes[area - FIRST_AREA, leg] == HOME:
            return first + cell_of(rules, home)
    return first + SQUARES + area


@helper
def legs_ahead(rules: Rules, state: State) -> int:
    """How many legs `face_leg` numbers: each of every player's, or of every start's."""
    return rules.legs * (
        board_of(rules, state).gray_count if state.phase == CHOOSE else rules.players
    )


@helper
def face_leg(rules: Rules, state: State, index: int, trial: State) -> bool:
    """Put the mover of `trial`, a copy of `state`, on a leg. Returns whether a game may reach it.

    A route's last leg comes first, since the others build on it.
    """
    who, leg = index // rules.legs, rules.legs - 1 - index % rules.legs
    is_choosing = state.phase == CHOOSE
    home = board_of(rules, state).grays[who] if is_choosing else state.homes[who]
    trial.homes[trial.player], trial.progress[trial.player] = home, leg
    return is_choosing or leg >= state.progress[who] % rules.legs
