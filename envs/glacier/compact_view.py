"""The compact view of Glacier Collapse, with 45 actions that are relative to the tokens.

*Steps* are the fewest dry steps to the goal.
"""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, PLAYING
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.glacier.geometry import STEPS, note_steps, rounds_of_lead, steps_from, try_crack
from icegames.envs.glacier.moves import crossings
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import CRACK, ESCAPE, Rules, State
from icegames.envs.jit.bits import STRIDE, Square, column_of, has_square, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch, wipe
from icegames.envs.jit.structs import Ints

# Actions: the walks in reading order round the token, the shores that are nearest to the goal,
# and four turns of the crack at each of the endpoints that are nearest to the leading rival.
SIDE, SHORES, ENDPOINTS = 5, 4, 4
FIRST_SHORE = SIDE * SIDE
FIRST_CRACK = FIRST_SHORE + SHORES

# The columns of a shore, a crack and a player.
OFFERED, GAIN, _SHORE = range(3)
SINKS_ME, SINKS_RIVAL, LEAD_GAINED, _CRACK = range(4)
ON_ICE, ROWS_LEFT, COLUMNS_LEFT, WAY_LEFT, LEAD, PLACES_NEXT, TO_ACT, _PLAYER = range(8)

_SQUARE_BITS = 12


class Parts(Layout):
    walks: int = part(SIDE, SIDE)
    water: int = part(SIDE, SIDE)
    shores: int = part(SHORES, _SHORE)
    cracks: int = part(ENDPOINTS, 4, _CRACK)
    players: int = part("players", _PLAYER)
    phase: int = part(3)
    across: int = part(1)
    time: int = part(1)


def action_count(options: Options) -> int:
    return FIRST_CRACK + 4 * ENDPOINTS


def bounds(options: Options) -> tuple[float, float]:
    return -1.0, 1.0


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    out, steps, acting = canvas.out, scratch(), is_to_act(state, seat)
    moving = acting and state.phase != CRACK
    wipe(out)
    if moving:
        note_steps(rules, state, canvas.workspace)
    for other in range(rules.players):
        token = state.tokens[other]
        if state.standings[other] == PLAYING:
            is_noted = moving and not has_square(state.water, token)
            noted = int(canvas.workspace[STEPS, token])
            steps[other] = noted if is_noted else steps_from(rules, state.water, token)
    _describe_players(rules, state, seat, steps, at, out)
    _describe_water(rules, state, state.tokens[seat], out[at.water :])
    if moving:
        _describe_moves(rules, state, steps[seat], canvas)
    elif acting:
        _describe_cracks(rules, state, steps, canvas)
    if state.ending == NOT_OVER and not state.chances:
        out[at.phase + state.phase] = 1
    out[at.time] = state.rounds / rules.round_limit


@helper
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@helper
def _describe_players(
    rules: Rules, state: State, me: int, steps: Ints, at: Parts, out: Array
) -> None:
    placer, playing = next_on_ice(rules, state, state.placer), state.ending == NOT_OVER
    for k in range(rules.players):
        seat = me + k - rules.players * (me + k >= rules.players)
        token, row = state.tokens[seat], out[at.players + k * _PLAYER :]
        out[at.across] += (state.standings[seat] < PLAYING) / 4
        if state.standings[seat] == PLAYING:
            row[ON_ICE] = 1
            row[ROWS_LEFT] = 1 - row_of(token) / (rules.height - 1)
            row[COLUMNS_LEFT] = 1 - column_of(token) / (rules.width - 1)
            row[WAY_LEFT] = _clip(steps[seat] / (rules.height + rules.width))
            row[LEAD] = _clip(rounds_of_lead(steps[me], steps[seat], me < seat) / 3) * (k > 0)
            row[PLACES_NEXT] = playing & (seat == placer)
            row[TO_ACT] = playing & (seat == state.player)


