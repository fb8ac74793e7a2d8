"""The moves view of Glacier Collapse: a row for each legal move, with what it would do.

Stored weights depend on every number here.
"""

import math

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.core.steps import is_to_act
from icegames.envs.core.views import NO_ACTION, Canvas, Layout, part
from icegames.envs.glacier.cave_ins import (
    SINKABLE,
    SINKABLE_ALONE,
    SPARED,
    find_cave_ins,
    share_of_shapes,
)
from icegames.envs.glacier.moves import decode, idle_action, legal_actions, needs_contest, walks_of
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.rules import is_inside, next_on_ice, stroke_end
from icegames.envs.glacier.state import CRACK, ESCAPE, MOVE, Crack, Rules, State
from icegames.envs.glacier.water import water_after
from icegames.envs.glacier.ways import Ways, rounds_of_lead, rounds_to_walk, steps_at, steps_from
from icegames.envs.glacier.workspace import ways_after, ways_now
from icegames.envs.jit.bits import STRIDE, Square, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into, scratch, wipe
from icegames.envs.jit.squares import Squares, placed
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
    legal, ways = canvas.legal, ways_now(rules, state, canvas.workspace)
    count = legal_actions(rules, state, legal) if is_to_act(state, seat) else 0
    wipe(canvas.out)
    # The cracks of this round fall after everyone has moved, so guess where the others will be.
    ahead, steps = blank_like(state), scratch()
    copy_into(ahead, state)
    for other in range(rules.players):
        if count and state.phase == MOVE and other > seat and state.standings[other] == PLAYING:
            ahead.tokens[other] = _walk_on(rules, state, ways, other)
        if state.standings[other] == PLAYING:
            steps[other] = steps_from(rules, ways, ahead.tokens[other])
    rivals = scratch()
    _order_rivals(rules, ahead, seat, steps, rivals)
    if count and state.phase == CRACK:
        kept = _describe_cracks(rules, ahead, count, steps, rivals, canvas)
    else:
        if count == 0:
            ahead.phase, legal[0] = ESCAPE, idle_action(rules, state, seat)  # so no contest
        ahead.player = seat
        kept = _describe_walks(rules, ahead, ways, max(count, 1), steps, rivals, canvas)
    for i in range(kept):
        canvas.actions[i] = legal[i] if count else NO_ACTION
        canvas.out[i * canvas.at.length + canvas.at.used] = 1


@helper
def _walk_on(rules: Rules, state: State, ways: Ways, seat: int) -> Square:
    """The square that a player in a hurry would walk to."""
    best, lowest = state.tokens[seat], np.inf
    for square in walks_of(rules, state, seat):
        cost = steps_at(rules, ways, square) - 0.001 * (row_of(square) + column_of(square))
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
            while i and rounds_to_walk(steps[rivals[i - 1]]) > rounds_to_walk(steps[seat]):
                rivals[i] = rivals[i - 1]
                i -= 1
            rivals[i] = seat
            count += 1
    rivals[count] = -1


@helper
def _drop_worst(rules: Rules, state: State, ways: Ways, legal: Ints, count: int) -> None:
    """Keep the moves that leave the fewest steps, as many as there are rows."""
    for i in range(count):  # each action carries its cost in its upper half
        square = decode(rules, legal[i])[1]
        legal[i] |= steps_at(rules, ways, square) + 4 * needs_contest(state, square) << 32
    for left in range(count, _MOVES, -1):
        worst = 0
        for i in range(left):
            worst = i if legal[i] >> 32 > legal[worst] >> 32 else worst
        legal[worst] = legal[left - 1]
    for i in range(_MOVES):
        legal[i] &= 0xFFFFFFFF


