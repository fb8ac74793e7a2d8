"""What lies ahead on a sheet: the dry way to the goal, and what the next crack could sink."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.core.setup import Setup
from icegames.envs.glacier.moves import find_endpoints
from icegames.envs.glacier.state import MAX_PLAYERS, TIES_REROLL, TIES_TO_PLAYER
from icegames.envs.glacier.water import add_shores, flood, lay_units, whole_row, widen
from icegames.envs.jit.bits import STRIDE, count_bits, has_square, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, scratch

# The rows of `workspace`. Each has a value for each square.
STEPS = 0  # dry steps to the goal
SINKABLE = 1  # the share of rolls with which the next crack could sink the square
SINKABLE_ALONE = 2  # the same, while the placer stays dry
SPARED = 3  # + seat: the share with which it could sink that player and not the square
_ROWS = SPARED + MAX_PLAYERS


def workspace_shape(setup: Setup) -> tuple[int, int]:
    return _ROWS, STRIDE * STRIDE


@helper
def survival(rules: Struct) -> float:
    """The chance to live through a contest."""
    if rules.ties == TIES_REROLL:
        return 1 / 2
    return 7 / 12 if rules.ties == TIES_TO_PLAYER else 5 / 12


@helper
def _grow(rules: Struct, water: Array, reached: Array) -> None:
    """Add the ice that is one step away."""
    above, everything = 0, whole_row(rules)
    for row in range(rules.height):
        level = reached[row]
        reached[row] = widen(above | level | reached[row + 1]) & everything & ~water[row]
        above = level


@helper
def nearest_steps(rules: Struct, water: Array, squares: Array) -> int:
    """Dry steps to the goal from the nearest of `squares`, which must include some ice."""
    reached, steps = scratch(), 0
    reached[rules.height - 1] = 1 << (rules.width - 1)
    while True:
        found = 0
        for row in range(rules.height):
            found |= reached[row] & squares[row]
        if found:
            return steps
        _grow(rules, water, reached)
        steps += 1


@helper
def steps_from(rules: Struct, water: Array, square: int) -> int:
    """Dry steps to the goal from a square or, if that is water, from the best of its shore."""
    squares = scratch()
    if has_square(water, square):
        add_shores(rules, water, square, 0, squares)
    else:
        squares[row_of(square)] = 1 << (square & 63)
    return nearest_steps(rules, water, squares)


@helper
def note_steps(rules: Struct, state: Struct, workspace: Array) -> None:
    """Fill the STEPS row for the mover's targets and for every token on dry ice."""
    wanted, reached, steps, missing = scratch(), scratch(), 0, 1
    for row in range(rules.height):
        wanted[row] = state.targets[row]
    for seat in range(rules.players):
        wanted[row_of(state.tokens[seat])] |= 1 << (state.tokens[seat] & 63)
    reached[rules.height - 1] = 1 << (rules.width - 1)
    while missing:
        missing = 0
        for row in range(rules.height):
            found = reached[row] & wanted[row]
            wanted[row] &= ~found & ~state.water[row]
            missing |= wanted[row]
            while found:
                workspace[STEPS, row * STRIDE + trailing_zeros(found)] = steps
                found &= found - 1
        _grow(rules, state.water, reached)
        steps += 1


@helper
def try_crack(rules: Struct, state: Struct, shape: int, turns: int, dot: int, water: Array) -> bool:
    """Whether a crack would sink anything. If so, `water` is set to all the water after it."""
    north, west = scratch(), scratch()
    for row in range(rules.height):
        north[row], west[row] = state.north[row], state.west[row]
    if not lay_units(rules, north, west, shape, turns, dot):
        return False
    flood(rules, north, west, water)
    sunk = 0
    for row in range(rules.height):
        sunk |= water[row] ^ state.water[row]
    return sunk != 0


@helper
def note_threats(
    rules: Struct, state: Struct, placer: int, squares: Array, count: int, workspace: Array
) -> None:
    """Fill the rows after STEPS for `squares[:count]`, given who places the next crack."""
    endpoints, water = scratch(), scratch()
    find_endpoints(rules, state, endpoints)
    # Each note first gathers a bit for every shape that can do it, then becomes a share.
    for kind in range(SINKABLE, SPARED + rules.players):
        for i in range(count):
            workspace[kind, squares[i]] = 0
    for row in range(rules.height):
        dots = endpoints[row]
        while dots:
            dot = row * STRIDE + trailing_zeros(dots)
            dots &= dots - 1
            for way in range(24):
                if try_crack(rules, state, way // 4 + 1, way % 4, dot, water):
                    _note_cave_in(
                        rules, state, placer, water, 1 << way // 4, squares, count, workspace
                    )
    for kind in range(SINKABLE, SPARED + rules.players):
        for i in range(count):
            if workspace[kind, squares[i]] >= 2:  # not yet a share; a square may be listed twice
                workspace[kind, squares[i]] = count_bits(int(workspace[kind, squares[i]])) / 6


@helper
def _note_cave_in(
    rules: Struct,
    state: Struct,
    placer: int,
    water: Array,
    shape_bit: int,
    squares: Array,
    count: int,
    workspace: Array,
) -> None:
    sunk_seats = 0
    for seat in range(rules.players):
        if state.standings[seat] == PLAYING and has_square(water, state.tokens[seat]):
            sunk_seats |= 1 << seat
    for i in range(count):
        kinds = sunk_seats << SPARED
        if has_square(water, squares[i]):
            kinds = 1 << SINKABLE | (~sunk_seats >> placer & 1) << SINKABLE_ALONE
        while kinds:
            kind = trailing_zeros(kinds)
            workspace[kind, squares[i]] = int(workspace[kind, squares[i]]) | shape_bit << 1
            kinds &= kinds - 1
