"""What each legal Ice Dice move would do, as numbers for a network.

Stored weights depend on every number here. Nothing comes from the solver or from `greedy`. The
turn counter is left out, so that `exploit` measures a trained agent exactly.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.setup import Setup
from icegames.envs.ice_dice.distances import cell_of, read_map, steps_map
from icegames.envs.ice_dice.moves import can_step, find_slides
from icegames.envs.ice_dice.objectives import is_on_stop
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.rules import play
from icegames.envs.ice_dice.state import CHOOSE, FIRST_STEP, OFFSET, PASS
from icegames.envs.jit.bits import NOWHERE, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, blank_like, copy_into

CODES = 2  # a move starts with two codes, for the network to look up: the mover's and a rival's
_TOKEN = 15  # numbers that describe one token
_SHARED = 8
_MAX_STARTS = 32
_MAX_CODES = 200_000


def move_shape(setup: Setup) -> tuple[int, int]:
    """The most moves that are described, and the numbers for each."""
    starts = min(int(setup.rules["gray_count"][0]), _MAX_STARTS)
    return max(8, 4 * setup.players, starts), CODES + 2 * _TOKEN + _SHARED


def code_table(setup: Setup) -> Array:
    """`[anchor, cell]`: a code that is shared by all mirror images of a token's task.

    The anchor is the hill's cell, or the home's cell. All 0 if boards vary or are too large.
    """
    options = setup.options
    assert isinstance(options, Options)
    symbols = np.array([list(row) for row in options.layout.rows])
    anchors = np.flatnonzero(np.isin(symbols, list(".123456789" if options.is_hill else "NESW")))
    legs = 1 if options.is_hill else options.goal
    if options.is_generated or len(anchors) * legs * symbols.size > _MAX_CODES:
        return np.zeros((0, 0), np.int32)
    cells = np.arange(symbols.size).reshape(symbols.shape)
    images = [np.rot90(grid, turns) for grid in (cells, cells.T) for turns in range(4)]
    flat, codes = symbols.ravel(), np.zeros((symbols.size, symbols.size), np.int32)

    def stops(anchor: int) -> list[Array]:
        route = [] if options.is_hill else options.route(flat[anchor])
        return [cells.ravel() == anchor if stop == "home" else flat == stop for stop in route]

    names = np.full((len(anchors), symbols.size), np.iinfo(np.int64).max)
    for image in (image.ravel() for image in images if image.shape == cells.shape):
        if ((flat[image] == "#") == (flat == "#")).all():
            for i, anchor in enumerate(anchors.tolist()):
                if image[anchor] in anchors and all(
                    (theirs[image] == ours).all()
                    for ours, theirs in zip(stops(anchor), stops(image[anchor]), strict=True)
                ):
                    names[i] = np.minimum(names[i], image[anchor] * symbols.size + image)
    codes[anchors] = np.unique(names, return_inverse=True)[1].reshape(names.shape) * legs + legs
    return codes


@helper
def nearness(rules: Struct, state: Struct, seat: int, workspace: Array) -> float:
    """How much of the task is done: about 0 at the start and 1 at the end."""
    if state.homes[seat] == NOWHERE or (rules.hill_turns and state.hill == NOWHERE):
        return 0.0
    steps = read_map(rules, workspace, steps_map(rules, state, seat, workspace), state.tokens[seat])
    done: float = state.progress[seat] + max(1 - steps / (rules.height + rules.width), 0)
    return done / rules.goal  # type: ignore[no-any-return]


@helper
def describe_moves(
    rules: Struct,
    state: Struct,
    seat: int,
    legal: Array,
    count: int,
    out: Array,
    codes: Array,
    workspace: Array,
) -> int:
    """Fill a row of `out` for each of `legal[:count]`, and return how many were kept.

    With no moves, one row describes the position as it stands.
    """
    kept, after = min(count, len(out)), blank_like(state)
    for i in range(max(kept, 1)):
        copy_into(after, state)
        if kept:
            legal[i] = legal[i * count // kept]  # of very many starts, an even spread
            play(rules, after, legal[i])
        rival, best = seat, -1.0
        for k in range(1, rules.players):
            other = (seat + k) % rules.players
            lead = nearness(rules, after, other, workspace) + (after.progress[other] == rules.goal)
            if lead > best:
                rival, best = other, lead
        row = out[i]
        _describe_pair(rules, state, after, seat, rival, row[CODES + 2 * _TOKEN :])
        for k in range(2):
            who, part = rival if k else seat, row[CODES + k * _TOKEN :]
            row[k] = _describe_token(rules, state, after, who, part, codes, workspace)
    return kept


@helper
def _describe_pair(
    rules: Struct, state: Struct, after: Struct, me: int, rival: int, out: Array
) -> None:
    own, theirs = after.tokens[me], after.tokens[rival]
    out[0] = state.phase == CHOOSE
    if theirs != NOWHERE:
        down, across = abs(row_of(own) - row_of(theirs)), abs(column_of(own) - column_of(theirs))
        out[1], out[2] = min(down, across, 6) / 6, min(max(down, across), 12) / 12
        out[3] = min(down, across) == 0
        out[4] = is_on_stop(rules, after, rival, own)
        out[5] = is_on_stop(rules, after, me, theirs)
    if rules.hill_turns:  # the turns that each has left at this hill
        left = rules.hill_turns - 1 - state.turn % rules.hill_turns
        out[6] = min(left // rules.players, 4) / 2
        out[7] = min((left + rules.players - (rival - me) % rules.players) // rules.players, 4) / 2


@helper
def _describe_token(
    rules: Struct,
    state: Struct,
    after: Struct,
    seat: int,
    out: Array,
    codes: Array,
    workspace: Array,
) -> int:
    """Fill `out[:_TOKEN]`, and return the token's code."""
    token, progress = after.tokens[seat], after.progress[seat]
    if token == NOWHERE:
        return 0
    out[0] = 1
    out[1] = progress == rules.goal
    out[2] = min(rules.goal - progress, 8) / 2
    out[3] = progress - state.progress[seat]
    off_row = abs(2 * row_of(token) + 1 - rules.height) / rules.height
    off_column = abs(2 * column_of(token) + 1 - rules.width) / rules.width
    out[4], out[5] = min(off_row, off_column), max(off_row, off_column)
    if after.ending != NOT_OVER and progress == rules.goal:
        return 0
    if rules.hill_turns and after.hill == NOWHERE:
        return 0
    steps, scale = steps_map(rules, after, seat, workspace), (rules.height + rules.width) / 3
    here = min(read_map(rules, workspace, steps, token), 12 * scale)
    out[6] = here / scale
    # What each roll would let this token do next.
    after.player = seat
    for roll in range(1, 7):
        after.roll, nearest = roll, here + 6
        find_slides(rules, after)
        for move in range(PASS if roll == 6 else FIRST_STEP):
            length = after.slides[move] if move < FIRST_STEP else 1
            if length and (move < FIRST_STEP or can_step(rules, after, token, move)):
                nearest = min(
                    nearest, read_map(rules, workspace, steps, token + length * OFFSET[move])
                )
        out[6 + roll] = (here - nearest) / 4
        out[13] += (nearest == 0) / 3
        out[14] += (here - nearest) / 12
    if not len(codes):
        return 0
    anchor = after.hill if rules.hill_turns else after.homes[seat]
    code: int = codes[cell_of(rules, anchor), cell_of(rules, token)]
    return code if rules.hill_turns else code - progress
