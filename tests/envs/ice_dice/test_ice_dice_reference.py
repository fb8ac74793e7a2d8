"""The Ice Dice kernels agree with the plain-Python reference at every step of random games."""

import random
from collections import Counter

import pytest

from icegames.envs import ice_dice_v0
from support.lockstep import play_out
from support.reference_ice_dice import IceDice

OBJECTIVES = ["sprint", "there_and_back", "around_the_world", "king_of_the_hill"]
CROWD = ["NNNN..", "W....E", "W.#..E", "W..#.E", "W....E", "..SSSS"]
WIDE = ["W" + "." * 30 + "#" + "." * 31 + "E", "." * 62 + "#.", "W#" + "." * 61 + "E"]
ODD_BOARDS = {
    "one row": {"board": ["W......E"]},
    "one column": {"board": list("N.....S")},
    "64 wide": {"board": WIDE, "max_cycles": 120},
    "64 tall": {
        "board": ["".join(column) for column in zip(*WIDE, strict=True)],
        "max_cycles": 120,
    },
    "64 by 64": {
        "board": ["N" + "." * 63, *["." * 64] * 61, "." * 62 + "NE", "." * 62 + "WS"],
        "max_cycles": 10,
        "only": OBJECTIVES[:2],
    },
    "diagonal joins only": {"board": ["N#.#.", "#.#.#", ".#.#S"]},
    "boxed in": {"board": ["N#..", "#...", "...#", "..#S"]},
    "three areas": {"board": [".N..", "W..E", "...."], "only": OBJECTIVES[2:]},
    "one area": {"board": ["NN..", ".#.."], "only": OBJECTIVES[2:]},
    "one free square": {"board": ["NN.", "SS#"], "players": 4, "only": OBJECTIVES[:3]},
    "16 players": {"board": CROWD, "players": 16, "max_cycles": 8},
}


def compare(games, **options):
    rng, seen = random.Random(repr(options)), Counter()
    for game in range(games):
        eagerness = 0.8 if game % 2 else 0.1
        seen += play_out(ice_dice_v0.table(**options), IceDice(**options), rng, eagerness)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("full_roll", [True, False])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_default_board(objective, full_roll):
    seen = Counter()
    for players, starts in [(2, "choose"), (3, [[0, 5], [0, 7], [7, 0]]), (8, "random")]:
        options = {"objective": objective, "full_roll": full_roll, "max_cycles": 80}
        seen += compare(2, players=players, starts=starts, hill_points=2, **options)
    assert seen["won"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ODD_BOARDS)
def test_odd_boards(name):
    options, seen = {"max_cycles": 30, **ODD_BOARDS[name]}, Counter()
    for objective in options.pop("only", OBJECTIVES):
        for full_roll, starts in [(True, "choose"), (False, "random")]:
            seen += compare(2, objective=objective, full_roll=full_roll, starts=starts, **options)
    assert seen["won"]


@pytest.mark.parametrize(
    "stops",
    [["1", "opposite"], ["9", "9", "1"], ["home", "home"], ["left", "right", "2", "home"]],
    ids=" ".join,
)
def test_users_own_stops(stops):
    board = ["1.N.2", ".#...", "W.9.E", "...#.", "2.S.."]
    assert compare(10, board=board, objective=stops, players=3, max_cycles=30)["won"]


@pytest.mark.parametrize(("hill_turns", "hill_points"), [(1, 1), (2, 5), (7, 3), (1000, 4)])
def test_hill_clocks(hill_turns, hill_points):
    options = {"hill_turns": hill_turns, "hill_points": hill_points, "max_cycles": 40}
    assert compare(8, board=["N..", "..S"], objective="king_of_the_hill", **options)["won"]


def test_short_time_limits():
    seen = compare(60, board=["W...E"], max_cycles=1)
    assert seen["won"]
    assert seen["truncated"]


@pytest.mark.slow
def test_random_boards():
    rng, seen = random.Random(0), Counter()
    for _ in range(40):
        rows, columns = rng.randint(3, 9), rng.randint(3, 9)
        # Black squares lie in every other row and never fill it, so the rest stay joined.
        grid = [[rng.choice(".#") if r % 2 else "." for _ in range(columns)] for r in range(rows)]
        for row in grid:
            row[rng.randrange(columns)] = "."
        plain = [(r, c) for r in range(rows) for c in range(columns) if grid[r][c] == "."]
        for (r, c), area in zip(rng.sample(plain, 4), "NESW", strict=True):
            grid[r][c] = area
        seen += compare(
            2,
            board=["".join(row) for row in grid],
            players=rng.randint(2, 4),
            objective=rng.choice(OBJECTIVES[:3]),
            full_roll=rng.random() < 0.5,
            max_cycles=15,
        )
    assert seen["won"]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_generated_boards(objective):
    rng, boards = random.Random(objective), set()
    options = {"objective": objective, "starts": "random", "players": 3, "max_cycles": 30}
    for _ in range(4):
        table, outcomes = ice_dice_v0.table(board="generated", **options), []
        while table.chances:
            outcomes.append(rng.randrange(table.chances))
            table.roll(outcomes[-1])
        board = table.position()["board"]
        reference = IceDice(board=board, **options)
        for outcome in outcomes[1:]:  # the first drew the board
            reference.roll(outcome)
        play_out(table, reference, rng, eagerness=0.7)
        boards.add(tuple(board))
    assert len(boards) > 1
