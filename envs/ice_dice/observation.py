"""What a player of Ice Dice sees. Parts with a row a player start with the observer's own."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER
from icegames.envs.ice_dice.objectives import stop_of
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import CHOOSE, HILL, HOME, MARKS, MAX_PLAYERS, MOVE, PLAIN
from icegames.envs.jit.bits import NOWHERE, STRIDE, column_of, repaint_row, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, record_type

_LAST_MARK = len(MARKS) - 1

SHOWN = record_type(
    ("board", "i8"),
    ("tokens", "i2", MAX_PLAYERS),  # square + 1, so that 0 is none
    ("stops", "i2", MAX_PLAYERS),  # a mark, or minus (square + 1)
    ("black_ranks", "i8", STRIDE),
)


def observation_shapes(options: Options) -> dict[str, tuple[int, ...]]:
    grid, players = (options.layout.height, options.layout.width), options.players
    return {
        "black": grid,
        "marks": grid,
        "tokens": (players, *grid),
        "stops": (players, *grid),
        "homes": (players, 2),
        "progress": (players,),
        "seat": (players,),
        "to_act": (players,),
        "roll": (6,),
        "phase": (3,),
        "hill_clock": (1,),
        "time": (1,),
    }


@helper
def observe(rules: Struct, state: Struct, seat: int, out: Array, shown: Struct) -> None:
    players, area = rules.players, rules.height * rules.width
    tokens = 2 * area
    stops = tokens + players * area
    homes = stops + players * area
    progress = homes + 2 * players
    own_seat = progress + players
    to_act = own_seat + players
    roll = to_act + players
    phase = roll + 6
    hill_clock = phase + 3
    playing = state.ending == NOT_OVER

    if shown.board != state.board:
        _draw_board(rules, state, out, shown)
    for k in range(players):
        other = seat + k - players * (seat + k >= players)
        if shown.tokens[k]:
            out[tokens + k * area + _cell(rules, shown.tokens[k] - 1)] = 0
        shown.tokens[k] = state.tokens[other] + 1
        if shown.tokens[k]:
            out[tokens + k * area + _cell(rules, shown.tokens[k] - 1)] = 1
        stop = _stop_code(rules, state, other)
        if stop != shown.stops[k]:
            _paint_stop(rules, out, stops + k * area, shown.stops[k], 0.0)
            shown.stops[k] = stop
            _paint_stop(rules, out, stops + k * area, shown.stops[k], 1.0)
        home = state.homes[other]
        out[homes + 2 * k] = (row_of(home) + 1) / rules.height
        out[homes + 2 * k + 1] = (column_of(home) + 1) / rules.width if home != NOWHERE else 0
        out[progress + k] = state.progress[other] / rules.goal
        out[own_seat + k] = k == seat
        out[to_act + k] = playing & (other == state.player)
    for face in range(6):
        out[roll + face] = playing & (state.roll == face + 1)
    out[phase] = playing & (state.phase == CHOOSE)
    out[phase + 1] = playing & (state.phase == MOVE)
    out[phase + 2] = not playing
    if rules.hill_turns:
        out[hill_clock] = 1 - state.turn % rules.hill_turns / rules.hill_turns
    out[hill_clock + 1] = state.turn / rules.turn_limit


@helper
def _cell(rules: Struct, square: int) -> int:
    cell: int = row_of(square) * rules.width + column_of(square)
    return cell


@helper
def _draw_board(rules: Struct, state: Struct, out: Array, shown: Struct) -> None:
    shown.board = state.board
    for row in range(rules.height):
        was, now = shown.black_ranks[row], state.black_ranks[row]
        shown.black_ranks[row] = repaint_row(out, row * rules.width, rules.width, was, now)
    for i in range(rules.first_marked[HOME]):
        square = rules.marked[i]
        out[rules.height * rules.width + _cell(rules, square)] = rules.marks[square] / _LAST_MARK


@helper
def _stop_code(rules: Struct, state: Struct, seat: int) -> int:
    stop = stop_of(rules, state, seat)
    if stop >= HOME:
        square: int = state.hill if stop == HILL else state.homes[seat]
        return -(square + 1)
    return stop


@helper
def _paint_stop(rules: Struct, out: Array, plane: int, code: int, ink: float) -> None:
    if code < PLAIN:
        out[plane + _cell(rules, -code - 1)] = ink
    else:
        for i in range(rules.first_marked[code], rules.first_marked[code + 1]):
            out[plane + _cell(rules, rules.marked[i])] = ink
