"""Which moves are legal in Glacier Collapse."""

from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.glacier.water import shores, touches_water
from icegames.envs.jit.bits import STRIDE, Square, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import Squares, around, east, near, nothing, south
from icegames.envs.jit.structs import Ints


@helper
def walks_of(rules: Rules, state: State, seat: int) -> Squares:
    """Where a player on the ice may walk to: up to two steps, both on ice."""
    token, ice = state.tokens[seat], rules.sheet - state.water
    if rules.short_opening and state.rounds == 0 and seat == 0:
        return near(token, 1, ice) & ice
    if touches_water(state.water, token):
        return around(near(token, 1, ice) & ice) & ice
    return near(token, 2, ice) & ice


@helper
def find_destinations(rules: Rules, state: State) -> None:
    """Set the targets: where the mover may walk or cross to or, from the water, climb out."""
    token, water = state.tokens[state.player], state.water
    state.targets = nothing(water) if token in water else walks_of(rules, state, state.player)
    state.by_water = touches_water(water, token)
    if state.by_water:
        state.far_shores = shores(water, token) - state.targets
        state.targets |= state.far_shores


@helper
def may_cross(state: State) -> bool:
    return (state.phase == MOVE) & (state.by_water != 0)


@helper
def crossings(state: State) -> Squares:
    """The squares that the mover can reach only by crossing water, which takes a contest."""
    return state.far_shores if may_cross(state) else nothing(state.far_shores)


@helper
def needs_contest(state: State, square: Square) -> bool:
    return may_cross(state) and square in state.far_shores


@helper
def usable_endpoints(rules: Rules, state: State) -> Squares:
    """The points that a crack's dot may go on."""
    if not rules.free_endpoints:
        return state.endpoints
    # The points with a unit of crack running each way from them.
    right, left, down, up = state.north, east(state.north), state.west, south(state.west)
    # Two units never meet at a free endpoint. None meets the centre before the first crack.
    return state.endpoints - (right & left | down & up | (right | left) & (down | up))


@helper
def cell_of(rules: Rules, square: Square) -> int:
    """A square's number in reading order, which is also the action that moves there."""
    return row_of(square) * rules.width + column_of(square)


@helper
def crack_action(rules: Rules, turns: int, dot: Square) -> int:
    return (1 + turns) * rules.height * rules.width + cell_of(rules, dot)


@helper
def decode(rules: Rules, action: int) -> tuple[int, Square]:
    """An action's plane, and its square or point."""
    line = action // rules.width
    plane = line // rules.height
    return plane, (line - plane * rules.height) * STRIDE + action - line * rules.width


@helper
def is_legal(rules: Rules, state: State, action: int) -> bool:
    plane, square = decode(rules, action)
    return (plane > 0) == (state.phase == CRACK) and square in state.targets


@helper
def legal_actions(rules: Rules, state: State, out: Ints) -> int:
    count, area = 0, rules.height * rules.width
    plane = area if state.phase == CRACK else 0
    for square in state.targets:
        out[count] = plane + cell_of(rules, square)
        count += 1
    if state.phase != CRACK:
        return count
    for i in range(3 * count):  # the same points, turned once, twice and three times
        out[count + i] = out[i] + area
    return 4 * count


@helper
def idle_action(rules: Rules, state: State, seat: int) -> int:
    return cell_of(rules, state.tokens[seat])
