"""Which moves are legal in Ice Dice."""

from icegames.envs.ice_dice import reach
from icegames.envs.ice_dice.state import (
    CHOOSE,
    FIRST_PUSH,
    FIRST_STEP,
    MAX_PLAYERS,
    OFFSET,
    PASS,
    PUSH_ROLL,
    STEP_ROLL,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints


@helper
def is_occupied(rules: Rules, state: State, square: int) -> bool:
    seat = 0
    while seat < rules.players and state.tokens[seat] != square:
        seat += 1
    return seat < rules.players


@helper
def seat_after(rules: Rules, seat: int, places: int) -> int:
    """The seat that is `places` to the left, for fewer places than there are players."""
    return seat + places - rules.players * (seat + places >= rules.players)


@helper
def find_moves(rules: Rules, state: State) -> None:
    """Note the mover's legal slides, diagonal steps and pushes for the roll shown."""
    token, roll, directions = state.tokens[state.player], state.roll, 0
    vacant = ~reach.occupied(rules, state, token)
    # A slide passes through tokens, and ends on the farthest free square of its path.
    paths = reach.allowed_by(rules, roll, reach.open_lines(rules, state, token) & vacant)
    for direction in range(4):
        length = state.slides[direction] = reach.farthest(paths, direction)
        directions |= (length > 0) << direction
    if roll == STEP_ROLL:
        free = reach.open_diagonals(rules, state, token) & vacant
        for direction in range(4):
            directions |= reach.has_diagonal(free, direction) << FIRST_STEP + direction
    for k in range(MAX_PLAYERS):
        state.directions[k] = 0
    state.directions[0] = directions
    for k in range(1, rules.players if roll == PUSH_ROLL else 1):
        token = state.tokens[seat_after(rules, state.player, k)]
        free = reach.open_lines(rules, state, token) & ~reach.occupied(rules, state, token)
        for direction in range(4):
            state.directions[k] |= reach.has_neighbour(free, direction) << direction


@helper
def first_action(k: int) -> int:
    """The action that moves north the token k seats after the mover's."""
    return FIRST_PUSH + 4 * (k - 1) if k else 0


@helper
def _token_and_direction(action: int) -> tuple[int, int]:
    """For a slide, step or push: the moved token's seats after the mover's, and the direction."""
    is_push, push = action >= FIRST_PUSH, action - FIRST_PUSH
    return (1 + (push >> 2)) * is_push, (push & 3 if is_push else action & 7)


@helper
def can_move(state: State, action: int) -> bool:
    """Whether a slide, diagonal step or push is legal."""
    k, direction = _token_and_direction(action)
    return state.directions[k] >> direction & 1 != 0


@helper
def is_legal(rules: Rules, state: State, action: int) -> bool:
    if action >= rules.first_choice:
        board, gray = board_of(rules, state), action - rules.first_choice
        can_choose = state.phase == CHOOSE and gray < board.gray_count
        return can_choose and not is_occupied(rules, state, board.grays[gray])
    if state.phase == CHOOSE:
        return False
    if action != PASS:
        return can_move(state, action)
    others = 0
    for k in range(MAX_PLAYERS):
        others |= state.directions[k]
    return others == 0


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
            count += can_move(state, action)
    out[count] = PASS
    return max(count, 1)  # a pass only when nothing else is legal


@helper
def idle_action(rules: Rules, state: State, seat: int) -> int:
    return PASS


@helper
def landing(rules: Rules, state: State, action: int) -> tuple[int, int]:
    """Whose token a legal slide, step or push moves, and where it lands."""
    k, direction = _token_and_direction(action)
    seat = seat_after(rules, state.player, k)
    length = max(state.slides[direction & 3] * (action < FIRST_STEP), 1)
    return seat, state.tokens[seat] + length * OFFSET[direction]
