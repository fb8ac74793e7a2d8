"""Mazes drawn from a seed: passages one square wide, with loops.

A maze looks the same after a quarter turn and has one start on each side, so it is fair.
"""

import random
from itertools import product

import numpy as np

from icegames.envs.ice_dice.board import AREAS, Board


def draw_maze(seed: int, side: int, wall_density: float) -> Board:
    """Kruskal's algorithm, opening a wall and its three turned images at a time.

    Squares with two even coordinates are always open, and those with two odd ones always black.
    The rest are walls between two open squares. A lower `wall_density` opens more of those.
    """
    draw = random.Random(seed).random  # the one method whose results Python promises to keep
    odd = side - 1 + side % 2
    middle, grid = odd // 2, np.full((odd, odd), "#")
    grid[::2, ::2] = "."
    regions = np.arange(odd * odd).reshape(odd, odd)

    def images(row: int, column: int) -> list[tuple[int, int]]:
        down, across = odd - 1 - row, odd - 1 - column
        return [(row, column), (column, down), (down, across), (across, row)]

    walls = [at for at in product(range(middle), range(middle + 1)) if sum(at) % 2]
    spare = []
    for wall in sorted(walls, key=lambda _: draw()):
        sides = [((r - r % 2, c - c % 2), (r + r % 2, c + c % 2)) for r, c in images(*wall)]
        if regions[sides[0][0]] == regions[sides[0][1]]:
            spare.append(wall)
            continue
        for square, (one, two) in zip(images(*wall), sides, strict=True):
            grid[square], regions[regions == regions[one]] = ".", regions[two]
    for wall in spare[: max(1, round(len(spare) * (0.45 - wall_density)))]:  # each makes a loop
        grid[tuple(zip(*images(*wall), strict=True))] = "."
    lane = 2 + 2 * int(draw() * ((middle - 1) // 2))  # neither a corner nor the middle
    grid[tuple(zip(*images(0, lane), strict=True))] = list(AREAS)
    lines = sorted([*range(odd), *[middle] * (side - odd)])  # an even side doubles the middle
    return Board(tuple(map("".join, grid[np.ix_(lines, lines)])))
