"""The envs' own dice have the odds that the rules give. Every test is seeded."""

from collections import Counter
from itertools import pairwise, permutations, product

import pytest
from scipy.stats import binomtest, chisquare

from icegames.envs import glacier_collapse_v0, ice_dice_v0

SIGNIFICANCE = 0.001
FACES = range(1, 7)


def assert_uniform(samples, outcomes):
    counts = Counter(samples)
    assert set(counts) == set(outcomes)
    assert chisquare(list(counts.values())).pvalue > SIGNIFICANCE


def openings(games, seeded=True, **options):
    env = ice_dice_v0.env(**options)
    env.reset(seed=0)
    for seed in range(games):
        env.reset(seed=seed if seeded else None)
        yield env.position()


def step_first_legal(env):
    env.step(env.observe(env.agent_selection)["action_mask"].argmax())


def test_the_die_is_fair_and_each_roll_is_independent_of_the_last():
    # Only diagonal steps lead south, and these players always slide, so nobody wins.
    env = ice_dice_v0.env(board=["NN......", "#######.", "SS#.#.#.", "##.#.#.#"], max_cycles=2000)
    env.reset(seed=0)
    env.step(13)
    env.step(14)
    rolls = []
    for _ in range(3600):
        rolls.append(env.position()["roll"])
        step_first_legal(env)
    assert_uniform(rolls, FACES)
    assert_uniform(list(pairwise(rolls))[::2], product(FACES, FACES))


@pytest.mark.parametrize("seeded", [True, False], ids=["consecutive seeds", "one seed"])
def test_the_roll_off_is_fair_and_independent_of_the_first_roll(seeded):
    positions = openings(2000, seeded, players=3, starts=[[0, 5], [12, 5], [5, 0]])
    assert_uniform([(p["player"], p["roll"]) for p in positions], product(range(3), FACES))


def test_random_starts_are_distinct_gray_squares_uniformly():
    positions = openings(2000, board=["N.N", "...", "S.S"], players=3, starts="random")
    grays = [(0, 0), (0, 2), (2, 0), (2, 2)]
    assert_uniform([tuple(map(tuple, p["homes"])) for p in positions], permutations(grays, 3))


def test_the_hill_is_uniform_over_the_squares_that_are_neither_black_nor_gray():
    options = {"board": ["N.1", ".#.", "..S"], "objective": "king_of_the_hill", "starts": "random"}
    plain = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]
    assert_uniform([tuple(p["hill"]) for p in openings(1500, **options)], plain)


def test_the_six_shapes_are_equally_likely():
    env, shapes = glacier_collapse_v0.env(players=1, size=7, max_cycles=10), []
    for seed in range(150):
        env.reset(seed=seed)
        for _ in range(10):
            env.step(0)
            shapes.append(env.position()["shape"])
            step_first_legal(env)
    assert_uniform(shapes, FACES)


@pytest.mark.parametrize(
    ("water_ties", "odds"), [("reroll", 1 / 2), ("player", 7 / 12), ("creature", 5 / 12)]
)
def test_a_contest_is_survived_at_the_odds_of_its_tie_rule(water_ties, odds):
    # Walk onto [2, 2], then sink it with a loop on the centre.
    games, options = 20_000, {"players": 1, "size": 7, "cracks": ["NWSE"] * 6}
    batch = glacier_collapse_v0.batch(games, seed=0, copy=False, water_ties=water_ties, **options)
    batch.reset()
    batch.step([2 * 7 + 2] * games)
    eaten = int(batch.step([49 + 3 * 7 + 3] * games).terminated.sum())
    assert binomtest(games - eaten, games, odds).pvalue > SIGNIFICANCE
