"""The moves view of Ice Dice: a row for each legal move, with what it would do.

Stored weights depend on every number here. Nothing comes from the solver or from `greedy`. The
turn counter is left out, so that `exploit` measures a trained agent exactly.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import Canvas, Layout, part
from icegames.envs.ice_dice.distances import (
    cell_of,
    has_stop,
    lowest_reached,
    off_centre,
    potential,
    steps_map,
)
from icegames.envs.ice_dice.moves import legal_actions, seat_after
from icegames.envs.ice_dice.objectives import anchor_of, is_on_stop, turns_until_draw
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.reach import lone_reach, occupied
from icegames.envs.ice_dice.rules import play
from icegames.envs.ice_dice.state import CHOOSE, Rules, State
from icegames.envs.jit.bits import NOWHERE, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into, wipe

_MAX_STARTS = 32
_MAX_CODES = 200_000

# The columns of a token's part. GAIN is the first of six: the steps that each roll would gain.
PLACED, WON, STOPS_LEFT, SCORED, NEAR_AXIS, FAR_AXIS, STEPS, GAIN = range(8)
LANDING_ROLLS, MEAN_GAIN, _TOKEN = GAIN + 6, GAIN + 7, GAIN + 8
# The columns of the pair's part.
CHOOSING, NEAR_GAP, FAR_GAP, IN_LINE, BLOCKS, BLOCKED, OWN_TURNS, RIVAL_TURNS, _PAIR = range(9)


class Parts(Layout):
    codes: int = part(2)  # for a network to look up: the mover's and the rival's
    mover: int = part(_TOKEN)
    rival: int = part(_TOKEN)  # the one who is furthest on
    pair: int = part(_PAIR)
    used: int = part(1)


def action_count(options: Options) -> int:
    return max(8, 4 * options.players, min(options.most_grays, _MAX_STARTS))


def bounds(options: Options) -> tuple[list[float], list[float]]:
    others = 2 * _TOKEN + _PAIR + 1
    return [0] * 2 + [-np.inf] * others, [constants(options).max(initial=1)] * 2 + [np.inf] * others


def constants(options: Options) -> Array:
    """`[anchor's cell, token's cell]`: a code that all mirror images of a token's task share.

    It is empty if boards vary or are too large.
    """
    width, cells = options.columns, options.rows * options.columns
    tasks = {
        row * width + column: [{r * width + c for r, c in stop} for stop in stops]
        for (row, column), stops in sorted(options.aim.anchors().items())
    }
    legs = len(next(iter(tasks.values())))
    if options.draws_board or len(tasks) * legs * cells > _MAX_CODES:
        return np.zeros((0, 0), np.int32)
    names = np.full((len(tasks), cells), np.iinfo(np.int64).max)
    for image in options.layout.symmetries():
        for i, (anchor, stops) in enumerate(tasks.items()):
            if tasks.get(image[anchor]) == [set(image[list(stop)].tolist()) for stop in stops]:
                names[i] = np.minimum(names[i], image[anchor] * cells + image)
    codes = np.zeros((cells, cells), np.int32)
    codes[list(tasks)] = (np.unique(names, return_inverse=True)[1].reshape(names.shape) + 1) * legs
    return codes


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    """With no moves, one row describes the position as it stands."""
    at: Parts = canvas.at
    count = legal_actions(rules, state, canvas.legal) if is_to_act(state, seat) else 0
    kept, after = min(count, len(canvas.actions)), blank_like(state)
    wipe(canvas.out)
    for i in range(max(kept, 1)):
        copy_into(after, state)
        if kept:
            canvas.actions[i] = canvas.legal[i * count // kept]  # of many starts, an even spread
            play(rules, after, canvas.actions[i])
        row = canvas.out[i * at.length :]
        rival = _leading_rival(rules, after, seat, canvas.workspace)
        _describe_pair(rules, state, after, seat, rival, row[at.pair :])
        for k, (who, start) in enumerate(((seat, at.mover), (rival, at.rival))):
            row[at.codes + k] = _describe_token(rules, state, after, who, row[start:], canvas)
        row[at.used] = 1


@helper
def _leading_rival(rules: Rules, state: State, seat: int, workspace: Array) -> int:
    rival, best = seat, -1.0
    for k in range(1, rules.players):
        other = seat_after(rules, seat, k)
        lead = potential(rules, state, other, workspace) + (state.progress[other] == rules.goal)
        if lead > best:
            rival, best = other, lead
    return rival


@helper
def _describe_pair(
    rules: Rules, state: State, after: State, me: int, rival: int, out: Array
) -> None:
    own, theirs, players = after.tokens[me], after.tokens[rival], rules.players
    out[CHOOSING] = state.phase == CHOOSE
    if own != NOWHERE and theirs != NOWHERE:
        down, across = abs(row_of(own) - row_of(theirs)), abs(column_of(own) - column_of(theirs))
        out[NEAR_GAP], out[FAR_GAP] = min(down, across, 6) / 6, min(max(down, across), 12) / 12
        out[IN_LINE] = min(down, across) == 0
        out[BLOCKS] = is_on_stop(rules, after, rival, own)
        out[BLOCKED] = is_on_stop(rules, after, me, theirs)
    left = turns_until_draw(rules, state) - 1
    if left >= 0:  # the turns that each has left at this stop
        out[OWN_TURNS] = min(left // players, 4) / 2
        out[RIVAL_TURNS] = min((left + players - (rival - me) % players) // players, 4) / 2


@helper
def _describe_token(
    rules: Rules, state: State, after: State, seat: int, out: Array, canvas: Canvas
) -> int:
    """Fill a token's part, and return its code."""
    token, progress = after.tokens[seat], after.progress[seat]
    if token == NOWHERE:
        return 0
    out[PLACED] = 1
    out[WON] = progress == rules.goal
    out[STOPS_LEFT] = min(rules.goal - progress, 8) / 2
    out[SCORED] = progress - state.progress[seat]
    off_row, off_column = off_centre(rules, token)
    out[NEAR_AXIS] = min(off_row / rules.height, off_column / rules.width)
    out[FAR_AXIS] = max(off_row / rules.height, off_column / rules.width)
    if (after.ending != NOT_OVER and progress == rules.goal) or not has_stop(rules, after, seat):
        return 0
    steps = canvas.workspace[steps_map(rules, after, seat, canvas.workspace)]
    scale = (rules.height + rules.width) / 3
    here = min(steps[cell_of(rules, token)], 12 * scale)
    out[STEPS] = here / scale
    free = lone_reach(rules, after, token) & ~occupied(rules, after, token)
    for face in range(6):
        nearest = lowest_reached(rules, token, free, face + 1, steps, here + 6)
        out[GAIN + face] = (here - nearest) / 4
        out[LANDING_ROLLS] += (nearest == 0) / 3
        out[MEAN_GAIN] += (here - nearest) / 12
    if not len(canvas.constants):
        return 0
    anchor = cell_of(rules, anchor_of(rules, after, seat))
    return canvas.constants[anchor, cell_of(rules, token)] - progress % rules.legs
