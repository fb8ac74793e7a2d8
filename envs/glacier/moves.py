"""Which moves are legal in Glacier Collapse. Each `find_` kernel fills `state.targets`."""

from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.glacier.water import add_shores, water_near, whole_row, widen
from icegames.envs.jit.bits import STRIDE, Bitboard, column_of, has_square, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints


@helper
def _ice(rules: Rules, state: State, row: int) -> int:
    return whole_row(rules) & ~state.water[row] if 0 <= row < rules.height else 0


@helper
def find_destinations(rules: Rules, state: State) -> None:
    """Where the mover may walk or cross to; or, if they are in the water, climb out."""
    token = state.tokens[state.player]
    row, on_ice = row_of(token), not has_square(state.water, token)
    for line in range(rules.height):
        state.targets[line] = 0
    if on_ice:
        near = widen(1 << column_of(token))
        above = widen(near & _ice(rules, state, row - 1))
        level = widen(near & _ice(rules, state, row))
        below = widen(near & _ice(rules, state, row + 1))
        reach = (above, above | level, above | level | below, level | below, below)
        if rules.short_opening and state.rounds == 0 and state.player == 0:
            reach = (0, near, near, near, 0)
        for i in range(5):
            state.walks[i] = reach[i] & _ice(rules, state, row + i - 2)
            if state.walks[i]:
                state.targets[row + i - 2] = state.walks[i]
    if water_near(rules, state.water, token):
        add_shores(rules, state.water, token, 1 if on_ice else 0, state.targets)


@helper
def crossings(state: State, row: int) -> int:
    """The squares of a row that the mover can reach only by crossing water."""
    if state.phase != MOVE:
        return 0
    i = row - row_of(state.tokens[state.player]) + 2
    return state.targets[row] & ~(state.walks[i] if 0 <= i < 5 else 0)


@helper
def needs_contest(state: State, square: int) -> bool:
    return (crossings(state, row_of(square)) >> column_of(square)) & 1 != 0


@helper
def find_endpoints(rules: Rules, state: State, out: Bitboard) -> bool:
    """Set `out` to the points that a crack's dot may go on. Returns whether there is any."""
    found = 0
    out[0] = 0
    for row in range(1, rules.height):
        usable = state.endpoints[row]
        if rules.free_endpoints:
            east, west = state.north[row], state.north[row] << 1
            south, north = state.west[row], state.west[row - 1]
            # Two units never meet at a free endpoint. None meets the centre before the first crack.
            usable &= ~(east & west | south & north | (east | west) & (south | north))
        out[row] = usable
        found |= usable
    return found != 0


@helper
def decode(rules: Rules, action: int) -> tuple[int, int]:
    """An action's plane, and its square or point."""
    line = action // rules.width
    plane = line // rules.height
    return plane, (line - plane * rules.height) * STRIDE + action - line * rules.width


@helper
def is_legal(rules: Rules, state: State, action: int) -> bool:
    plane, square = decode(rules, action)
    return (plane > 0) == (state.phase == CRACK) and has_square(state.targets, square)


@helper
def legal_actions(rules: Rules, state: State, out: Ints) -> int:
    count, area = 0, rules.height * rules.width
    plane = area if state.phase == CRACK else 0
    for row in range(rules.height):
        targets = state.targets[row]
        while targets:
            out[count] = plane + row * rules.width + trailing_zeros(targets)
            count += 1
            targets &= targets - 1
    if state.phase != CRACK:
        return count
    for i in range(3 * count):  # the same points, turned once, twice and three times
        out[count + i] = out[i] + area
    return 4 * count


@helper
def idle_action(rules: Rules, state: State, seat: int) -> int:
    return row_of(state.tokens[seat]) * rules.width + column_of(state.tokens[seat])
