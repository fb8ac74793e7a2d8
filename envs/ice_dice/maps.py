"""The cache of maps. A map has some numbers for each cell of one board, and is slow to make.

The cache only hands out row numbers. Its `index` is a float32 array, zeros at first, whose last
COLUMNS columns hold a hash table with chaining. The caller keeps each map under its row number, in
the other columns or in another array. When the rows run out, every map is forgotten.
"""

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.state import State
from icegames.envs.jit.compile import helper

NOT_KEPT = -1
COLUMNS = 5
SPARE_ROWS = 5  # the last rows are never handed out, and may serve as scratch space

# Each of these columns holds the bits of an int32. _USED counts the rows handed out, and only row 0
# has it. _FIRST starts the chain of the maps that hash to this row, and _NEXT goes on with it; each
# is a row number plus one, or 0 for none. The last two are the halves of the key of the row's map.
_USED, _FIRST, _NEXT, _LOW, _HIGH = range(-COLUMNS, 0)


@helper
def _read(index: Array, row: int, column: int) -> int:
    return np.int64(np.float32(index[np.uint64(row), column]).view(np.int32))  # type: ignore[return-value]


@helper
def _write(index: Array, row: int, column: int, number: int) -> None:
    index[row, column] = np.int32(number).view(np.float32)


@helper
def _key(state: State, name: int, index: Array) -> tuple[int, int, int]:
    """The low and the high half of a map's key, and the row where its chain starts."""
    key = state.board + name
    mixed = key * 0x9E3779B1 & 0xFFFFFFFF  # Fibonacci hashing
    return key & 0x7FFFFFFF, key >> 32, mixed * (len(index) - SPARE_ROWS) >> 32


@helper
def kept_map(state: State, name: int, index: Array) -> int:
    """The row of this board's map with this name, or NOT_KEPT."""
    low, high, bucket = _key(state, name, index)
    row = _read(index, bucket, _FIRST) - 1
    while row >= 0 and (_read(index, row, _LOW) != low or _read(index, row, _HIGH) != high):
        row = _read(index, row, _NEXT) - 1
    return row


@helper
def count_kept(index: Array) -> int:
    return _read(index, 0, _USED)


@helper
def make_room(index: Array, count: int) -> None:
    """See to it that `count` more maps can be added with none forgotten."""
    if count_kept(index) + count > len(index) - SPARE_ROWS:
        index[0, _USED] = 0
        for row in range(len(index) - SPARE_ROWS):
            index[row, _FIRST] = 0


@helper
def new_map(state: State, name: int, index: Array) -> int:
    """A row for a map that is not kept, which the caller must fill. It may forget all others."""
    make_room(index, 1)
    row, (low, high, bucket) = count_kept(index), _key(state, name, index)
    _write(index, row, _LOW, low)
    _write(index, row, _HIGH, high)
    _write(index, row, _NEXT, _read(index, bucket, _FIRST))
    _write(index, bucket, _FIRST, row + 1)
    _write(index, 0, _USED, row + 1)
    return row
