"""The plain view of Glacier Collapse. Parts with a row a player start with the observer's."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, OUT, PLAYING
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.glacier.moves import crossings, idle_action, may_cross
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import MAX_PLAYERS, Rules, State
from icegames.envs.jit.bits import repaint_row, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import prefetch_item
from icegames.envs.jit.squares import Squares, SquaresArray, nothing, row_bits, rows_used
from icegames.envs.jit.structs import Ints, Struct, field, squares_field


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
    may_cross: int
    tokens: Ints = field("i8", MAX_PLAYERS)
    contests: Squares = squares_field()
    planes: SquaresArray = squares_field(4)  # those before the contests


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    shown: Shown = canvas.shown
    out, players, area = canvas.out, rules.players, rules.height * rules.width
    playing = state.ending == NOT_OVER
    if shown.sheet != state.sheet:
        shown.sheet, planes = state.sheet, (state.north, state.west, state.water, state.endpoints)
        for i in range(4):
            _repaint(rules, out, at.cracks + i * area, shown.planes[i], planes[i])
            shown.planes[i] = planes[i]
    if may_cross(state) or shown.may_cross:
        contests = crossings(state) if playing else nothing(state.water)
        _repaint(rules, out, at.contests, shown.contests, contests)
        shown.may_cross, shown.contests = may_cross(state), contests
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
def prefetch_changes(rules: Rules, at: Parts, out: Array, shown: Shown) -> None:
    for k in range(rules.players):
        prefetch_item(out, at.tokens + k * rules.height * rules.width + shown.tokens[k])
    for start in range(at.status, at.length + 15, 16):  # a cache line at a time
        prefetch_item(out, start)


@helper
def _repaint(rules: Rules, out: Array, start: int, shown: Squares, squares: Squares) -> None:
    """Turn the plane at `out[start:]` from `shown` into `squares`."""
    rows, width = rows_used(shown ^ squares), rules.width
    while rows:
        row, rows = trailing_zeros(rows), rows & (rows - 1)
        repaint_row(out, start + row * width, width, row_bits(shown, row), row_bits(squares, row))
