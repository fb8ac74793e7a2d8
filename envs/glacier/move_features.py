"""What each legal Glacier Collapse move would do, as numbers for a network.

Stored weights depend on every number here.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.core.setup import Setup
from icegames.envs.glacier.geometry import (
    SINKABLE,
    SINKABLE_ALONE,
    SPARED,
    STEPS,
    note_steps,
    note_threats,
    steps_from,
    try_crack,
)
from icegames.envs.glacier.moves import decode, find_destinations, idle_action, needs_contest
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import CRACK, ESCAPE, MOVE
from icegames.envs.jit.bits import (
    STRIDE,
    column_of,
    count_bits,
    has_square,
    row_of,
    trailing_zeros,
)
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, blank_like, copy_into, scratch

CODES = 0
_MOVES = 32
_SITUATION, _OWN, _CRACK, _RIVAL = 7, 10, 13, 12  # the numbers in each part of a row


def move_shape(setup: Setup) -> tuple[int, int]:
    """The most moves that are described, and the numbers for each."""
    return _MOVES, _SITUATION + _OWN + _CRACK + _RIVAL * (setup.players - 1)


def code_table(setup: Setup) -> Array:
    return np.zeros((0, 0), np.int32)


@helper
def nearness(rules: Struct, state: Struct, seat: int, workspace: Array) -> float:
    """How much of the way is done: 0 at the start and 1 on the goal."""
    longest: int = max(rules.height, rules.width) - 1
    return 1 - steps_from(rules, state.water, state.tokens[seat]) / longest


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
    # The cracks of this round fall after everyone has moved, so guess where the others will be.
    view, steps = blank_like(state), scratch()
    copy_into(view, state)
    cracking = count > 0 and state.phase == CRACK
    for other in range(rules.players):
        if count and state.phase == MOVE and other > seat and state.standings[other] == PLAYING:
            view.tokens[other] = _walk_on(rules, view, other, workspace)
        if state.standings[other] == PLAYING:
            steps[other] = steps_from(rules, state.water, view.tokens[other])
    rivals = scratch()
    _order_rivals(rules, view, seat, steps, rivals)
    if cracking:
        return _describe_cracks(rules, view, legal, count, steps, rivals, out)
    if count == 0:
        view.phase, legal[0] = ESCAPE, idle_action(rules, state, seat)  # which needs no contest
    view.player = seat
    for row in range(rules.height):
        view.targets[row] = state.targets[row]
    for i in range(5):
        view.walks[i] = state.walks[i]
    return min(
        _describe_walks(rules, view, legal, max(count, 1), steps, rivals, out, workspace), count
    )


@helper
def _walk_on(rules: Struct, view: Struct, seat: int, workspace: Array) -> int:
    """The square that a player in a hurry would walk to."""
    view.player = seat
    find_destinations(rules, view)
    note_steps(rules, view, workspace)
    best, lowest = view.tokens[seat], np.inf
    for i in range(5):
        row, walks = row_of(view.tokens[seat]) + i - 2, view.walks[i]
        while walks:
            square = row * STRIDE + trailing_zeros(walks)
            walks &= walks - 1
            cost = workspace[STEPS, square] - 0.001 * (row + column_of(square))
            if cost < lowest:
                best, lowest = square, cost
    return best  # type: ignore[no-any-return]


@helper
def _order_rivals(rules: Struct, state: Struct, me: int, steps: Array, rivals: Array) -> None:
    """List the rivals on the ice, soonest across first; -1 ends the list."""
    count = 0
    for seat in range(rules.players):
        if seat != me and state.standings[seat] == PLAYING:
            i = count
            while i and (steps[rivals[i - 1]] + 1) // 2 > (steps[seat] + 1) // 2:
                rivals[i] = rivals[i - 1]
                i -= 1
            rivals[i] = seat
            count += 1
    rivals[count] = -1


@helper
def _drop_worst(legal: Array, count: int, room: int, costs: Array) -> int:
    """Keep the `room` actions that cost least. `costs` goes with `legal`."""
    while count > room:
        worst = 0
        for i in range(count):
            worst = i if costs[i] > costs[worst] else worst
        count -= 1
        legal[worst], costs[worst] = legal[count], costs[count]
    return count


@helper
def _describe_walks(
    rules: Struct,
    view: Struct,
    legal: Array,
    count: int,
    steps: Array,
    rivals: Array,
    out: Array,
    workspace: Array,
) -> int:
    me, after, squares = view.player, scratch(), scratch()
    note_steps(rules, view, workspace)
    costs = workspace[SINKABLE]  # free until the threats are noted
    for i in range(count):
        square = decode(rules, legal[i])[1]
        costs[i] = workspace[STEPS, square] + 4 * needs_contest(view, square)
    count = _drop_worst(legal, count, len(out), costs)
    for i in range(count):
        squares[i] = decode(rules, legal[i])[1]
    moving = view.phase == MOVE
    if moving:
        note_threats(rules, view, next_on_ice(rules, view, view.placer), squares, count, workspace)
    for seat in range(rules.players):
        after[seat] = steps[seat]
    for i in range(count):
        square, row = squares[i], out[i]
        after[me] = workspace[STEPS, square]
        _describe_race(rules, view, square, view.water, steps, after, rivals, row)
        row[_SITUATION + 7] = needs_contest(view, square)
        if moving and square != rules.goal:
            row[_SITUATION + 8] = 2 * workspace[SINKABLE, square]
            row[_SITUATION + 9] = 2 * workspace[SINKABLE_ALONE, square]
            for k in range(rules.players - 1):
                if rivals[k] < 0:
                    break
                row[_SITUATION + _OWN + _CRACK + k * _RIVAL + 9] = (
                    2 * workspace[SPARED + rivals[k], square]
                )
    return count


@helper
def _describe_cracks(
    rules: Struct, state: Struct, legal: Array, count: int, steps: Array, rivals: Array, out: Array
) -> int:
    me, water, after, shape = state.player, scratch(), scratch(), state.shape
    spare, kept = count - len(out), 0
    for i in range(count):
        plane, dot = decode(rules, legal[i])
        sinks = try_crack(rules, state, shape, plane - 1, dot, water)
        if spare > 0 and (not sinks or kept == len(out)) and (i % 2 or count - i <= 2 * spare):
            spare -= 1  # of too many cracks, drop some that sink nothing
            continue
        if kept == len(out):
            break
        legal[kept], row = legal[i], out[kept]
        kept += 1
        sheet = water if sinks else state.water[:]
        for seat in range(rules.players):
            moved = sinks and state.standings[seat] == PLAYING
            after[seat] = steps_from(rules, sheet, state.tokens[seat]) if moved else steps[seat]
        _describe_race(rules, state, state.tokens[me], sheet, steps, after, rivals, row)
        row[_SITUATION + 7] = has_square(sheet, state.tokens[me])
        _describe_crack(rules, state, plane - 1, dot, sheet, rivals, row[_SITUATION + _OWN :])
    return kept


@helper
def _describe_crack(
    rules: Struct, state: Struct, turns: int, dot: int, water: Array, rivals: Array, out: Array
) -> None:
    shape, sunk = state.shape - 1, 0
    for row in range(rules.height):
        sunk += count_bits(water[row] ^ state.water[row])
    out[0] = np.sqrt(sunk) / 4
    out[1], out[2] = 4 * row_of(dot) / rules.height - 2, 4 * column_of(dot) / rules.width - 2
    end_row, end_column, ends = 0.0, 0.0, rules.end_counts[shape]
    for stroke in range(ends):
        row = row_of(dot) + rules.ends[shape, turns, stroke, 0]
        column = column_of(dot) + rules.ends[shape, turns, stroke, 1]
        end_row, end_column = end_row + row / ends, end_column + column / ends
        if 0 < row < rules.height and 0 < column < rules.width:
            out[3] += 1 - (state.endpoints[row] >> column & 1)  # new endpoints
    out[4], out[5] = 4 * end_row / rules.height - 2, 4 * end_column / rules.width - 2
    for i in range(rules.unit_counts[shape]):  # the share of its units that are new
        row = row_of(dot) + rules.units[shape, turns, i, 0]
        column = column_of(dot) + rules.units[shape, turns, i, 1]
        if 0 <= row < rules.height and 0 <= column < rules.width:
            sides = state.west if rules.units[shape, turns, i, 2] else state.north
            out[6] += (1 - (sides[row] >> column & 1)) / rules.unit_counts[shape]
    out[7 + shape] = 1
    for k in range(rules.players - 1):
        if rivals[k] < 0:
            break
        token, part = state.tokens[rivals[k]], out[_CRACK + k * _RIVAL :]
        part[10] = _squash((end_row - row_of(token)) / 4)
        part[11] = _squash((end_column - column_of(token)) / 4)


@helper
def _squash(value: float) -> float:
    return min(max(value, -2.0), 2.0)


@helper
def _describe_race(
    rules: Struct,
    state: Struct,
    own: int,
    water: Array,
    before: Array,
    after: Array,
    rivals: Array,
    out: Array,
) -> None:
    """The situation, and how everyone stands with the mover on `own` and this `water`."""
    me, placer, longest = (
        state.player,
        next_on_ice(rules, state, state.placer),
        max(rules.height, rules.width),
    )
    out[state.phase] = 1  # MOVE, CRACK or ESCAPE
    out[3] = placer == me
    out[4] = state.round / rules.round_limit
    for seat in range(rules.players):
        out[5] = max(out[5], state.standings[seat] < PLAYING)  # first place is gone
        out[6] += (state.standings[seat] < PLAYING) / 2
    part = out[_SITUATION:]
    part[0] = _squash(2 * after[me] / longest - 1)
    part[1] = _squash((before[me] - after[me]) / 2)
    part[2] = after[me] == 0
    part[3] = after[me] & 1  # a step to spare
    part[4], part[5] = 4 * row_of(own) / rules.height - 2, 4 * column_of(own) / rules.width - 2
    part[6] = row_of(own) in (0, rules.height - 1) or column_of(own) in (0, rules.width - 1)
    for k in range(rules.players - 1):
        seat = rivals[k]
        if seat < 0:
            break
        token, part = state.tokens[seat], out[_SITUATION + _OWN + _CRACK + k * _RIVAL :]
        lead = (after[seat] + 1) // 2 - (after[me] + 1) // 2 + (0.5 if me < seat else -0.5)
        part[0] = 1
        part[1] = 1 if lead > 0 else -1
        part[2] = _squash(lead / 2)
        part[3] = _squash((after[seat] - after[me]) / 4)
        part[4] = _squash((after[seat] - before[seat]) / 2)
        part[5] = has_square(water, token)
        part[6] = seat == placer
        part[7] = _squash((row_of(token) - row_of(own)) / 3)
        part[8] = _squash((column_of(token) - column_of(own)) / 3)