@helper
def _describe_walks(
    rules: Rules, ahead: State, ways: Ways, count: int, steps: Ints, rivals: Ints, canvas: Canvas
) -> int:
    at: Parts = canvas.at
    legal, cave_ins = canvas.legal, canvas.workspace[0].cave_ins
    me, after, moving = ahead.player, scratch(), ahead.phase == MOVE
    if count > _MOVES:
        _drop_worst(rules, ahead, ways, legal, count)
        count = _MOVES
    if moving:
        find_cave_ins(rules, ahead, next_on_ice(rules, ahead, ahead.placer), cave_ins)
    for seat in range(rules.players):
        after[seat] = steps[seat]
    for i in range(count):
        square, row = decode(rules, legal[i])[1], canvas.out[i * at.length :]
        is_wet = square in ahead.water  # only where there is no move to describe
        after[me] = steps[me] if is_wet else steps_at(rules, ways, square)
        _describe_race(rules, ahead, square, ahead.water, steps, after, rivals, at, row)
        row[at.own + CONTEST] = needs_contest(ahead, square)
        if moving and square != rules.goal:
            row[at.own + THREAT] = 2 * share_of_shapes(cave_ins, SINKABLE, square)
            row[at.own + THREAT_ALONE] = 2 * share_of_shapes(cave_ins, SINKABLE_ALONE, square)
            for k in range(rules.players - 1):
                if rivals[k] < 0:
                    break
                exposed = share_of_shapes(cave_ins, SPARED + rivals[k], square)
                row[at.rivals + k * _RIVAL + EXPOSED] = 2 * exposed
    return count


@helper
def _describe_cracks(
    rules: Rules, state: State, count: int, steps: Ints, rivals: Ints, canvas: Canvas
) -> int:
    at: Parts = canvas.at
    legal, me, after = canvas.legal, state.player, scratch()
    spare, kept = count - _MOVES, 0
    for i in range(count):
        plane, dot = decode(rules, legal[i])
        crack = rules.cracks[state.roll - 1, plane - 1]
        water = water_after(rules, state, crack, dot)
        sinks = water != state.water
        if spare > 0 and (not sinks or kept == _MOVES) and (i % 2 or count - i <= 2 * spare):
            spare -= 1  # of too many cracks, drop some that sink nothing
            continue
        if kept == _MOVES:
            break
        legal[kept], row = legal[i], canvas.out[kept * at.length :]
        kept += 1
        for seat in range(rules.players):
            after[seat] = steps[seat]
            if sinks and state.standings[seat] == PLAYING:
                ways = ways_after(rules, water, canvas.workspace)
                after[seat] = steps_from(rules, ways, state.tokens[seat])
        _describe_race(rules, state, state.tokens[me], water, steps, after, rivals, at, row)
        row[at.own + CONTEST] = state.tokens[me] in water
        _describe_crack(rules, state, crack, dot, water, rivals, at, row)
    return kept


@helper
def _describe_crack(
    rules: Rules,
    state: State,
    crack: Crack,
    dot: Square,
    water: Squares,
    rivals: Ints,
    at: Parts,
    numbers: Array,
) -> None:
    out = numbers[at.crack :]
    out[SUNK] = math.sqrt(len(water - state.water)) / 4
    out[DOT_ROW] = 4 * row_of(dot) / rules.height - 2
    out[DOT_COLUMN] = 4 * column_of(dot) / rules.width - 2
    end_row, end_column = 0.0, 0.0
    for stroke in range(crack.strokes):
        row, column = stroke_end(crack, stroke, dot)
        end_row, end_column = end_row + row / crack.strokes, end_column + column / crack.strokes
        if is_inside(rules, row, column):
            out[NEW_ENDS] += row * STRIDE + column not in state.endpoints
    out[END_ROW], out[END_COLUMN] = 4 * end_row / rules.height - 2, 4 * end_column / rules.width - 2
    new_units = len(placed(crack.north, dot) & rules.sheet - state.north)
    new_units += len(placed(crack.west, dot) & rules.sheet - state.west)
    for _ in range(new_units):  # one division would round differently
        out[NEW_UNITS] += 1 / crack.units
    out[SHAPE + state.roll - 1] = 1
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
    own: Square,
    water: Squares,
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
        block[SINKS] = token in water
        block[IS_PLACER] = seat == placer
        block[ROW_GAP] = _squash((row_of(token) - row_of(own)) / 3)
        block[COLUMN_GAP] = _squash((column_of(token) - column_of(own)) / 3)
