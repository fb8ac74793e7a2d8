"""What the Ice Dice kernels work on. A square is `row * 64 + column`.

    0 1 2 3 4       black_ranks   black_files
0   . N . N #       0b10000       [0] = 0b000     The token on [1, 1] is square 65.
1   . 0 . . .       0b00000       [2] = 0b100     With a roll of 2 its slides are
2   . S # S .       0b00100       [4] = 0b001     (0, 2, 0, 0): only east is full.
"""

from collections.abc import Sequence

import numpy as np

from icegames.envs.core import game
from icegames.envs.jit.bits import STRIDE, Bitboard, Square
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints, Struct, field

MAX_PLAYERS = 16
MAX_STOPS = 32
MAX_BOARDS = 64
SQUARES = STRIDE * STRIDE

# Phases. A player acts in the first two; the others are chance steps.
CHOOSE, MOVE, DRAW_BOARD, DRAW_START, ROLL_OFF, DRAW_HILL, ROLL = range(7)

# A square's mark is its index here. A stop is a mark, or one of the two that follow.
MARKS = ".NESW123456789"
PLAIN, FIRST_AREA = 0, 1
HOME, HILL = len(MARKS), len(MARKS) + 1

# Ways to get a start.
CHOSEN, RANDOM, GIVEN = range(3)

# Actions: four slides, four diagonal steps, pass, four pushes a rival, then the gray squares.
FIRST_STEP, PASS, FIRST_PUSH = 4, 8, 9
STEP_ROLL, PUSH_ROLL = 6, 1  # the rolls that allow a diagonal step and a push

# Indexed by direction; 4 to 7 are the diagonals, so a slide or step is its own direction.
DOWN = np.array([-1, 0, 1, 0, -1, 1, 1, -1])
RIGHT = np.array([0, 1, 0, -1, 1, 1, -1, -1])
OFFSET = DOWN * STRIDE + RIGHT


class PackedBoard(Struct):
    """One board, padded to the common size. For generated ones, what those of one size share."""

    first: int  # its index, or that of the same board earlier in the list
    side: int  # of a generated board, without the padding
    gray_count: int
    black_ranks: Bitboard = field("i8", STRIDE)
    black_files: Bitboard = field("i8", STRIDE)
    gray_ranks: Bitboard = field("i8", STRIDE)
    routes: Ints = field("i1", 4, MAX_STOPS)  # the stops, for a home in each area
    # Mark m is on the squares marked[first_marked[m]:first_marked[m + 1]].
    first_marked: Ints = field("i2", HOME + 1)
    marks: Ints = field("i1", SQUARES)
    marked: Ints = field("i2", SQUARES)
    grays: Ints = field("i2", SQUARES)  # in reading order


class Rules(game.Rules):
    height: int
    width: int
    full_roll: int
    objective: int  # its kind; see `objectives`
    goal: int  # the progress that wins
    legs: int  # the stops that are known from the start, or 1 if each is drawn
    hill_turns: int
    turn_limit: int
    start_rule: int
    first_choice: int  # the action that chooses the first gray square
    board_count: int
    board_draws: int  # the outcomes of the step that draws the board; 0 if there is none
    first_seed: int
    is_generated: int
    wall_chances: Ints = field("i8", 2)  # the lowest and highest, in millionths
    starts: Ints = field("i2", MAX_PLAYERS)
    boards: Sequence[PackedBoard] = field(PackedBoard.dtype, MAX_BOARDS)


class State(game.State):
    phase: int
    roll: int  # 0 outside the move phase
    turn: int
    hill: Square
    board: int  # tells boards apart, so that a drawing knows when to redo one; 0 until it is drawn
    layout: int  # its index in `Rules.boards`
    tokens: Ints = field("i2", MAX_PLAYERS)
    homes: Ints = field("i2", MAX_PLAYERS)
    progress: Ints = field("i2", MAX_PLAYERS)
    slides: Ints = field("i1", 4)  # the length of each legal slide for this roll; 0 if not legal
    # The legal moves for this roll. Entry k is for the token k seats after the mover's, and has a
    # bit for each direction in which the mover may move it.
    directions: Ints = field("u1", MAX_PLAYERS)
    # Black squares are here and not only in the rules because each game may draw its own board.
    black_ranks: Bitboard = field("i8", STRIDE)  # a row's squares as bits
    black_files: Bitboard = field("i8", STRIDE)  # a column's


@helper
def board_of(rules: Rules, state: State) -> PackedBoard:
    return rules.boards[state.layout]
