"""The ways to the goal on a sheet, now and after each cave-in that the next crack could cause.

Every walk of a round is made on one sheet, so this is worked out once and kept. A *way map* is bit
rows `[steps, 1 + row]`: the ice within that many dry steps of the goal, between two blank rows.
"""

from typing import NamedTuple

import numpy as np

from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import scramble
from icegames.envs.glacier.geometry import try_crack
from icegames.envs.glacier.moves import find_endpoints
from icegames.envs.glacier.state import Rules, State
from icegames.envs.glacier.water import add_shores, whole_row, widen
from icegames.envs.jit.bits import STRIDE, Bitboard, column_of, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch
from icegames.envs.jit.structs import Ints, Struct, field

MAX_CAVE_INS = 64  # any more that a crack could cause are overlooked
NOW = MAX_CAVE_INS  # the way map of the sheet as it is


class _Notes(Struct):
    ways_of: int  # a hash of the water that NOW's map is for
    cave_ins_of: int  # the sheet that the cave-ins are for
    count: int
    depths: Ints = field("i8", MAX_CAVE_INS + 1)  # the steps that each way map goes up to
    keys: Ints = field("i8", MAX_CAVE_INS)  # a hash of each cave-in's water
    shapes: Ints = field("i8", MAX_CAVE_INS)  # a bit for each shape that can cause it
    shore_steps: Ints = field("i8", MAX_CAVE_INS)  # to the goal, from the best shore of its lake
    waters: Array = field("i8", MAX_CAVE_INS, STRIDE)
    sinkable: Ints = field("i8", STRIDE, 6)  # by row and shape, the squares that it could sink


class Threats(NamedTuple):
    notes: Array  # one `_Notes`
    ways: Array  # int64: a way map for each cave-in, then NOW's


def new_threats(setup: Setup) -> Threats:
    height, width = int(setup.rules["height"][0]), int(setup.rules["width"][0])
    ways = np.zeros((MAX_CAVE_INS + 1, height + width, height + 2), np.int64)
    return Threats(_Notes.zeros(1), ways)


@helper
def _hash_of(rules: Rules, water: Bitboard) -> int:
    key = 0
    for row in range(rules.height):
        key = key * 0x2545F4914F6CDD1D + water[row]
        key ^= key >> 29
    return scramble(key) | 1


@helper
def _map_ways(rules: Rules, water: Bitboard, threats: Threats, which: int) -> None:
    ways, everything = threats.ways[which], whole_row(rules)
    ways[0, rules.height] = 1 << (rules.width - 1)
    steps, grew = 0, 1
    while grew and steps + 1 < len(ways):
        before, after, grew = ways[steps], ways[steps + 1], 0
        for row in range(rules.height):
            near = widen(before[row] | before[row + 1] | before[row + 2])
            after[row + 1] = near & everything & ~water[row]
            grew |= after[row + 1] ^ before[row + 1]
        steps += 1
    threats.notes[0].depths[which] = steps


@helper
def note_ways(rules: Rules, state: State, threats: Threats) -> None:
    """Bring NOW's way map up to date."""
    key = _hash_of(rules, state.water)
    if threats.notes[0].ways_of != key:
        threats.notes[0].ways_of = key
        _map_ways(rules, state.water, threats, NOW)


@helper
def steps_at(rules: Rules, threats: Threats, which: int, square: int) -> int:
    """Dry steps to the goal from a square of ice, on one of the way maps."""
    row, column, depth = row_of(square), column_of(square), threats.notes[0].depths[which]
    steps: int = min(max(rules.height - 1 - row, rules.width - 1 - column), depth)
    while steps < depth and not threats.ways[which, steps, 1 + row] >> column & 1:
        steps += 1
    return steps


@helper
def shore_steps(rules: Rules, water: Bitboard, threats: Threats, which: int, square: int) -> int:
    """Dry steps to the goal from the best shore of the lakes that a square is in or beside."""
    shores, depth = scratch(), threats.notes[0].depths[which]
    is_dry = not water[row_of(square)] >> column_of(square) & 1
    add_shores(rules, water, square, int(is_dry), shores)
    for steps in range(depth):
        found, reached = 0, threats.ways[which, steps]
        for row in range(rules.height):
            found |= reached[row + 1] & shores[row]
        if found:
            return steps
    return depth  # type: ignore[no-any-return]


@helper
def note_cave_ins(rules: Rules, state: State, threats: Threats) -> None:
    """List the different cave-ins that the next crack could cause, each with its way map."""
    notes = threats.notes[0]
    if notes.cave_ins_of == state.sheet:
        return
    notes.cave_ins_of, notes.count = state.sheet, 0
    endpoints, water = scratch(), scratch()
    find_endpoints(rules, state, endpoints)
    for row in range(rules.height):
        for shape in range(6):
            notes.sinkable[row, shape] = 0
    for row in range(rules.height - 1, 0, -1):  # those nearest the goal matter longest
        dots = endpoints[row]
        while dots:
            dot = row * STRIDE + trailing_zeros(dots)
            dots &= dots - 1
            for way in range(24):
                if try_crack(rules, state, way // 4 + 1, way % 4, dot, water):
                    _add_cave_in(rules, state, water, way // 4, threats)


@helper
def _add_cave_in(rules: Rules, state: State, water: Bitboard, shape: int, threats: Threats) -> None:
    notes, key, which, sunk = threats.notes[0], _hash_of(rules, water), 0, 0
    for row in range(rules.height):
        notes.sinkable[row, shape] |= water[row]
    while which < notes.count and notes.keys[which] != key:
        which += 1
    if which == MAX_CAVE_INS:
        return
    if which == notes.count:
        notes.count += 1
        notes.keys[which], notes.shapes[which] = key, 0
        for row in range(rules.height):
            notes.waters[which, row] = water[row]
            if water[row] != state.water[row]:
                sunk = row * STRIDE + trailing_zeros(water[row] ^ state.water[row])
        _map_ways(rules, water, threats, which)
        notes.shore_steps[which] = shore_steps(rules, water, threats, which, sunk)
    notes.shapes[which] |= 1 << shape
