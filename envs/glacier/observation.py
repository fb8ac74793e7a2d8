"""What a player of Glacier Collapse sees. Parts with a row a player start with the observer's."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, OUT, PLAYING
from icegames.envs.glacier.moves import crossings, idle_action
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import MAX_PLAYERS, MAX_SIDE, MOVE
from icegames.envs.glacier.water import water_near
from icegames.envs.jit.bits import repaint_row
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, record_type

_CONTESTS, _PLANES = 4, 5  # the planes before those are the sheet's

SHOWN = record_type(
    ("sheet", "i8"),
    ("by_water", "i8"),
    ("tokens", "i8", MAX_PLAYERS),
    ("contests", "i8", MAX_SIDE),
    ("rows", "i8", (MAX_SIDE, _CONTESTS)),
)


def observation_shapes(options: Options) -> dict[str, tuple[int, ...]]:
    grid, players = (options.rows, options.columns), options.players
    return {
        "cracks": (2, *grid),
        "water": grid,
        "endpoints": grid,
        "contests": grid,
        "tokens": (players, *grid),
        "status": (players, 3),
        "places": (players,),
        "seat": (players,),
        "to_act": (players,),
        "next_placer": (players,),
        "shape": (6,),
        "phase": (4,),
        "time": (1,),
    }


@helper
def observe(rules: Struct, state: Struct, seat: int, out: Array, shown: Struct) -> None:
    players, area = rules.players, rules.height * rules.width
    tokens = _PLANES * area
    status = tokens + players * area
    places = status + 3 * players
    own_seat = places + players
    to_act = own_seat + players
    next_placer = to_act + players
    shape = next_placer + players
    phase = shape + 6
    playing, width, mover = state.ending == NOT_OVER, rules.width, state.tokens[state.player]

    if shown.sheet != state.sheet:
        _draw_sheet(rules, state, out, shown)
    by_water = playing and state.phase == MOVE and water_near(rules, state.water, mover) != 0
    if by_water or shown.by_water:
        shown.by_water = by_water
        for row in range(rules.height):
            start, now = _CONTESTS * area + row * width, crossings(state, row) * by_water
            shown.contests[row] = repaint_row(out, start, width, shown.contests[row], now)
    placer = next_on_ice(rules, state, state.placer)
    for k in range(players):
        other = seat + k - players * (seat + k >= players)
        out[tokens + k * area + shown.tokens[k]] = 0
        shown.tokens[k] = idle_action(rules, state, other)  # which is the token's cell
        out[tokens + k * area + shown.tokens[k]] = 1
        standing = state.standings[other]
        out[status + 3 * k] = standing == PLAYING
        out[status + 3 * k + 1] = standing < PLAYING
        out[status + 3 * k + 2] = standing == OUT
        out[places + k] = standing / players if standing < PLAYING else 0
        out[own_seat + k] = k == seat
        out[to_act + k] = playing & (other == state.player)
        out[next_placer + k] = playing & (other == placer)
    for face in range(6):
        out[shape + face] = playing & (state.shape == face + 1)
    for i in range(3):
        out[phase + i] = playing & (state.phase == i)
    out[phase + 3] = not playing
    out[phase + 4] = state.round / rules.round_limit


@helper
def _draw_sheet(rules: Struct, state: Struct, out: Array, shown: Struct) -> None:
    shown.sheet, width = state.sheet, rules.width
    for row in range(rules.height):
        now = (state.north[row], state.west[row], state.water[row], state.endpoints[row])
        for plane in range(_CONTESTS):
            start, was = (plane * rules.height + row) * width, shown.rows[row, plane]
            shown.rows[row, plane] = repaint_row(out, start, width, was, now[plane])
