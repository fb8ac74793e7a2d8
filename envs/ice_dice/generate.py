"""Boards drawn from a seed.

Each has all eight symmetries of a square, which take any start to any other, so it is fair by
construction. Its non-black squares are joined by straight steps, so none traps a token, and a black
square lies between every start and the one facing it.
"""

import functools

import numpy as np

from icegames.envs.core.dice import scramble
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.state import Rules, State, board_of
from icegames.envs.jit.bits import Bitboard, count_bits
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch

MIN_SIDE = 9
DENSITIES = (0.1, 0.4)  # the lowest and highest
FIRST_TEST_SEED = 2**29
SEED_COUNT = 2**30
SEED_RANGES = {"train": range(FIRST_TEST_SEED), "test": range(FIRST_TEST_SEED, SEED_COUNT)}


@functools.lru_cache(maxsize=128)
def blank_board(side: int, padded_side: int) -> Board:
    """An open board with two gray squares near the middle of each side."""
    grid = np.full((side, side), ".")
    lanes = [(side - 3) // 2, side - 1 - (side - 3) // 2]
    grid[0, lanes], grid[lanes, -1], grid[-1, lanes], grid[lanes, 0] = "NESW"
    return Board(tuple(map("".join, grid))).padded(padded_side, padded_side)


@helper
def draw_board(rules: Rules, state: State, seed: int) -> None:
    """Fill in the layout and black squares of `state`. The seed picks the size and density too."""
    lowest, highest = rules.wall_chances[0], rules.wall_chances[1]
    wall_chance = lowest + scramble(-2 * seed - 1) % (highest - lowest + 1)
    state.layout = scramble(-2 * seed - 2) % rules.board_count
    blank, black, grays = board_of(rules, state), scratch(), scratch()
    side, margin = blank.side, (rules.height - blank.side) // 2
    for row in range(side):
        grays[row] = blank.gray_ranks[margin + row] >> margin
    noise = scramble(seed + 1)
    while True:
        noise = _scatter_walls(side, grays, wall_chance, black, noise)
        _fill_pockets(side, grays, black)
        # Small boards are few enough for seeds to collide, so the boards themselves are split.
        held_out = checksum(0, black, side) & 6 == 0
        if held_out == (seed >= FIRST_TEST_SEED) and _is_worth_playing(side, grays, black):
            break
    for row in range(rules.height):
        walls = black[row - margin] << margin if row >= margin else 0
        # The board is its own transpose.
        state.black_ranks[row] = state.black_files[row] = blank.black_ranks[row] | walls


@helper
def checksum(first: int, black: Bitboard, rows: int) -> int:
    """A number that is never 0 and tells boards apart."""
    total = first
    for row in range(rows):
        total = scramble(total + black[row] + 1)
    return total | 1


@helper
def _scatter_walls(side: int, grays: Bitboard, chance: int, black: Bitboard, noise: int) -> int:
    last = side - 1
    for row in range(side):
        black[row] = 0
    for row in range(last // 2 + 1):
        for column in range(row, last // 2 + 1):
            noise = scramble(noise + 1)
            is_gray = (grays[row] >> column) & 1
            if not is_gray and noise % 1_000_000 < chance:
                for a, b in ((row, column), (column, row)):
                    mirrored = 1 << b | 1 << (last - b)
                    black[a] |= mirrored
                    black[last - a] |= mirrored
    return noise


@helper
def _fill_pockets(side: int, grays: Bitboard, black: Bitboard) -> None:
    """Blacken all that straight steps cannot reach from the first gray square."""
    whole_row, reached = ~(-2 << (side - 1)), scratch()
    reached[0] = grays[0] & -grays[0]
    growing = True
    while growing:
        growing = False
        for row in range(side):
            near = reached[row] | reached[row] << 1 | (reached[row] >> 1) & ~(-1 << 63)
            near |= reached[max(row - 1, 0)] | reached[min(row + 1, side - 1)]
            near &= whole_row & ~black[row]
            growing |= near != reached[row]
            reached[row] = near
    for row in range(side):
        black[row] = whole_row & ~reached[row]


@helper
def _is_worth_playing(side: int, grays: Bitboard, black: Bitboard) -> bool:
    walls, grays_lost, lanes_blocked = 0, 0, 0
    for row in range(side):
        walls += count_bits(black[row])
        grays_lost |= black[row] & grays[row]
        lanes_blocked |= black[row] & grays[0]
    mostly_open: bool = 2 * walls <= side * side
    return mostly_open and grays_lost == 0 and lanes_blocked != 0
