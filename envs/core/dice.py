"""Random streams, one a game, kept beside the states so that planners never see them."""

import operator
import os
from typing import Any

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.structs import Struct, field


class Dice(Struct):
    counter: Any = field("u8")


# The constants of the SplitMix64 generator.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@helper
def scramble(value: int) -> int:
    """Spread every bit of an int64 over all the others."""
    mixed = np.uint64(value)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * _FIRST_MIX
    mixed = (mixed ^ (mixed >> np.uint64(27))) * _SECOND_MIX
    return np.int64(mixed ^ (mixed >> np.uint64(31)))  # type: ignore[return-value]


@helper
def below(dice: Dice, count: int) -> int:
    """A uniform draw from 0 to `count - 1`, for `count` under 2**31."""
    dice.counter += _STEP
    return (((scramble(dice.counter) >> 32) & 0xFFFFFFFF) * count) >> 32


@entry
def draw(dice: Array, count: int) -> int:
    """`below` from Python, on the first of an array of streams."""
    return below(dice[0], count)


def checked_seed(seed: Any) -> int | None:
    if seed is None:
        return None
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise IceGamesError(f"A seed is a whole number from 0 up, or None; got {brief(seed)}.")
    return operator.index(seed)


def new_dice(seed: int | None, count: int, purpose: int = 0) -> Array:
    """`count` streams. Stream i depends on the seed, i and `purpose`, and not on `count`.

    Games use purpose 0. Agents use another, so that an agent and a game may share a seed.
    """
    sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=(purpose,))
    return sequence.generate_state(count, np.uint64).view(Dice.dtype)


class Seeding:
    """Decides at each reset whether an environment gets new streams or goes on with its own."""

    def __init__(self, seed: int | None = None) -> None:
        self._unused_seed = checked_seed(seed)
        self._seeded = False
        self._process = 0

    def reseed(self, dice: Array, seed: int | None) -> None:
        seed = self._unused_seed if seed is None else checked_seed(seed)
        # Workers that inherit an unseeded environment must not all roll its dice.
        if seed is not None or not (self._seeded or self._process == os.getpid()):
            dice["counter"] = new_dice(seed, len(dice))["counter"]
            self._seeded, self._process, self._unused_seed = seed is not None, os.getpid(), None
