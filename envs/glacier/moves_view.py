"""The moves view of Glacier Collapse: a row for each legal move, with what it would do.

Stored weights depend on every number here.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import NO_ACTION, Canvas, Layout, part
from icegames.envs.glacier.geometry import (
    SINKABLE,
    SINKABLE_ALONE,
    SPARED,
    STEPS,
    note_steps,
    note_threats,
    rounds_of_lead,
    steps_from,
    try_crack,
)
from icegames.envs.glacier.moves import (
    decode,
    find_destinations,
    idle_action,
    legal_actions,
    needs_contest,
)
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import CRACK, ESCAPE, MOVE, Rules, State
from icegames.envs.jit.bits import (
    STRIDE,
    Bitboard,
    column_of,
    count_bits,
    has_square,
    row_of,
    trailing_zeros,
)
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into, scratch, wipe
from icegames.envs.jit.structs import Ints

_MOVES = 32

# The columns of each part. The situation starts with the phase, one-hot.
PLACES_NEXT, TIME, FIRST_IS_GONE, ACROSS, _SITUATION = range(3, 8)
WAY_LEFT, GAIN, ARRIVES, SPARE_STEP, ROW, COLUMN, ON_RING, CONTEST = range(8)
THREAT, THREAT_ALONE, _OWN = range(8, 11)
# SHAPE is the first of six.
SUNK, DOT_ROW, DOT_COLUMN, NEW_ENDS, END_ROW, END_COLUMN, NEW_UNITS, SHAPE = range(8)
ON_ICE, BEHIND, LEAD, STEP_GAP, SETBACK, SINKS, IS_PLACER, ROW_GAP, COLUMN_GAP = range(9)
EXPOSED, END_ROW_GAP, END_COLUMN_GAP, _RIVAL = range(9, 13)


class Parts(Layout):
    situation: int = part(_SITUATION)
    own: int = part(_OWN)
    crack: int = part(SHAPE + 6)
    rivals: int = part("rivals", _RIVAL)  # those on the ice, soonest across first
    used: int = part(1)


def action_count(options: Options) -> int:
    return _MOVES


def bounds(options: Options) -> tuple[float, float]:
    return -np.inf, np.inf


@helper
def observe(rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    """With no moves, one row describes the position as it stands."""
    legal, workspace = canvas.legal, canvas.workspace
    count = legal_actions(rules, state, legal) if is_to_act(state, seat) else 0
    wipe(canvas.out)
    # The cracks of this round fall after everyone has moved, so guess where the others will be.
    ahead, steps = blank_like(state), scratch()
    copy_into(ahead, state)
    for other in range(rules.players):
        if count and state.phase == MOVE and other > seat and state.standings[other] == PLAYING:
            ahead.tokens[other] = _walk_on(rules, ahead, other, workspace)
        if state.standings[other] == PLAYING:
            steps[other] = steps_from(rules, state.water, ahead.tokens[other])
    rivals = scratch()
    _order_rivals(rules, ahead, seat, steps, rivals)
    if count and state.phase == CRACK:
        kept = _describe_cracks(rules, ahead, count, steps, rivals, canvas)
    else:
        if count == 0:
            ahead.phase, legal[0] = ESCAPE, idle_action(rules, state, seat)  # so no contest
        ahead.player = seat
        for row in range(rules.height):
            ahead.targets[row] = state.targets[row]
        for i in range(5):
            ahead.walks[i] = state.walks[i]
        kept = _describe_walks(rules, ahead, max(count, 1), steps, rivals, canvas)
    for i in range(kept):
        canvas.actions[i] = legal[i] if count else NO_ACTION
        canvas.out[i * canvas.at.length + canvas.at.used] = 1


@helper
def _walk_on(rules: Rules, ahead: State, seat: int, workspace: Array) -> int:
    """The square that a player in a hurry would walk to."""
    ahead.player = seat
    find_destinations(rules, ahead)
    note_steps(rules, ahead, workspace)
    best, lowest = ahead.tokens[seat], np.inf
    for i in range(5):
        row, walks = row_of(ahead.tokens[seat]) + i - 2, ahead.walks[i]
        while walks:
            square = row * STRIDE + trailing_zeros(walks)
            walks &= walks - 1
            cost = workspace[STEPS, square] - 0.001 * (row + column_of(square))
            if cost < lowest:
                best, lowest = square, cost
    return best


@helper
def _order_rivals(rules: Rules, state: State, me: int, steps: Ints, rivals: Ints) -> None:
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
def _drop_worst(legal: Ints, count: int, room: int, costs: Array) -> int:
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
    rules: Rules, ahead: State, count: int, steps: Ints, rivals: Ints, canvas: Canvas
) -> int:
    at: Parts = canvas.at
    legal, workspace = canvas.legal, canvas.workspace
    me, after, squares = ahead.player, scratch(), scratch()
    note_steps(rules, ahead, workspace)
    costs = workspace[SINKABLE]  # free until the threats are noted
    for i in range(count):
        square = decode(rules, legal[i])[1]
        costs[i] = workspace[STEPS, square] + 4 * needs_contest(ahead, square)
    count = _drop_worst(legal, count, _MOVES, costs)
    for i in range(count):
        squares[i] = decode(rules, legal[i])[1]
    moving = ahead.phase == MOVE
    if moving:
        note_threats(
            rules, ahead, next_on_ice(rules, ahead, ahead.placer), squares, count, workspace
        )
    for seat in range(rules.players):
        after[seat] = steps[seat]
    for i in range(count):
        square, row = squares[i], canvas.out[i * at.length :]
        is_wet = has_square(ahead.water, square)  # only where there is no move to describe
        after[me] = steps[me] if is_wet else workspace[STEPS, square]
        _describe_race(rules, ahead, square, ahead.water, steps, after, rivals, at, row)
        row[at.own + CONTEST] = needs_contest(ahead, square)
        if moving and square != rules.goal:
            row[at.own + THREAT] = 2 * workspace[SINKABLE, square]
            row[at.own + THREAT_ALONE] = 2 * workspace[SINKABLE_ALONE, square]
            for k in range(rules.players - 1):
                if rivals[k] < 0:
                    break
                row[at.rivals + k * _RIVAL + EXPOSED] = 2 * workspace[SPARED + rivals[k], square]
    return count


@helper
def _describe_cracks(
    rules: Rules, state: State, count: int, steps: Ints, rivals: Ints, canvas: Canvas
) -> int:
    at: Parts = canvas.at
    legal = canvas.legal
    me, water, after, shape = state.player, scratch(), scratch(), state.roll
    spare, kept = count - _MOVES, 0
    for i in range(count):
        plane, dot = decode(rules, legal[i])
        sinks = try_crack(rules, state, shape, plane - 1, dot, water)
        if spare > 0 and (not sinks or kept == _MOVES) and (i % 2 or count - i <= 2 * spare):
            spare -= 1  # of too many cracks, drop some that sink nothing
            continue
        if kept == _MOVES:
            break
        legal[kept], row = legal[i], canvas.out[kept * at.length :]
        kept += 1
        sheet = water if sinks else state.water[:]
        for seat in range(rules.players):
            moved = sinks and state.standings[seat] == PLAYING
            after[seat] = steps_from(rules, sheet, state.tokens[seat]) if moved else steps[seat]
        _describe_race(rules, state, state.tokens[me], sheet, steps, after, rivals, at, row)
        row[at.own + CONTEST] = has_square(sheet, state.tokens[me])
        _describe_crack(rules, state, plane - 1, dot, sheet, rivals, at, row)
    return kept


@helper
def _describe_crack(
    rules: Rules,
    state: State,
    turns: int,
    dot: int,
    water: Bitboard,
    rivals: Ints,
    at: Parts,
    numbers: Array,
) -> None:
    shape, sunk, out = state.roll - 1, 0, numbers[at.crack :]
    for row in range(rules.height):
        sunk += count_bits(water[row] ^ state.water[row])
    out[SUNK] = np.sqrt(sunk) / 4
    out[DOT_ROW] = 4 * row_of(dot) / rules.height - 2
    out[DOT_COLUMN] = 4 * column_of(dot) / rules.width - 2
    end_row, end_column, ends = 0.0, 0.0, rules.end_counts[shape]
    for stroke in range(ends):
        row = row_of(dot) + rules.ends[shape, turns, stroke, 0]
        column = column_of(dot) + rules.ends[shape, turns, stroke, 1]
        end_row, end_column = end_row + row / ends, end_column + column / ends
        if 0 < row < rules.height and 0 < column < rules.width:
            out[NEW_ENDS] += 1 - (state.endpoints[row] >> column & 1)
    out[END_ROW], out[END_COLUMN] = 4 * end_row / rules.height - 2, 4 * end_column / rules.width - 2
    for i in range(rules.unit_counts[shape]):  # the share of its units that are new
        row = row_of(dot) + rules.units[shape, turns, i, 0]
        column = column_of(dot) + rules.units[shape, turns, i, 1]
        if 0 <= row < rules.height and 0 <= column < rules.width:
            sides = state.west if rules.units[shape, turns, i, 2] else state.north
            out[NEW_UNITS] += (1 - (sides[row] >> column & 1)) / rules.unit_counts[shape]
    out[SHAPE + shape] = 1
    for k in range(rules.players - 1):
        if rivals[k] < 0:
            break
        token, block = state.tokens[rivals[k]], numbers[at.rivals + k * _RIVAL :]
        block[END_ROW_GAP] = _squash((end_row - row_of(token)) / 4)
        block[END_COLUMN_GAP] = _squash((end_column - column_of(token)) / 4)


@helper
def _squash(value: float) -> float:
    return min(max(value, -2.0), 2.0)


@helper
def _describe_race(
    rules: Rules,
    state: State,
    own: int,
    water: Bitboard,
    before: Ints,
    after: Ints,
    rivals: Ints,
    at: Parts,
    out: Array,
) -> None:
    """The situation, and how everyone stands with the mover on `own` and this `water`."""
    me, placer, longest = (
        state.player,
        next_on_ice(rules, state, state.placer),
        max(rules.height, rules.width),
    )
    out[at.situation + state.phase] = 1
    out[at.situation + PLACES_NEXT] = placer == me
    out[at.situation + TIME] = state.rounds / rules.round_limit
    for seat in range(rules.players):
        if state.standings[seat] < PLAYING:
            out[at.situation + FIRST_IS_GONE] = 1
            out[at.situation + ACROSS] += 0.5
    block = out[at.own :]
    block[WAY_LEFT] = _squash(2 * after[me] / longest - 1)
    block[GAIN] = _squash((before[me] - after[me]) / 2)
    block[ARRIVES] = after[me] == 0
    block[SPARE_STEP] = after[me] & 1
    block[ROW], block[COLUMN] = (
        4 * row_of(own) / rules.height - 2,
        4 * column_of(own) / rules.width - 2,
    )
    block[ON_RING] = row_of(own) in (0, rules.height - 1) or column_of(own) in (0, rules.width - 1)
    for k in range(rules.players - 1):
        seat = rivals[k]
        if seat < 0:
            break
        token, block = state.tokens[seat], out[at.rivals + k * _RIVAL :]
        lead = rounds_of_lead(after[me], after[seat], me < seat)
        block[ON_ICE] = 1
        block[BEHIND] = 1 if lead > 0 else -1
        block[LEAD] = _squash(lead / 2)
        block[STEP_GAP] = _squash((after[seat] - after[me]) / 4)
        block[SETBACK] = _squash((after[seat] - before[seat]) / 2)
        block[SINKS] = has_square(water, token)
        block[IS_PLACER] = seat == placer
        block[ROW_GAP] = _squash((row_of(token) - row_of(own)) / 3)
        block[COLUMN_GAP] = _squash((column_of(token) - column_of(own)) / 3)