@helper
def _describe_water(rules: Rules, state: State, token: Square, out: Array) -> None:
    for i in range(SIDE):
        row = row_of(token) + i - 2
        for j in range(SIDE):
            column = column_of(token) + j - 2
            on_sheet = 0 <= row < rules.height and 0 <= column < rules.width
            out[i * SIDE + j] = (state.water[row] >> column) & 1 if on_sheet else -1


@helper
def _keep_lowest(lowest: Ints, count: int, room: int, rank: int, square: Square) -> int:
    """Add a square to a sorted list of the `room` with the lowest rank. Returns its length."""
    key, i = rank << _SQUARE_BITS | square, count
    while i and lowest[i - 1] > key:
        lowest[i] = lowest[i - 1]
        i -= 1
    lowest[i] = key
    return min(count + 1, room)


@helper
def _describe_moves(rules: Rules, state: State, own_steps: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    token, shores, count = state.tokens[state.player], canvas.legal, 0
    for row in range(rules.height):
        targets = state.targets[row]
        while targets:
            column = trailing_zeros(targets)
            targets &= targets - 1
            steps = int(canvas.workspace[STEPS, row * STRIDE + column])
            if state.phase == ESCAPE or (crossings(state, row) >> column) & 1:
                rank = steps * 2 * STRIDE - row - column + 2 * STRIDE  # ties go to the furthest on
                count = _keep_lowest(shores, count, SHORES, rank, row * STRIDE + column)
            else:
                walk = (row - row_of(token) + 2) * SIDE + column - column_of(token) + 2
                canvas.actions[walk] = row * rules.width + column
                canvas.out[at.walks + walk] = (own_steps - steps) / 2
    for i in range(count):
        square, numbers = shores[i] & (1 << _SQUARE_BITS) - 1, canvas.out[at.shores + i * _SHORE :]
        canvas.actions[FIRST_SHORE + i] = row_of(square) * rules.width + column_of(square)
        numbers[OFFERED] = 1
        numbers[GAIN] = _clip((own_steps - canvas.workspace[STEPS, square]) / 8)


@helper
def _describe_cracks(rules: Rules, state: State, steps: Ints, canvas: Canvas) -> None:
    at: Parts = canvas.at
    me, rival, dots, water = state.player, state.player, canvas.legal, scratch()
    for seat in range(rules.players):
        if seat != me and state.standings[seat] == PLAYING:
            rival = seat if rival == me or steps[seat] < steps[rival] else rival
    for i in range(_nearest_endpoints(rules, state, state.tokens[rival], dots)):
        dot = dots[i] & (1 << _SQUARE_BITS) - 1
        for turns in range(4):
            line, slot = (turns + 1) * rules.height + row_of(dot), 4 * i + turns
            canvas.actions[FIRST_CRACK + slot] = line * rules.width + column_of(dot)
            if try_crack(rules, state, state.roll, turns, dot, water):
                numbers = canvas.out[at.cracks + slot * _CRACK :]
                numbers[SINKS_ME] = has_square(water, state.tokens[me])
                gained = steps[me] - steps_from(rules, water, state.tokens[me])
                if rival != me:
                    numbers[SINKS_RIVAL] = has_square(water, state.tokens[rival])
                    gained += steps_from(rules, water, state.tokens[rival]) - steps[rival]
                numbers[LEAD_GAINED] = _clip(gained / 4)


@helper
def _nearest_endpoints(rules: Rules, state: State, token: Square, dots: Ints) -> int:
    count = 0
    for row in range(rules.height):
        targets = state.targets[row]
        while targets:
            column = trailing_zeros(targets)
            targets &= targets - 1
            # Doubled, since a point is half a square from a token's middle.
            down, across = 2 * (row - row_of(token)) - 1, 2 * (column - column_of(token)) - 1
            count = _keep_lowest(dots, count, ENDPOINTS, down**2 + across**2, row * STRIDE + column)
    return count
