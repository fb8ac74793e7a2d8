"""The plain view of Glacier Collapse. Parts with a row a player start with the observer's."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, OUT, PLAYING
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.glacier.moves import crossings, idle_action
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import MAX_PLAYERS, MAX_SIDE, MOVE, Rules, State
from icegames.envs.glacier.water import water_near
from icegames.envs.jit.bits import Bitboard, repaint_row
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints, Struct, field


class Parts(Layout):
    cracks: int = part(2, "rows", "columns")
    water: int = part("rows", "columns")
    endpoints: int = part("rows", "columns")
    contests: int = part("rows", "columns")
    tokens: int = part("players", "rows", "columns")
    status: int = part("players", 3)
    places: int = part("players")
    seat: int = part("players")
    to_act: int = part("players")
    next_placer: int = part("players")
    crack_shape: int = part(6, name="shape")
    phase: int = part(4)
    time: int = part(1)


class Shown(Struct):
    sheet: int
    by_water: int
    tokens: Ints = field("i8", MAX_PLAYERS)
    contests: Bitboard = field("i8", MAX_SIDE)
    rows: Ints = field("i8", MAX_SIDE, 4)  # of the planes that `_draw_sheet` draws


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    shown: Shown = canvas.shown
    out, players, area = canvas.out, rules.players, rules.height * rules.width
    playing, width, mover = state.ending == NOT_OVER, rules.width, state.tokens[state.player]

    if shown.sheet != state.sheet:
        _draw_sheet(rules, state, at, out, shown)
    by_water = playing and state.phase == MOVE and water_near(rules, state.water, mover) != 0
    if by_water or shown.by_water:
        shown.by_water = by_water
        for row in range(rules.height):
            start, now = at.contests + row * width, crossings(state, row) * by_water
            shown.contests[row] = repaint_row(out, start, width, shown.contests[row], now)
    placer = next_on_ice(rules, state, state.placer)
    for k in range(players):
        other = seat + k - players * (seat + k >= players)
        out[at.tokens + k * area + shown.tokens[k]] = 0
        shown.tokens[k] = idle_action(rules, state, other)  # which is the token's cell
        out[at.tokens + k * area + shown.tokens[k]] = 1
        standing = state.standings[other]
        out[at.status + 3 * k] = standing == PLAYING
        out[at.status + 3 * k + 1] = standing < PLAYING
        out[at.status + 3 * k + 2] = standing == OUT
        out[at.places + k] = standing / players if standing < PLAYING else 0
        out[at.seat + k] = k == seat
        out[at.to_act + k] = playing & (other == state.player)
        out[at.next_placer + k] = playing & (other == placer)
    for face in range(6):
        out[at.crack_shape + face] = playing & (state.roll == face + 1)
    for i in range(3):
        out[at.phase + i] = playing & (state.phase == i)
    out[at.phase + 3] = not playing
    out[at.time] = state.rounds / rules.round_limit


@helper
def _draw_sheet(rules: Rules, state: State, at: Parts, out: Array, shown: Shown) -> None:
    shown.sheet, width = state.sheet, rules.width
    starts = (at.cracks, at.cracks + rules.height * width, at.water, at.endpoints)
    for row in range(rules.height):
        now = (state.north[row], state.west[row], state.water[row], state.endpoints[row])
        for plane in range(4):
            start, was = starts[plane] + row * width, shown.rows[row, plane]
            shown.rows[row, plane] = repaint_row(out, start, width, was, now[plane])
