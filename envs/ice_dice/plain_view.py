"""The plain view of Ice Dice. Parts with a row a player start with the observer's own."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.ice_dice.distances import cell_of
from icegames.envs.ice_dice.moves import seat_after
from icegames.envs.ice_dice.objectives import anchor_of, stop_clock, stop_of
from icegames.envs.ice_dice.state import (
    CHOOSE,
    HOME,
    MARKS,
    MAX_PLAYERS,
    MOVE,
    PLAIN,
    PackedBoard,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.bits import NOWHERE, STRIDE, Bitboard, column_of, repaint_row, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import prefetch_item
from icegames.envs.jit.structs import Ints, Struct, field

_LAST_MARK = len(MARKS) - 1


class Parts(Layout):
    black: int = part("rows", "columns")
    marks: int = part("rows", "columns")
    tokens: int = part("players", "rows", "columns")
    stops: int = part("players", "rows", "columns")
    homes: int = part("players", 2)
    progress: int = part("players")
    seat: int = part("players")
    to_act: int = part("players")
    roll: int = part(6)
    phase: int = part(3)
    hill_clock: int = part(1)
    time: int = part(1)


class Shown(Struct):
    board: int
    layout: int
    tokens: Ints = field("i2", MAX_PLAYERS)  # square + 1, so that 0 is none
    stops: Ints = field("i2", MAX_PLAYERS)  # a mark, or minus (square + 1)
    black_ranks: Bitboard = field("i8", STRIDE)


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    shown: Shown = canvas.shown
    out, players, area = canvas.out, rules.players, rules.height * rules.width
    playing = state.ending == NOT_OVER

    if shown.board != state.board:
        _draw_board(rules, state, at, out, shown)
    for k in range(players):
        other = seat_after(rules, seat, k)
        if shown.tokens[k]:
            out[at.tokens + k * area + cell_of(rules, shown.tokens[k] - 1)] = 0
        shown.tokens[k] = state.tokens[other] + 1
        if shown.tokens[k]:
            out[at.tokens + k * area + cell_of(rules, shown.tokens[k] - 1)] = 1
        stop = _stop_code(rules, state, other)
        if stop != shown.stops[k]:
            board = board_of(rules, state)
            _paint_stop(rules, board, out, at.stops + k * area, shown.stops[k], 0.0)
            shown.stops[k] = stop
            _paint_stop(rules, board, out, at.stops + k * area, shown.stops[k], 1.0)
        home = state.homes[other]
        out[at.homes + 2 * k] = (row_of(home) + 1) / rules.height
        out[at.homes + 2 * k + 1] = (column_of(home) + 1) / rules.width if home != NOWHERE else 0
        out[at.progress + k] = state.progress[other] / rules.goal
        out[at.seat + k] = k == seat
        out[at.to_act + k] = playing & (other == state.player)
    for face in range(6):
        out[at.roll + face] = playing & (state.roll == face + 1)
    out[at.phase] = playing & (state.phase == CHOOSE)
    out[at.phase + 1] = playing & (state.phase == MOVE)
    out[at.phase + 2] = not playing
    out[at.hill_clock] = stop_clock(rules, state)
    out[at.time] = state.turn / rules.turn_limit


@helper
def prefetch_changes(rules: Rules, at: Parts, out: Array, shown: Shown) -> None:
    """When the turn passes, each player's token and stop move to the plane before."""
    area, board = rules.height * rules.width, rules.boards[shown.layout]
    for k in range(rules.players):
        code = shown.stops[k]
        first = last = -code - 1
        if code > PLAIN:  # an area's two ends cover the usual ones
            first = board.marked[board.first_marked[code]]
            last = board.marked[board.first_marked[code + 1] - 1]
        for plane in (k, (k or rules.players) - 1):
            prefetch_item(out, at.tokens + plane * area + cell_of(rules, shown.tokens[k] - 1))
            prefetch_item(out, at.stops + plane * area + cell_of(rules, first))
            prefetch_item(out, at.stops + plane * area + cell_of(rules, last))
    prefetch_item(out, at.homes)
    prefetch_item(out, at.time)


@helper
def _draw_board(rules: Rules, state: State, at: Parts, out: Array, shown: Shown) -> None:
    if shown.layout != state.layout or not state.board:
        last, area = rules.boards[shown.layout], rules.height * rules.width
        _paint_marks(rules, last, out, at.marks, 0.0)
        for k in range(rules.players):
            _paint_stop(rules, last, out, at.stops + k * area, shown.stops[k], 0.0)
            shown.stops[k] = PLAIN
    shown.board, shown.layout = state.board, state.layout
    for row in range(rules.height):
        start, was, now = (
            at.black + row * rules.width,
            shown.black_ranks[row],
            state.black_ranks[row],
        )
        shown.black_ranks[row] = repaint_row(out, start, rules.width, was, now)
    if state.board:
        _paint_marks(rules, board_of(rules, state), out, at.marks, 1.0)


@helper
def _paint_marks(rules: Rules, board: PackedBoard, out: Array, plane: int, ink: float) -> None:
    for i in range(board.first_marked[HOME]):
        square = board.marked[i]
        out[plane + cell_of(rules, square)] = ink * board.marks[square] / _LAST_MARK


@helper
def _stop_code(rules: Rules, state: State, seat: int) -> int:
    stop = stop_of(rules, state, seat)
    if stop >= HOME:
        return -(anchor_of(rules, state, seat) + 1)
    return stop


@helper
def _paint_stop(
    rules: Rules, board: PackedBoard, out: Array, plane: int, code: int, ink: float
) -> None:
    if code < PLAIN:
        out[plane + cell_of(rules, -code - 1)] = ink
    else:
        for i in range(board.first_marked[code], board.first_marked[code + 1]):
            out[plane + cell_of(rules, board.marked[i])] = ink
