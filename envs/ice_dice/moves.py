"""Which moves are legal in Ice Dice."""

from icegames.envs.ice_dice.state import (
    CHOOSE,
    DOWN,
    FIRST_PUSH,
    FIRST_STEP,
    OFFSET,
    PASS,
    PUSH_ROLL,
    RIGHT,
    STEP_ROLL,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.bits import column_of, has_square, leading_zeros, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints


@helper
def is_occupied(rules: Rules, state: State, square: int) -> bool:
    seat = 0
    while seat < rules.players and state.tokens[seat] != square:
        seat += 1
    return seat < rules.players


@helper
def can_step(rules: Rules, state: State, square: int, direction: int) -> bool:
    """Whether the next square in a direction is on the board, not black and free."""
    row, column = row_of(square) + DOWN[direction], column_of(square) + RIGHT[direction]
    if row < 0 or row >= rules.height or column < 0 or column >= rules.width:
        return False
    target = square + OFFSET[direction]
    return not (has_square(state.black_ranks, target) or is_occupied(rules, state, target))


@helper
def open_runs(rules: Rules, state: State, square: int) -> tuple[int, int, int, int]:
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
def _shares_a_line(rules: Rules, state: State, token: int) -> bool:
    """Whether another token is on the same rank or file."""
    for seat in range(rules.players):
        apart = state.tokens[seat] ^ token
        if (row_of(apart) == 0) != (column_of(apart) == 0):
            return True
    return False


@helper
def find_slides(rules: Rules, state: State) -> None:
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
def pushed_seat(rules: Rules, state: State, action: int) -> int:
    seat = state.player + 1 + ((action - FIRST_PUSH) >> 2)
    return seat if seat < rules.players else seat - rules.players


@helper
def push_direction(action: int) -> int:
    return (action - FIRST_PUSH) & 3


@helper
def can_move(rules: Rules, state: State, action: int) -> bool:
    """Whether a slide, diagonal step or push is legal."""
    if action < FIRST_STEP:
        return state.slides[action] > 0
    seat, direction, roll_needed = state.player, action, STEP_ROLL
    if action >= FIRST_PUSH:
        seat, direction = pushed_seat(rules, state, action), push_direction(action)
        roll_needed = PUSH_ROLL
    return state.roll == roll_needed and can_step(rules, state, state.tokens[seat], direction)


@helper
def is_legal(rules: Rules, state: State, action: int) -> bool:
    if action >= rules.first_choice:
        board, gray = board_of(rules, state), action - rules.first_choice
        can_choose = state.phase == CHOOSE and gray < board.gray_count
        return can_choose and not is_occupied(rules, state, board.grays[gray])
    if state.phase == CHOOSE:
        return False
    if action != PASS:
        return can_move(rules, state, action)
    stuck = True
    for other in range(rules.first_choice):
        stuck = stuck and (other == PASS or not can_move(rules, state, other))
    return stuck


@helper
def legal_actions(rules: Rules, state: State, out: Ints) -> int:
    # Each action is written and then counted only if legal, which needs no branch.
    count = 0
    if state.phase == CHOOSE:
        board = board_of(rules, state)
        for gray in range(board.gray_count):
            out[count] = rules.first_choice + gray
            count += not is_occupied(rules, state, board.grays[gray])
        return count
    for action in range(FIRST_STEP):
        out[count] = action
        count += state.slides[action] > 0
    if state.roll in (STEP_ROLL, PUSH_ROLL):
        steps, pushes = range(FIRST_STEP, PASS), range(FIRST_PUSH, rules.first_choice)
        for action in steps if state.roll == STEP_ROLL else pushes:
            out[count] = action
            count += can_move(rules, state, action)
    out[count] = PASS
    return max(count, 1)  # a pass only when nothing else is legal


@helper
def idle_action(rules: Rules, state: State, seat: int) -> int:
    return PASS


@helper
def landing(rules: Rules, state: State, action: int) -> tuple[int, int]:
    """Whose token a legal slide, step or push moves, and where it lands."""
    seat, direction, length = state.player, action, 1
    if action < FIRST_STEP:
        length = state.slides[action]
    elif action >= FIRST_PUSH:
        seat, direction = pushed_seat(rules, state, action), push_direction(action)
    return seat, state.tokens[seat] + length * OFFSET[direction]
