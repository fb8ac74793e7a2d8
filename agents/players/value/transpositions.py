"""A transposition table: the network's values of afterstates that were met before.

Many moves lead to the same position, as when a symmetric piece is turned. Positions are told apart
by a 64-bit hash of the game's `write_key`.
"""

from typing import Any, NamedTuple

import numpy as np

from icegames.agents.networks.value import OUTPUTS
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import scramble
from icegames.envs.core.game import KEY_WORDS, Rules, State
from icegames.envs.jit.compile import helper

_WORD_SALT = 0x2545F4914F6CDD1D  # times a word's index, so that the order of the words counts


class Transpositions(NamedTuple):
    """The hashes lie apart from the values, so that a miss reads only what fits the CPU's cache."""

    hashes: Array  # int64: a position's, plus the seat. There are a power of two of them, or none.
    values: Array  # float32 `[entries, OUTPUTS]`
    key: Array  # room for `write_key`
    salt: Array  # int64 `[1]`: part of every hash, so changing it empties the table
    is_lasting: bool  # whether its values outlive one `look_ahead`


def new_transpositions(count: int, is_lasting: bool) -> Transpositions:
    key, salt = np.zeros(KEY_WORDS, np.int64), np.ones(1, np.int64)
    hashes, values = np.zeros(count, np.int64), np.zeros((count, OUTPUTS), np.float32)
    return Transpositions(hashes, values, key, salt, is_lasting)


@helper
def write_key(rules: Rules, state: State, out: Array) -> int:
    """Compiled in place of the kernel that a game lacks. Such a game gets no entries."""
    return 0


@helper
def hash_of(keys: Any, rules: Rules, state: State, table: Transpositions) -> int:
    """`keys` is the module that has `write_key`."""
    total = scramble(table.salt[0])
    for i in range(keys.write_key(rules, state, table.key)):
        total += scramble(table.key[i] + (i + 1) * _WORD_SALT)
    return total
