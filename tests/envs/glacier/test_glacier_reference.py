"""The Glacier Collapse kernels agree with the plain-Python reference at every step of a game."""

import random
from collections import Counter

import pytest

from icegames.envs import glacier_collapse_v0
from support.lockstep import play_out
from support.reference_glacier import Glacier

ODD_CRACKS = {
    "closed loops": ["NESW", "NNEESSWW", "NNNESSSW|E", "NNEESSWW|SS", "NESWSWNE", "EENWWS|NN"],
    "retraced": ["NS", "NNSSEE", "NNEWSS|NNE", "NEWEWE", "NN|NN|NNEES", "NNEESSNNWW"],
    "out and back": [
        "NNNNNNEESSSSSS",
        "NNNNNNNNESSSSSSSSW",
        "NNNNEESSSS",
        "NNNEESSS",
        "EEEEEEEEE",
        "NNNNNWWWWWWWSSSSSSEEEEEE",
    ],
    "tiny": ["N", "NE", "NW", "N|E", "N|E|S|W", "NES"],
}


def compare(games, **options):
    rng, seen = random.Random(repr(options)), Counter()
    for game in range(games):
        table, reference = glacier_collapse_v0.table(**options), Glacier(**options)
        seen += play_out(table, reference, rng, eagerness=(0.3, 0.6, 0.9)[game % 3])
        seen.update(reference.status)
        seen["water"] += len(reference.water)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("water_ties", ["reroll", "player", "creature"])
@pytest.mark.parametrize("endpoints", ["any", "free"])
def test_default_sheet(endpoints, water_ties):
    seen = Counter()
    for players in (1, 2, 3, 4):
        options = {"endpoints": endpoints, "water_ties": water_ties, "max_cycles": 25}
        seen += compare(3, players=players, **options)
    assert all(seen[kind] for kind in ("finished", "contest", "ice_empty", "water"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "size", [7, [7, 60], [60, 7], [9, 12], [16, 17], [17, 33], [33, 32], 60], ids=str
)
def test_odd_sheets(size):
    cracks = ["NNEE", "NNWW", "NNEESS", "NNNEEESSSWWW|EEE", "N" * 12, "NNWW|NNEE"]
    assert compare(2, size=size, players=3, cracks=cracks, max_cycles=40)["water"]


def test_water_beside_the_far_rim_of_the_largest_sheet():
    cracks = ["N" * 29 + "EESSWW", "N" * 28, "NNEESSWW", "NESW", "NE", "N" * 29 + "WWSSEE"]
    assert compare(2, size=60, cracks=cracks, max_cycles=20)["water"]


@pytest.mark.slow
@pytest.mark.parametrize("endpoints", ["any", "free"])
@pytest.mark.parametrize("name", ODD_CRACKS)
def test_odd_crack_sets(name, endpoints):
    seen = Counter()
    for size in (7, [8, 11]):
        options = {"cracks": ODD_CRACKS[name], "endpoints": endpoints, "max_cycles": 20}
        seen += compare(6, size=size, players=4, **options)
    assert seen["water"]
    assert seen["finished"]


@pytest.mark.slow
def test_random_crack_sets():
    rng, seen = random.Random(0), Counter()

    def stroke():
        return "".join(rng.choice("NESW") * rng.randint(1, 3) for _ in range(rng.randint(1, 5)))

    for _ in range(40):
        seen += compare(
            2,
            size=[rng.randint(7, 12), rng.randint(7, 12)],
            players=rng.randint(1, 4),
            cracks=["|".join(stroke() for _ in range(rng.randint(1, 3))) for _ in range(6)],
            endpoints=rng.choice(["any", "free"]),
            water_ties=rng.choice(["reroll", "player", "creature"]),
            place_rewards=[3, 2, 1, -1],
            eaten_reward=-2,
            max_cycles=rng.randint(1, 20),
        )
    assert all(seen[kind] for kind in ("escape", "eaten", "finished", "truncated", "ice_empty"))


@pytest.mark.parametrize("players", [1, 2, 3])
def test_a_short_opening(players):
    assert compare(2, players=players, size=7, short_opening=True, max_cycles=12)["finished"]
