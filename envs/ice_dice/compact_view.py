"""The compact view of Ice Dice: how far each token is from its stop, and what each move changes.

Three numbers measure a square. *Steps* are the fewest side steps to the stop. *Next steps* are
those that a lone token expects to have left after one more roll. *Landing* is the share of rolls
that would put it on the stop.
"""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.ice_dice.distances import (
    FAR,
    UNKNOWN,
    cell_of,
    has_stop,
    lowest_reached,
    off_centre,
    steps_map,
)
from icegames.envs.ice_dice.moves import first_action, landing, seat_after
from icegames.envs.ice_dice.objectives import stop_clock
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.reach import lone_reach
from icegames.envs.ice_dice.state import CHOOSE, MOVE, PASS, Rules, State
from icegames.envs.jit.bits import NOWHERE, Square, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import wipe
from icegames.envs.jit.structs import Floats

# The columns of a move or a push, which are about the token that it moves, and of a player.
STEPS_GAINED, NEXT_STEPS_GAINED, LANDING_AFTER, LANDS, _MOVE = range(5)
STEPS, NEXT_STEPS, LANDING, PROGRESS, OFF_CENTRE, TO_ACT, _PLAYER = range(7)

_BIG_GAIN = 6  # steps


class Parts(Layout):
    moves: int = part(PASS, _MOVE)
    pushes: int = part("rivals", 4, _MOVE)
    players: int = part("players", _PLAYER)
    roll: int = part(6)
    choosing: int = part(1)
    hill_clock: int = part(1)
    time: int = part(1)


def bounds(options: Options) -> tuple[float, float]:
    return -1.0, 1.0


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    at: Parts = canvas.at
    out, playing = canvas.out, state.ending == NOT_OVER
    moving = is_to_act(state, seat) and state.phase == MOVE
    wipe(out)
    for k in range(rules.players):
        other, row = seat_after(rules, seat, k), out[at.players + k * _PLAYER :]
        row[PROGRESS] = state.progress[other] / rules.goal
        row[TO_ACT] = playing & (other == state.player)
        if state.tokens[other] != NOWHERE:
            moves = out[at.pushes + 4 * (k - 1) * _MOVE if k else at.moves :]
            directions = state.directions[k] if moving else 0
            _describe_token(rules, state, other, k, directions, row, moves, canvas.workspace)
    if playing and state.roll:
        out[at.roll + state.roll - 1] = 1
    out[at.choosing] = playing & (state.phase == CHOOSE)
    out[at.hill_clock] = stop_clock(rules, state)
    out[at.time] = state.turn / rules.turn_limit


@helper
def _describe_token(
    rules: Rules,
    state: State,
    seat: int,
    k: int,
    directions: int,
    out: Array,
    moves: Array,
    workspace: Array,
) -> None:
    """Fill a player's row, and in `moves` a row for each of the `directions` of `State`."""
    off_row, off_column = off_centre(rules, state.tokens[seat])
    per_step = 1 / (rules.height + rules.width)
    out[OFF_CENTRE] = (off_row + off_column) * per_step
    if not has_stop(rules, state, seat) or state.progress[seat] == rules.goal:
        return
    maps = workspace[steps_map(rules, state, seat, workspace)]
    steps, next_steps, out[LANDING] = _measure(rules, state, maps, state.tokens[seat])
    out[STEPS], out[NEXT_STEPS] = min(steps * per_step, 1.0), min(next_steps * per_step, 1.0)
    while directions:
        direction, directions = trailing_zeros(directions), directions & directions - 1
        after = _measure(rules, state, maps, landing(rules, state, first_action(k) + direction)[1])
        row = moves[direction * _MOVE :]
        row[STEPS_GAINED] = _gain(steps, after[0])
        row[LANDS] = after[0] == 0
        row[NEXT_STEPS_GAINED] = _gain(next_steps, after[1] * (after[0] > 0))
        row[LANDING_AFTER] = after[2]


@helper
def _gain(before: float, after: float) -> float:
    return min(max((before - after) * (1 / _BIG_GAIN), -1.0), 1.0)


@helper
def _measure(
    rules: Rules, state: State, maps: Floats, square: Square
) -> tuple[float, float, float]:
    """A square's steps, next steps and landing. The last two are worked out when first needed."""
    cell, cells = cell_of(rules, square), rules.height * rules.width
    if maps[cells + cell] == UNKNOWN:
        free, total, landings = lone_reach(rules, state, square), 0.0, 0
        for roll in range(1, 7):
            nearest = lowest_reached(rules, square, free, roll, maps, FAR)
            total += maps[cell] if nearest == FAR else nearest
            landings += nearest == 0
        maps[cells + cell], maps[2 * cells + cell] = total / 6, landings / 6
    return maps[cell], maps[cells + cell], maps[2 * cells + cell]
