"""Which moves are legal in Ice Dice."""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.state import (
    CHOOSE,
    DOWN,
    FIRST_PUSH,
    FIRST_STEP,
    OFFSET,
    PASS,
    RIGHT,
)
from icegames.envs.jit.bits import column_of, has_square, leading_zeros, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct


@helper
def is_occupied(rules: Struct, state: Struct, square: int) -> bool:
    seat = 0
    while seat < rules.players and state.tokens[seat] != square:
        seat += 1
    found: bool = seat < rules.players
    return found


@helper
def can_step(rules: Struct, state: Struct, square: int, direction: int) -> bool:
    """Whether the next square in a direction is on the board, not black and free."""
    row, column = row_of(square) + DOWN[direction], column_of(square) + RIGHT[direction]
    if row < 0 or row >= rules.height or column < 0 or column >= rules.width:
        return False
    target = square + OFFSET[direction]
    return not (has_square(state.black_ranks, target) or is_occupied(rules, state, target))


@helper
def open_runs(rules: Struct, state: Struct, square: int) -> tuple[int, int, int, int]:
    """How far it is to a black square or the edge: north, east, south and west."""
    row, column = row_of(square), column_of(square)
    rank, file = state.black_ranks[row], state.black_files[column]
    return (
        min(leading_zeros(file << (63 - row) << 1), row),
        min(trailing_zeros(rank >> column >> 1), rules.width - 1 - column),
        min(trailing_zeros(file >> row >> 1), rules.height - 1 - row),
        min(leading_zeros(rank << (63 - column) << 1), column),
    )


@helper
def _shares_a_line(rules: Struct, state: Struct, token: int) -> bool:
    """Whether another token is on the same rank or file."""
    for seat in range(rules.players):
        apart = state.tokens[seat] ^ token
        if (row_of(apart) == 0) != (column_of(apart) == 0):
            return True
    return False


@helper
def find_slides(rules: Struct, state: Struct) -> None:
    """Note the mover's legal slides for the roll shown."""
    token = state.tokens[state.player]
    runs = open_runs(rules, state, token)
    for direction in range(4):
        state.slides[direction] = min(state.roll, runs[direction])
    if _shares_a_line(rules, state, token):
        # A slide passes through tokens, and ends on the farthest free square of its path.
        for direction in range(4):
            length, offset = state.slides[direction], OFFSET[direction]
            while length > 0 and is_occupied(rules, state, token + length * offset):
                length -= 1
            state.slides[direction] = length
    any_full = False
    for direction in range(4):
        any_full |= state.slides[direction] == state.roll
    shortest = state.roll * (any_full & (rules.full_roll != 0))
    for direction in range(4):
        state.slides[direction] *= state.slides[direction] >= shortest


@helper
def pushed_seat(rules: Struct, state: Struct, action: int) -> int:
    seat: int = state.player + 1 + ((action - FIRST_PUSH) >> 2)
    return seat if seat < rules.players else seat - rules.players


@helper
def push_direction(action: int) -> int:
    return (action - FIRST_PUSH) & 3


@helper
def _can_move(rules: Struct, state: Struct, action: int) -> bool:
    """Whether a slide, diagonal step or push is legal."""
    if action < FIRST_STEP:
        slides: bool = state.slides[action] > 0
        return slides
    seat, direction, roll_needed = state.player, action, 6
    if action >= FIRST_PUSH:
        seat, direction, roll_needed = pushed_seat(rules, state, action), push_direction(action), 1
    return state.roll == roll_needed and can_step(rules, state, state.tokens[seat], direction)


@helper
def is_legal(rules: Struct, state: Struct, action: int) -> bool:
    if action >= rules.first_choice:
        gray = rules.grays[action - rules.first_choice]
        return state.phase == CHOOSE and not is_occupied(rules, state, gray)
    if state.phase == CHOOSE:
        return False
    if action != PASS:
        return _can_move(rules, state, action)
    stuck = True
    for other in range(rules.first_choice):
        stuck = stuck and (other == PASS or not _can_move(rules, state, other))
    return stuck


@helper
def legal_actions(rules: Struct, state: Struct, out: Array) -> int:
    # Each action is written and then counted only if legal, which needs no branch.
    count = 0
    if state.phase == CHOOSE:
        for gray in range(rules.gray_count):
            out[count] = rules.first_choice + gray
            count += not is_occupied(rules, state, rules.grays[gray])
        return count
    for action in range(FIRST_STEP):
        out[count] = action
        count += state.slides[action] > 0
    if state.roll == 6 or state.roll == 1:
        steps = (
            range(FIRST_STEP, PASS) if state.roll == 6 else range(FIRST_PUSH, rules.first_choice)
        )
        for action in steps:
            out[count] = action
            count += _can_move(rules, state, action)
    out[count] = PASS
    return max(count, 1)  # a pass only when nothing else is legal


@helper
def idle_action(rules: Struct, state: Struct, seat: int) -> int:
    return PASS
