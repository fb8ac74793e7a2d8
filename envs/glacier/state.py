"""What the Glacier Collapse kernels work on. A square or a point is `row * 64 + column`.

Point [r, c] is the top left corner of square [r, c], so one kind of set holds either. These cracks
have sunk square [1, 1]:

    +   +   +   +           north      west       water
      0                     . . .      . . .      . . .
    +   +---+---*           . x x      . x x      . x .      * is the endpoint [1, 3]
        | ~ |               . x .      . . .      . . .
    +   +---+   +
"""

from icegames.envs.common.arrays import Array
from icegames.envs.core import game
from icegames.envs.glacier.crack_text import SHAPES
from icegames.envs.glacier.cracks import MAX_STROKES
from icegames.envs.jit.bits import Square
from icegames.envs.jit.squares import Squares
from icegames.envs.jit.structs import Floats, Ints, Struct, field, squares_field

MAX_PLAYERS = 4
MIN_SIDE, MAX_SIDE = 7, 60
TURNS = 4

# Phases. A player acts in the first three; the others are chance steps.
MOVE, CRACK, ESCAPE, ROLL_SHAPE, ROLL_CREATURES, ROLL_PLAYER = range(6)

# Who wins a tied contest.
TIE_RULES = ("reroll", "player", "creature")
TIES_REROLL, TIES_TO_PLAYER, TIES_TO_CREATURE = range(3)


class Crack(Struct):
    """One shape, turned one way. The first three are patterns round its dot, for `placed`."""

    north: Array = squares_field(4)  # its units, as the sides of squares
    west: Array = squares_field(4)
    points: Array = squares_field(4)  # that it passes through, but for the dot
    has_loop: int  # whether it encloses something by itself
    units: int
    strokes: int
    ends: Ints = field("i2", MAX_STROKES, 2)  # each stroke's last point, as an offset from the dot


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
    sheet: Squares = squares_field()  # every square
    inner: Squares = squares_field()  # all but the outer ring, which never sinks
    cracks: Array = field(Crack, SHAPES, TURNS)


class State(game.State):
    phase: int
    rounds: int  # finished ones
    placer: int  # -1 before the first
    roll: int  # which picks the crack's shape; 0 outside the crack phase
    creatures: int  # their roll, while a contest waits for the player's
    crossing_to: Square  # where a contest's survivor lands; NOWHERE in a cave-in
    sheet: int  # a hash that tells sheets apart, so that what was worked out for one can be kept
    by_water: int  # whether the mover is in or beside a lake
    tokens: Ints = field("i8", MAX_PLAYERS)
    standings: Ints = field("i8", MAX_PLAYERS)  # a place, PLAYING (on the ice) or OUT (eaten)
    targets: Squares = squares_field()  # the squares or points that the player may choose
    far_shores: Squares = squares_field()  # if `by_water`, the targets that no walk reaches
    north: Squares = squares_field()  # squares with a crack along their north side
    west: Squares = squares_field()
    water: Squares = squares_field()
    endpoints: Squares = squares_field()
