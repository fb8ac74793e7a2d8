"""The sheet itself: laying cracks, what sinks, and lakes and their shores.

Sets of squares are arrays of bit rows. The outer ring is never water, which lets these loops look
at a row's neighbours without minding the edge.
"""

from icegames.envs.glacier.state import Rules
from icegames.envs.jit.bits import Bitboard, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch


@helper
def whole_row(rules: Rules) -> int:
    return (1 << rules.width) - 1


@helper
def widen(bits: int) -> int:
    return bits | bits << 1 | bits >> 1


@helper
def lay_units(
    rules: Rules, north: Bitboard, west: Bitboard, shape: int, turns: int, dot: int
) -> bool:
    """Add a crack's units to `north` and `west`. Returns whether it may have closed a loop."""
    may_close = False
    for i in range(rules.unit_counts[shape - 1]):
        row = row_of(dot) + rules.units[shape - 1, turns, i, 0]
        column = column_of(dot) + rules.units[shape - 1, turns, i, 1]
        down = rules.units[shape - 1, turns, i, 2]
        # Units on the rim or outside it are dropped.
        if 1 - down <= row < rules.height and down <= column < rules.width:
            sides = west if down else north
            if not (sides[row] >> column) & 1:
                may_close |= _is_cracked(rules, north, west, row, column) and _is_cracked(
                    rules, north, west, row + down, column + 1 - down
                )
                sides[row] |= 1 << column
    return may_close


@helper
def _is_cracked(rules: Rules, north: Bitboard, west: Bitboard, row: int, column: int) -> bool:
    """Whether a crack meets a point. Rim points do not count, since no loop passes through one."""
    if row == 0 or row == rules.height:
        return False
    met = north[row] | north[row] << 1 | west[row] | west[row - 1]
    return (met >> column) & 1 != 0


@helper
def _spread(seeds: int, passable: int) -> int:
    """Flood along a row. Bit c of `passable` joins columns c - 1 and c."""
    east, west = passable, passable >> 1
    eastward, westward = seeds, seeds
    for distance in (1, 2, 4, 8, 16, 32):
        eastward |= east & (eastward << distance)
        westward |= west & (westward >> distance)
        east &= east << distance
        west &= west >> distance
    return eastward | westward


@helper
def flood(rules: Rules, north: Bitboard, west: Bitboard, water: Bitboard) -> None:
    """Set `water` to the squares that cannot reach the outer ring without crossing a crack."""
    last, everything, dry = rules.height - 1, whole_row(rules), scratch()
    dry[0] = dry[last] = everything
    for row in range(1, last):
        dry[row] = _spread(1 | 1 << (rules.width - 1), everything & ~west[row])
    row = 1
    while row < last:
        entered = (dry[row - 1] & ~north[row] | dry[row + 1] & ~north[row + 1]) & ~dry[row]
        if entered:
            dry[row] |= _spread(entered, everything & ~west[row])
            row = max(row - 1, 1)  # the row above may now be reached from below
        else:
            row += 1
    for row in range(rules.height):
        water[row] = everything & ~dry[row]


@helper
def water_near(rules: Rules, water: Bitboard, square: int) -> int:
    """Non-zero if `square` is water or touches some, corners included."""
    row = row_of(square)
    rows = water[max(row - 1, 0)] | water[row] | water[min(row + 1, rules.height - 1)]
    return rows & widen(1 << column_of(square))


@helper
def add_shores(rules: Rules, water: Bitboard, square: int, reach: int, out: Bitboard) -> None:
    """Add to `out` the ice that touches any lake within `reach` (0 or 1) of `square`."""
    last, lake, column = rules.height - 1, scratch(), 1 << column_of(square)
    top, bottom = max(row_of(square) - reach, 1), min(row_of(square) + reach, last - 1)
    for row in range(top, bottom + 1):
        seeds = water[row] & (widen(column) if reach else column)
        lake[row] = _spread(seeds, water[row] & water[row] << 1)
    row = max(top - 1, 1)
    while row < last:
        entered = (lake[row - 1] | lake[row + 1]) & water[row] & ~lake[row]
        if entered:
            lake[row] |= _spread(entered, water[row] & water[row] << 1)
            row = max(row - 1, 1)
        else:
            row += 1
    for row in range(rules.height):
        out[row] |= widen(lake[max(row - 1, 0)] | lake[row] | lake[row + 1]) & ~water[row]
