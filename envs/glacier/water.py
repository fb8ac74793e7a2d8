"""The sheet itself: laying cracks, what sinks, and lakes and their shores.

Cracks are two sets: the squares with a crack along their north side, and along their west side.
"""

from icegames.envs.glacier.state import Crack, Rules, State
from icegames.envs.jit.bits import Square
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import (
    Squares,
    around,
    east,
    fill_east,
    fill_north,
    fill_south,
    fill_west,
    near,
    north,
    placed,
    south,
    west,
)


@helper
def cracks_after(rules: Rules, state: State, crack: Crack, dot: Square) -> tuple[Squares, Squares]:
    """The north and west sides that are cracked once this is laid. Units on the rim are dropped."""
    north_sides = placed(crack.north, dot) & rules.sheet & south(rules.sheet)
    west_sides = placed(crack.west, dot) & rules.sheet & east(rules.sheet)
    return state.north | north_sides, state.west | west_sides


@helper
def water_after(rules: Rules, state: State, crack: Crack, dot: Square) -> Squares:
    """All the water once a crack is laid."""
    # To close a loop with the older cracks, it must meet them somewhere besides its dot.
    cracked_points = state.north | east(state.north) | state.west | south(state.west)
    if not crack.has_loop and not placed(crack.points, dot) & cracked_points:
        return state.water
    north_sides, west_sides = cracks_after(rules, state, crack, dot)
    return enclosed(rules, north_sides, west_sides)


@helper
def enclosed(rules: Rules, north_sides: Squares, west_sides: Squares) -> Squares:
    """The squares that cannot reach the outer ring without crossing a crack."""
    # A square with a clear line to the rim is dry. That settles most, however large the sheet.
    between = fill_east(west_sides) & fill_west(west(west_sides))
    between &= fill_south(north_sides) & fill_north(north(north_sides))
    dry = ~(between & rules.inner)
    while True:
        across = east(dry) - west_sides | west(dry - west_sides)
        down = south(dry) - north_sides | north(dry - north_sides)
        if not (across | down) - dry:
            return ~dry
        dry |= across | down


@helper
def shores(water: Squares, square: Square) -> Squares:
    """The ice that touches the lake that `square` is in or, if it is ice, any lake beside it."""
    lakes = near(square, 0 if square in water else 1, water) & water
    while True:
        added = (north(lakes) | south(lakes) | west(lakes) | east(lakes)) & water - lakes
        if not added:
            return around(lakes) - water
        lakes |= added


@helper
def touches_water(water: Squares, square: Square) -> bool:
    """Whether a square is water or is beside some, corners included."""
    return bool(near(square, 1, water) & water)
