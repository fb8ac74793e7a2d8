"""The dry way to the goal, where it winds further than the search keeps layers for."""

from itertools import product

import numpy as np
import pytest

from icegames.envs import glacier_collapse_v0

SIDE = 60
KING_STEPS = list(product((-1, 0, 1), repeat=2))
# A path of ice that winds through a lake, which fills the sheet but for its outer ring.
PATH = {(1, 2), (3, 57), (5, 2), (7, 57), *product((2, 4, 6, 8), range(2, 58))}
WATER = set(product(range(1, SIDE - 1), repeat=2)) - PATH


def steps_to_the_goal(square):
    steps, reached, edge = 0, set(), {(SIDE - 1, SIDE - 1)}
    while square not in edge:
        steps, reached = steps + 1, reached | edge
        near = {(r + down, c + right) for r, c in edge for down, right in KING_STEPS}
        edge = {pair for pair in near if min(pair) >= 0 and max(pair) < SIDE} - WATER - reached
    return steps


@pytest.mark.slow
def test_the_potential_follows_a_long_and_winding_way():
    squares = list(product(range(1, SIDE), repeat=2))
    cracks = [[r, c, r, c + 1] for r, c in squares if ((r, c) in WATER) != ((r - 1, c) in WATER)]
    cracks += [[r, c, r + 1, c] for r, c in squares if ((r, c) in WATER) != ((r, c - 1) in WATER)]
    tokens = [(8, 2), (4, 30), (8, 40), (0, 0)]  # a nearer one after a further one, too
    env = glacier_collapse_v0.env(size=SIDE, players=4)
    env.reset()
    changes = {"cracks": cracks, "tokens": [list(token) for token in tokens]}
    env.reset(options={"position": env.position() | changes})
    assert set(map(tuple, env.position()["water"])) == WATER
    expected = [steps_to_the_goal(token) for token in tokens]
    assert min(expected[:3]) > 2 * SIDE
    found = [env.positions().potentials(np.array([seat]))[0] for seat in range(4)]
    assert found == pytest.approx([1 - steps / (SIDE - 1) for steps in expected])
