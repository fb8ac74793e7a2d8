"""What the Glacier Collapse kernels work on. Squares and points are numbered as in `core.bits`."""

from icegames.envs.core.game import TURN_FIELDS
from icegames.envs.glacier.cracks import MAX_STROKES, MAX_UNITS
from icegames.envs.jit.memory import record_type

MAX_PLAYERS = 4
MIN_SIDE, MAX_SIDE = 7, 60

# Phases. A player acts in the first three; the others are chance steps.
MOVE, CRACK, ESCAPE, ROLL_SHAPE, ROLL_CREATURES, ROLL_PLAYER = range(6)

# Who wins a tied contest.
TIE_RULES = ("reroll", "player", "creature")
TIES_REROLL, TIES_TO_PLAYER, TIES_TO_CREATURE = range(3)

RULES = record_type(
    ("players", "i8"),
    ("height", "i8"),
    ("width", "i8"),
    ("goal", "i8"),
    ("free_endpoints", "i8"),
    ("ties", "i8"),
    ("round_limit", "i8"),
    ("place_rewards", "f8", MAX_PLAYERS),
    ("eaten_reward", "f8"),
    # For each shape and turn, as offsets from the dot: the points that its strokes end on, and its
    # units in stroke order, each as its top or left point and whether it runs down from there.
    ("end_counts", "i8", 6),
    ("unit_counts", "i8", 6),
    ("ends", "i2", (6, 4, MAX_STROKES, 2)),
    ("units", "i2", (6, 4, MAX_UNITS, 3)),
)

STATE = record_type(
    *TURN_FIELDS,
    ("phase", "i8"),
    ("round", "i8"),
    ("placer", "i8"),  # -1 before the first
    ("shape", "i8"),  # the roll; 0 outside the crack phase
    ("creatures", "i8"),  # their roll, while a contest waits for the player's
    ("crossing_to", "i8"),  # where a contest's survivor lands; NOWHERE in a cave-in
    ("sheet", "i8"),  # a hash that tells sheets apart, so that a drawing knows when to redo one
    ("tokens", "i8", MAX_PLAYERS),
    ("standings", "i8", MAX_PLAYERS),  # a place, PLAYING (on the ice) or OUT (eaten)
    # Bit rows.
    ("walks", "i8", 5),  # where the mover can walk, from two rows above their token to two below
    ("targets", "i8", MAX_SIDE),  # the squares or points that the player to act may choose
    ("north", "i8", MAX_SIDE),  # squares with a crack along their north side
    ("west", "i8", MAX_SIDE),
    ("water", "i8", MAX_SIDE),
    ("endpoints", "i8", MAX_SIDE),
)
