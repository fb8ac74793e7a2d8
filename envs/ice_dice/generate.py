"""Boards drawn from a seed.

Each has all eight symmetries of a square, which take any start to any other, so it is fair by
construction. Its non-black squares are joined by straight steps, so none traps a token, and a black
square lies between every start and the one facing it.
"""

import numpy as np

from icegames.envs.core.dice import scramble
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.state import Rules, State
from icegames.envs.jit.bits import Bitboard, count_bits
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch

FIRST_TEST_SEED = 2**29
SEED_COUNT = 2**30
SEED_RANGES = {"train": range(FIRST_TEST_SEED), "test": range(FIRST_TEST_SEED, SEED_COUNT)}


def blank_board(size: int) -> Board:
    """An open board with two gray squares near the middle of each side."""
    grid = np.full((size, size), ".")
    lanes = [(size - 3) // 2, size - 1 - (size - 3) // 2]
    grid[0, lanes], grid[lanes, -1], grid[-1, lanes], grid[lanes, 0] = "NESW"
    return Board(tuple(map("".join, grid)))


@helper
def draw_board(rules: Rules, state: State, seed: int) -> None:
    """Fill in the black squares of `state`."""
    black, noise = state.black_ranks, scramble(seed + 1)
    while True:
        noise = _scatter_walls(rules, black, noise)
        _fill_pockets(rules, black)
        state.board = checksum(rules, black)
        # Small boards are few enough for seeds to collide, so the boards themselves are split.
        held_out = state.board & 6 == 0
        if held_out == (seed >= FIRST_TEST_SEED) and _is_worth_playing(rules, black):
            break
    for row in range(rules.height):
        state.black_files[row] = black[row]  # the board is its own transpose


@helper
def checksum(rules: Rules, black: Bitboard) -> int:
    """A number that is never 0 and tells boards apart."""
    total = 0
    for row in range(rules.height):
        total = scramble(total + black[row] + 1)
    return total | 1


@helper
def _scatter_walls(rules: Rules, black: Bitboard, noise: int) -> int:
    last = rules.height - 1
    for row in range(rules.height):
        black[row] = 0
    for row in range(last // 2 + 1):
        for column in range(row, last // 2 + 1):
            noise = scramble(noise + 1)
            is_gray = (rules.gray_ranks[row] >> column) & 1
            if not is_gray and noise % 1_000_000 < rules.wall_chance:
                for a, b in ((row, column), (column, row)):
                    mirrored = 1 << b | 1 << (last - b)
                    black[a] |= mirrored
                    black[last - a] |= mirrored
    return noise


@helper
def _fill_pockets(rules: Rules, black: Bitboard) -> None:
    """Blacken all that straight steps cannot reach from the first gray square."""
    whole_row, reached = ~(-2 << (rules.width - 1)), scratch()
    reached[0] = 1 << rules.grays[0]
    growing = True
    while growing:
        growing = False
        for row in range(rules.height):
            near = reached[row] | reached[row] << 1 | (reached[row] >> 1) & ~(-1 << 63)
            near |= reached[max(row - 1, 0)] | reached[min(row + 1, rules.height - 1)]
            near &= whole_row & ~black[row]
            growing |= near != reached[row]
            reached[row] = near
    for row in range(rules.height):
        black[row] = whole_row & ~reached[row]


@helper
def _is_worth_playing(rules: Rules, black: Bitboard) -> bool:
    walls, grays_lost, lanes_blocked = 0, 0, 0
    for row in range(rules.height):
        walls += count_bits(black[row])
        grays_lost |= black[row] & rules.gray_ranks[row]
        lanes_blocked |= black[row] & rules.gray_ranks[0]
    mostly_open: bool = 2 * walls <= rules.height * rules.width
    return mostly_open and grays_lost == 0 and lanes_blocked != 0
