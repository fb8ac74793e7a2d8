"""What the Ice Dice kernels work on. Squares are numbered as in `core.bits`."""

import numpy as np

from icegames.envs.core.game import TURN_FIELDS
from icegames.envs.jit.bits import STRIDE
from icegames.envs.jit.memory import record_type

MAX_PLAYERS = 16
MAX_STOPS = 32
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
NORTH, EAST, SOUTH, WEST = range(4)

# Indexed by direction; 4 to 7 are the diagonals, so a slide or step is its own direction.
DOWN = np.array([-1, 0, 1, 0, -1, 1, 1, -1])
RIGHT = np.array([0, 1, 0, -1, 1, 1, -1, -1])
OFFSET = DOWN * STRIDE + RIGHT

RULES = record_type(
    ("players", "i8"),
    ("height", "i8"),
    ("width", "i8"),
    ("full_roll", "i8"),
    ("goal", "i8"),  # the progress that wins
    ("hill_turns", "i8"),  # 0 in a race
    ("turn_limit", "i8"),
    ("start_rule", "i8"),
    ("first_choice", "i8"),  # the action that chooses the first gray square
    ("gray_count", "i8"),
    ("first_seed", "i8"),
    ("seed_count", "i8"),  # 0 unless boards are generated
    ("wall_chance", "i8"),  # in millionths
    ("black_ranks", "i8", STRIDE),
    ("black_files", "i8", STRIDE),
    ("gray_ranks", "i8", STRIDE),
    ("starts", "i2", MAX_PLAYERS),
    ("routes", "i1", (4, MAX_STOPS)),  # the stops, for a home in each area
    ("first_marked", "i2", HOME + 1),  # mark m is on marked[first_marked[m]:first_marked[m + 1]]
    ("marks", "i1", SQUARES),
    ("marked", "i2", SQUARES),
    ("grays", "i2", SQUARES),  # in reading order
)

STATE = record_type(
    *TURN_FIELDS,
    ("phase", "i8"),
    ("roll", "i8"),
    ("turn", "i8"),
    ("hill", "i8"),
    ("board", "i8"),  # tells boards apart, so that a drawing knows when to redo the black squares
    ("tokens", "i2", MAX_PLAYERS),
    ("homes", "i2", MAX_PLAYERS),
    ("progress", "i2", MAX_PLAYERS),
    ("slides", "i1", 4),  # the length of each legal slide for this roll; 0 if it is not legal
    # Black squares are here and not only in the rules because each game may draw its own board.
    ("black_ranks", "i8", STRIDE),  # a row's squares as bits
    ("black_files", "i8", STRIDE),  # a column's
)
