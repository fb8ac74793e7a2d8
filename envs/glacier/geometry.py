"""What lies ahead on a sheet: the dry way to the goal, and what the next crack could sink."""

from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.moves import find_endpoints
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.state import MAX_PLAYERS, TIES_REROLL, TIES_TO_PLAYER, Rules, State
from icegames.envs.glacier.water import add_shores, flood, lay_units, whole_row, widen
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
from icegames.envs.jit.memory import scratch
from icegames.envs.jit.structs import Floats, Ints

# The rows of `workspace`. Each has a value for each square.
STEPS = 0  # dry steps to the goal
SINKABLE = 1  # the share of rolls with which the next crack could sink the square
SINKABLE_ALONE = 2  # the same, while the placer stays dry
SPARED = 3  # + seat: the share with which it could sink that player and not the square
_ROWS = SPARED + MAX_PLAYERS


def workspace_shape(options: Options, games: int) -> tuple[int, int]:
    return _ROWS, STRIDE * STRIDE


@helper
def survival(rules: Rules) -> float:
    """The chance to live through a contest."""
    if rules.ties == TIES_REROLL:
        return 1 / 2
    return 7 / 12 if rules.ties == TIES_TO_PLAYER else 5 / 12


@helper
def _grow(rules: Rules, water: Bitboard, reached: Bitboard) -> None:
    """Add the ice that is one step away."""
    above, everything = 0, whole_row(rules)
    for row in range(rules.height):
        level = reached[row]
        reached[row] = widen(above | level | reached[row + 1]) & everything & ~water[row]
        above = level


@helper
def nearest_steps(rules: Rules, water: Bitboard, squares: Bitboard) -> int:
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
def _straight_steps(rules: Rules, row: int, column: int) -> int:
    return max(rules.height - 1 - row, rules.width - 1 - column)


@helper
def _is_dry_from(rules: Rules, water: Bitboard, row: int, column: int) -> bool:
    """Whether no water lies between a square and the goal, so that the way needs no search."""
    wet = 0
    for line in range(row, rules.height):
        wet |= water[line]
    return wet >> column == 0


@helper
def steps_from(rules: Rules, water: Bitboard, square: int) -> int:
    """Dry steps to the goal from a square or, if that is water, from the best of its shore."""
    if _is_dry_from(rules, water, row_of(square), column_of(square)):
        return _straight_steps(rules, row_of(square), column_of(square))
    squares = scratch()
    if has_square(water, square):
        add_shores(rules, water, square, 0, squares)
    else:
        squares[row_of(square)] = 1 << (square & 63)
    return nearest_steps(rules, water, squares)


@helper
def potential(rules: Rules, state: State, seat: int, workspace: Floats) -> float:
    """How much of the way is done: 0 at the start and 1 on the goal."""
    longest = max(rules.height, rules.width) - 1
    return 1 - steps_from(rules, state.water, state.tokens[seat]) / longest


@helper
def rounds_of_lead(own_steps: int, steps: int, moves_first: bool) -> float:
    """How much sooner than a rival a player arrives, if both walk straight there."""
    return (steps + 1) // 2 - (own_steps + 1) // 2 + (0.5 if moves_first else -0.5)


@helper
def note_steps(rules: Rules, state: State, workspace: Floats) -> None:
    """Fill the STEPS row for the mover's targets and for every token on dry ice."""
    wanted, reached, steps, missing = scratch(), scratch(), 0, 1
    for row in range(rules.height):
        wanted[row] = state.targets[row]
    for seat in range(rules.players):
        wanted[row_of(state.tokens[seat])] |= 1 << (state.tokens[seat] & 63)
    reached[rules.height - 1] = 1 << (rules.width - 1)
    if _is_dry_from(rules, state.water, 0, 0):
        missing = 0
        for row in range(rules.height):
            while wanted[row]:
                column = trailing_zeros(wanted[row])
                workspace[STEPS, row * STRIDE + column] = _straight_steps(rules, row, column)
                wanted[row] &= wanted[row] - 1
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
def try_crack(
    rules: Rules, state: State, shape: int, turns: int, dot: int, water: Bitboard
) -> bool:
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
    rules: Rules, state: State, placer: int, squares: Ints, count: int, workspace: Floats
) -> None:
    """Fill the rows after STEPS for `squares[:count]`, given who places the next crack."""
    endpoints, water = scratch(), scratch()
    find_endpoints(rules, state, endpoints)
    # Each value first gathers a bit for every shape that can do it, then becomes a share.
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
    rules: Rules,
    state: State,
    placer: int,
    water: Bitboard,
    shape_bit: int,
    squares: Ints,
    count: int,
    workspace: Floats,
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
