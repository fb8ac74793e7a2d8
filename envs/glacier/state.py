"""What the Glacier Collapse kernels work on. A square or a point is `row * 64 + column`.

Point [r, c] is the top left corner of square [r, c]. These cracks have sunk square [1, 1]:

    +   +   +   +           north      west       water
      0                     0b000      0b000      0b000
    +   +---+---*           0b110      0b110      0b010      * is the endpoint [1, 3]
        | ~ |               0b010      0b000      0b000
    +   +---+   +
"""

from icegames.envs.core import game
from icegames.envs.glacier.cracks import MAX_STROKES, MAX_UNITS
from icegames.envs.jit.bits import Bitboard, Square
from icegames.envs.jit.memory import SCRATCH_LENGTH
from icegames.envs.jit.structs import Floats, Ints, field

MAX_PLAYERS = 4
MIN_SIDE = 7
MAX_SIDE = SCRATCH_LENGTH - 4  # `scratch()` holds a sheet, and rows past it that loops may read

# Phases. A player acts in the first three; the others are chance steps.
MOVE, CRACK, ESCAPE, ROLL_SHAPE, ROLL_CREATURES, ROLL_PLAYER = range(6)

# Who wins a tied contest.
TIE_RULES = ("reroll", "player", "creature")
TIES_REROLL, TIES_TO_PLAYER, TIES_TO_CREATURE = range(3)


class Rules(game.Rules):
    height: int
    width: int
    goal: Square
    free_endpoints: int
    ties: int
    short_opening: int  # whether the game's first walk is one step at most
    round_limit: int
    place_rewards: Floats = field("f8", MAX_PLAYERS)
    eaten_reward: float
    # For each shape and turn, as offsets from the dot: the points that its strokes end on, and its
    # units in stroke order, each as its top or left point and whether it runs down from there.
    end_counts: Ints = field("i8", 6)
    unit_counts: Ints = field("i8", 6)
    ends: Ints = field("i2", 6, 4, MAX_STROKES, 2)
    units: Ints = field("i2", 6, 4, MAX_UNITS, 3)


class State(game.State):
    phase: int
    rounds: int  # finished ones
    placer: int  # -1 before the first
    roll: int  # which picks the crack's shape; 0 outside the crack phase
    creatures: int  # their roll, while a contest waits for the player's
    crossing_to: Square  # where a contest's survivor lands; NOWHERE in a cave-in
    sheet: int  # a hash that tells sheets apart, so that a drawing knows when to redo one
    tokens: Ints = field("i8", MAX_PLAYERS)
    standings: Ints = field("i8", MAX_PLAYERS)  # a place, PLAYING (on the ice) or OUT (eaten)
    walks: Bitboard = field("i8", 5)  # the mover's, from two rows above their token to two below
    targets: Bitboard = field("i8", MAX_SIDE)  # the squares or points that the player may choose
    north: Bitboard = field("i8", MAX_SIDE)  # squares with a crack along their north side
    west: Bitboard = field("i8", MAX_SIDE)
    water: Bitboard = field("i8", MAX_SIDE)
    endpoints: Bitboard = field("i8", MAX_SIDE)
