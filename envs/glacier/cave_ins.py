"""What the next crack could sink, found by trying every shape and turn at every endpoint."""

import numpy as np

from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.crack_text import SHAPES
from icegames.envs.glacier.moves import usable_endpoints
from icegames.envs.glacier.state import MAX_PLAYERS, TURNS, Rules, State
from icegames.envs.glacier.water import water_after
from icegames.envs.jit.bits import STRIDE, Square, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import Squares, SquaresArray, nothing, row_bits
from icegames.envs.jit.structs import Ints, Struct, field, squares_field

MAX_LISTED = 64

# The kinds of threat: squares that a shape could leave under water.
SINKABLE = 0
SINKABLE_ALONE = 1  # while the placer stays dry
SPARED = 2  # + seat: the squares that it could leave dry, while it sinks that player


class CaveIns(Struct):
    threats: SquaresArray = squares_field(SPARED + MAX_PLAYERS, SHAPES)  # by kind and shape
    # The different cave-ins, with those from the lowest endpoints first, up to MAX_LISTED.
    count: int
    shapes: Ints = field("i8", MAX_LISTED)  # a bit for each shape that can cause it
    waters: SquaresArray = squares_field(MAX_LISTED)  # all the water after it


@helper
def find_cave_ins(rules: Rules, state: State, placer: int, found: CaveIns) -> None:
    found.count, dots = 0, usable_endpoints(rules, state)
    for kind in range(SPARED + rules.players):
        for shape in range(SHAPES):
            found.threats[kind, shape] = nothing(dots)
    for row in range(rules.height - 1, 0, -1):  # those nearest the goal matter longest
        columns = row_bits(dots, row)
        while columns:
            dot, columns = row * STRIDE + trailing_zeros(columns), columns & (columns - 1)
            for crack in range(SHAPES * TURNS):
                shape, turns = crack // TURNS, crack % TURNS
                water = water_after(rules, state, rules.cracks[shape, turns], dot)
                if water != state.water:
                    _add_threats(rules, state, placer, shape, water, found)
                    _list_cave_in(shape, water, found)


@helper
def _add_threats(
    rules: Rules, state: State, placer: int, shape: int, water: Squares, found: CaveIns
) -> None:
    found.threats[SINKABLE, shape] |= water
    if not _is_sunk(state, placer, water):
        found.threats[SINKABLE_ALONE, shape] |= water
    for seat in range(rules.players):
        if _is_sunk(state, seat, water):
            found.threats[SPARED + seat, shape] |= ~water


@helper
def _is_sunk(state: State, seat: int, water: Squares) -> bool:
    return (state.standings[seat] == PLAYING) & (state.tokens[seat] in water)


@helper
def _list_cave_in(shape: int, water: Squares, found: CaveIns) -> None:
    which = 0
    while which < found.count and found.waters[which] != water:
        which += 1
    if which == MAX_LISTED:
        return
    if which == found.count:
        found.count += 1
        found.waters[which], found.shapes[which] = water, 0
    found.shapes[which] |= 1 << shape


@helper
def count_shapes(found: CaveIns, kind: int, square: Square) -> int:
    """How many of the shapes pose this kind of threat to a square."""
    count = 0
    for shape in range(SHAPES):
        count += square in found.threats[kind, shape]
    return count


@helper
def share_of_shapes(found: CaveIns, kind: int, square: Square) -> float:
    return np.float32(count_shapes(found, kind, square) / SHAPES)  # type: ignore[return-value]
