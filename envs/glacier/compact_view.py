"""The compact view of Glacier Collapse, with 45 actions that are relative to the tokens.

*Steps* are the fewest dry steps to the goal.
"""

from typing import TypeAlias

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, PLAYING
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.glacier.moves import cell_of, crack_action, crossings
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import CRACK, ESCAPE, TURNS, Rules, State
from icegames.envs.glacier.water import water_after
from icegames.envs.glacier.ways import Ways, rounds_of_lead, steps_at, steps_from, steps_gained
from icegames.envs.glacier.workspace import ways_after, ways_now
from icegames.envs.jit.bits import STRIDE, Square, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch, wipe
from icegames.envs.jit.squares import row_bits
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
_SQUARE_MASK = (1 << _SQUARE_BITS) - 1
Lowest: TypeAlias = tuple[int, int, int, int]  # each is a rank, with a square in its low bits
_NONE_YET: Lowest = (1 << 62,) * 4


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
    ways = ways_now(rules, state, canvas.workspace)
    wipe(out)
    for other in range(rules.players):
        if state.standings[other] == PLAYING:
            steps[other] = steps_from(rules, ways, state.tokens[other])
    _describe_players(rules, state, seat, steps, at, out)
    _describe_water(rules, state, state.tokens[seat], out[at.water :])
    if acting and state.phase == CRACK:
        _describe_cracks(rules, state, steps, canvas)
    elif acting:
        _describe_moves(rules, state, ways, steps[seat], canvas)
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
        row, shift = row_of(token) + i - 2, column_of(token)
        on_sheet = (row_bits(rules.sheet, row) << 2 >> shift) * (0 <= row < rules.height)
        water = (row_bits(state.water, row) << 2 >> shift) & on_sheet
        for j in range(SIDE):
            out[i * SIDE + j] = (water >> j & 1) + (on_sheet >> j & 1) - 1  # -1 is off the sheet


@helper
def _keep_lowest(lowest: Lowest, rank: int, square: Square) -> Lowest:
    """Add a square to the four with the lowest rank, which are in order. It takes no branch."""
    new, (a, b, c, d) = rank << _SQUARE_BITS | square, lowest
    return min(a, new), min(b, max(a, new)), min(c, max(b, new)), min(d, max(c, new))


@helper
def _describe_moves(rules: Rules, state: State, ways: Ways, own_steps: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    token, best = state.tokens[state.player], _NONE_YET
    shores = state.targets if state.phase == ESCAPE else crossings(state)
    for square in state.targets - shores:
        down, right = row_of(square) - row_of(token), column_of(square) - column_of(token)
        walk = (down + 2) * SIDE + right + 2
        canvas.actions[walk] = cell_of(rules, square)
        canvas.out[at.walks + walk] = steps_gained(rules, ways, own_steps, square) / 2
    for square in shores:
        # Ties go to the furthest on.
        rank = (steps_at(rules, ways, square) + 1) * 2 * STRIDE - row_of(square) - column_of(square)
        best = _keep_lowest(best, rank, square)
    for i in range(min(len(shores), SHORES)):
        square, numbers = best[i] & _SQUARE_MASK, canvas.out[at.shores + i * _SHORE :]
        canvas.actions[FIRST_SHORE + i] = cell_of(rules, square)
        numbers[OFFERED] = 1
        numbers[GAIN] = _clip((own_steps - steps_at(rules, ways, square)) / 8)


@helper
def _describe_cracks(rules: Rules, state: State, steps: Ints, canvas: Canvas) -> None:
    at: Parts = canvas.at
    me = rival = state.player
    for seat in range(rules.players):
        if seat != me and state.standings[seat] == PLAYING:
            rival = seat if rival == me or steps[seat] < steps[rival] else rival
    own, theirs = state.tokens[me], state.tokens[rival]
    dots = _nearest_endpoints(state, theirs)
    for slot in range(TURNS * min(len(state.targets), ENDPOINTS)):
        dot, turns = dots[slot // TURNS] & _SQUARE_MASK, slot % TURNS
        canvas.actions[FIRST_CRACK + slot] = crack_action(rules, turns, dot)
        water = water_after(rules, state, rules.cracks[state.roll - 1, turns], dot)
        if water != state.water:
            ways = ways_after(rules, water, canvas.workspace)
            numbers = canvas.out[at.cracks + slot * _CRACK :]
            numbers[SINKS_ME] = own in water
            gained = steps[me] - steps_from(rules, ways, own)
            if rival != me:
                numbers[SINKS_RIVAL] = theirs in water
                gained += steps_from(rules, ways, theirs) - steps[rival]
            numbers[LEAD_GAINED] = _clip(gained / 4)


@helper
def _nearest_endpoints(state: State, token: Square) -> Lowest:
    dots = _NONE_YET
    for dot in state.targets:
        # Doubled, since a point is half a square from a token's middle.
        down = 2 * (row_of(dot) - row_of(token)) - 1
        across = 2 * (column_of(dot) - column_of(token)) - 1
        dots = _keep_lowest(dots, down * down + across * across, dot)
    return dots
