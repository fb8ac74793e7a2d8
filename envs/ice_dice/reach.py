"""The squares that a token could reach in one move, as the bits of one number.

Byte d is for direction d: north, east, south or west. Its bit k, from 1 to 6, is the square k steps
that way. Its bit 0 is the diagonal neighbour in direction 4 + d.

    . . # . .       north  0b00000001     Only the diagonal step, to the north-east.
    . . 0 . .       east   0b00000111     Two squares, and the step to the south-east.
    . # . . .       south  0b00000010     One square. The south-west is black.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.state import FIRST_STEP, OFFSET, Rules, State
from icegames.envs.jit.bits import STRIDE, Square, column_of, leading_zeros, row_of, trailing_zeros
from icegames.envs.jit.compile import helper

_EACH_DIRECTION = 0x01010101
_FACES = 6
_TOO_FAR = _FACES * STRIDE + 1  # two squares whose numbers differ this much are out of reach


def _bits_by_offset() -> Array:
    bits = np.zeros(2 * _TOO_FAR + 1, np.int32)
    for direction in range(4):
        bits[_TOO_FAR + OFFSET[FIRST_STEP + direction]] = 1 << 8 * direction
        for steps in range(1, _FACES + 1):
            bits[_TOO_FAR + steps * OFFSET[direction]] = 1 << 8 * direction + steps
    return bits


_BIT_AT = _bits_by_offset()


@helper
def open_lines(rules: Rules, state: State, square: Square) -> int:
    """The squares along the rank and the file, up to a black one or the edge."""
    row, column = row_of(square) & 63, column_of(square)  # the mask saves Numba a test for < 0
    rank, file = state.black_ranks[row], state.black_files[column]
    north = min(leading_zeros(file << (63 - row) << 1), row, _FACES)
    east = min(trailing_zeros(rank >> column >> 1), rules.width - 1 - column, _FACES)
    south = min(trailing_zeros(file >> row >> 1), rules.height - 1 - row, _FACES)
    west = min(leading_zeros(rank << (63 - column) << 1), column, _FACES)
    return 2 * ((1 << north | 1 << 8 + east | 1 << 16 + south | 1 << 24 + west) - _EACH_DIRECTION)


@helper
def open_diagonals(rules: Rules, state: State, square: Square) -> int:
    """The diagonal neighbours that are on the board and not black."""
    row, column = row_of(square), column_of(square)
    above = ~state.black_ranks[row - 1 & 63] * (row > 0)
    below = ~state.black_ranks[row + 1 & 63] * (row < rules.height - 1)
    right, left = column + 1 & 63, column - 1 & 63
    east = (above >> right & 1 | (below >> right & 1) << 8) * (column < rules.width - 1)
    west = (below >> left & 1 | (above >> left & 1) << 8) * (column > 0)
    return east | west << 16


@helper
def occupied(rules: Rules, state: State, square: Square) -> int:
    """The squares that hold a token. It may name squares off the board too."""
    bits = 0
    for seat in range(rules.players):
        bits |= _BIT_AT[min(max(state.tokens[seat] - square + _TOO_FAR, 0), 2 * _TOO_FAR)]
    return bits


@helper
def lone_reach(rules: Rules, state: State, square: Square) -> int:
    """The reach of a token that has the board to itself."""
    return open_lines(rules, state, square) | open_diagonals(rules, state, square)


@helper
def allowed_by(rules: Rules, roll: int, reach: int) -> int:
    """The squares of `reach` that the slides with this roll may pass over or end on."""
    full = reach & _EACH_DIRECTION << roll
    within = reach & _EACH_DIRECTION * ((2 << roll) - 2)
    return full if (full != 0) & (rules.full_roll != 0) else within


@helper
def farthest(reach: int, direction: int) -> int:
    """The steps to the farthest square along a rank or file; 0 if there is none."""
    return 63 - leading_zeros(reach >> 8 * direction & 0xFF | 1)


@helper
def has_diagonal(reach: int, direction: int) -> int:
    """1 if the diagonal neighbour in direction 4 + `direction` is there, or else 0."""
    return reach >> 8 * direction & 1


@helper
def has_neighbour(reach: int, direction: int) -> int:
    """1 if the next square along a rank or file is there, or else 0."""
    return reach >> 8 * direction + 1 & 1
