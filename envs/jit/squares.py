"""Sets of squares that kernels hold in vector registers, and how to move them about the grid.

A set's size follows its grid: 16 by 16 squares are one 256-bit register. Squares that are moved
past the vector's edge are lost. A smaller grid leaves spare squares, so mask with its own.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from icegames.envs.common.arrays import Array
from icegames.envs.jit.bits import STRIDE, Square
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares_type import SHAPES, WORD, dtype_of, lane, nonzero_lanes
from icegames.envs.jit.structs import Ints

Pair = Sequence[int]


class Squares(Protocol):
    """In a kernel it is a value like a `frozenset`, and goes through its squares in reading order.

    A `Struct` holds one in a `squares_field`, which Python sees as rows of raw bytes.
    """

    def __and__(self, other: "Squares", /) -> "Squares": ...
    def __or__(self, other: "Squares", /) -> "Squares": ...
    def __xor__(self, other: "Squares", /) -> "Squares": ...
    def __sub__(self, other: "Squares", /) -> "Squares": ...
    def __invert__(self) -> "Squares": ...
    def __contains__(self, square: Square, /) -> bool: ...
    def __iter__(self) -> Iterator[Square]: ...
    def __len__(self) -> int: ...


class SquaresArray(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int | tuple[int, ...], /) -> Squares: ...
    def __setitem__(self, index: int | tuple[int, ...], value: Squares, /) -> None: ...


def dtype_for(grid: Pair) -> np.dtype[Any]:
    """The smallest vector that holds a grid of these rows and columns."""
    return dtype_of(next(shape for shape in SHAPES if grid[0] <= shape[0] and grid[1] <= shape[1]))


def _packed(flags: Array, like: Array) -> Array:
    return np.packbits(flags, bitorder="little").view(like.dtype).reshape(like.shape)


def from_pairs(pairs: Iterable[Pair], like: Any) -> Any:
    """In Python: a set of `[row, column]` pairs, of the same size as the field `like`."""
    flags = np.zeros((len(like), 8 * like.itemsize), bool)
    for row, column in pairs:
        flags[row, column] = True
    return _packed(flags, like)


def pairs_in(squares: Any) -> list[list[int]]:
    """In Python: the `[row, column]` of each square of a field, in reading order."""
    flags = np.unpackbits(squares.view(np.uint8), bitorder="little").view(bool)
    return [list(divmod(cell, 8 * squares.itemsize)) for cell in flags.nonzero()[0].tolist()]


def new_pattern(offsets: Iterable[Pair], like: Any) -> Array:
    """In Python: `[down, right]` offsets for `placed`, as a field of four sets like `like`.

    They are the quarters round the origin: north-west, south-west, north-east and south-east.
    """
    rows, columns = like.shape[1], 8 * like.itemsize
    flags = np.zeros((2, 2 * rows, columns), bool)
    for down, right in offsets:
        if -rows <= down < rows and -columns <= right < columns:  # no grid holds the others
            flags[int(right >= 0), rows + down, right % columns] = True
    return _packed(flags, like)


def _splat(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(number, vector.element), WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, len(vector))(None))


def _moved(builder: Any, squares: Any, down: int, right: int) -> Any:
    vector = squares.type
    if right:
        shift = builder.shl if right > 0 else builder.lshr
        return shift(squares, vector([abs(right)] * len(vector)))
    rows = len(vector)
    sources = [row - down if 0 <= row - down < rows else rows for row in range(rows)]
    return builder.shuffle_vector(
        squares, vector(None), ir.VectorType(cgutils.int32_t, rows)(sources)
    )


def _shift(down: int, right: int) -> Callable[[Squares], Squares]:
    def shift(_: Any, squares: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _moved(builder, arguments[0], down, right)

        return squares(squares), build

    return intrinsic(shift)  # type: ignore[no-any-return]


def _fill(down: int, right: int) -> Callable[[Squares], Squares]:
    def fill(_: Any, squares: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            filled, distance = arguments[0], 1
            if right > 0:  # negating a row flips every bit above its lowest one
                return builder.or_(filled, builder.neg(filled))
            while distance < (squares.rows if down else squares.columns):
                further = _moved(builder, filled, down * distance, right * distance)
                filled, distance = builder.or_(filled, further), 2 * distance
            return filled

        return squares(squares), build

    return intrinsic(fill)  # type: ignore[no-any-return]


# Each square moved one step that way.
north, south, west, east = _shift(-1, 0), _shift(1, 0), _shift(0, -1), _shift(0, 1)
# The squares, and all that lie in a straight line that way from any of them.
fill_north, fill_south, fill_west, fill_east = _fill(-1, 0), _fill(1, 0), _fill(0, -1), _fill(0, 1)


def _row_and_column(builder: Any, square: Any) -> tuple[Any, Any]:
    return builder.udiv(square, WORD(STRIDE)), builder.urem(square, WORD(STRIDE))


def _near(_: Any, square: Any, distance: Any, like: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, (row, column) = like.vector, _row_and_column(builder, arguments[0])
        reach, twice = arguments[1], builder.add(arguments[1], arguments[1])
        top = _splat(builder, vector, builder.sub(row, reach))
        rows_down = builder.sub(vector(list(range(like.rows))), top)
        is_near = builder.icmp_unsigned("<=", rows_down, _splat(builder, vector, twice))
        side = builder.sub(builder.shl(WORD(2), twice), WORD(1))
        bits = builder.lshr(builder.shl(side, column), reach)
        return builder.select(is_near, _splat(builder, vector, bits), vector(None))

    return like(types.int64, types.int64, like), build


def _nothing(_: Any, like: Any) -> Any:
    return like(like), lambda *_: like.vector(None)


def _placed(_: Any, pattern: Any, origin: Any) -> Any:
    kind = pattern.dtype

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, (row, column) = kind.vector, _row_and_column(builder, arguments[1])
        data = context.make_array(pattern)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, vector.element.as_pointer())
        starts = (builder.gep(rows, [builder.sub(WORD(n * kind.rows), row)]) for n in (1, 3))
        left, right = (
            builder.load(builder.bitcast(s, vector.as_pointer()), align=1) for s in starts
        )
        back = _splat(builder, vector, builder.sub(WORD(kind.columns - 1), column))
        left = builder.lshr(_moved(builder, left, 0, -1), back)  # one shift could be too far
        return builder.or_(left, builder.shl(right, _splat(builder, vector, column)))

    return kind(pattern, types.int64), build


def _row_bits(_: Any, squares: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return lane(builder, *arguments)

    return types.int64(squares, types.int64), build


def _rows_used(_: Any, squares: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return nonzero_lanes(builder, arguments[0])

    return types.int64(squares), build


def _write_words(_: Any, squares: Any, out: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(out)(context, builder, arguments[1]).data
        target = builder.bitcast(builder.gep(data, [arguments[2]]), squares.vector.as_pointer())
        builder.store(arguments[0], target, align=8)
        return builder.add(arguments[2], WORD(len(squares.words)))

    return types.int64(squares, types.int64[::1], types.int64), build


# `like` is any set of the right size.
# (square, distance, like): all within so many king's steps of it, for a distance of up to 2.
near: Callable[[Square, int, Squares], Squares] = intrinsic(_near)
nothing: Callable[[Squares], Squares] = intrinsic(_nothing)  # (like): the empty set
# (a `new_pattern`, a square of the grid): the pattern with its origin on that square.
placed: Callable[[Array, Square], Squares] = intrinsic(_placed)
row_bits: Callable[[Squares, int], int] = intrinsic(_row_bits)  # bit c is column c of that row
rows_used: Callable[[Squares], int] = intrinsic(_rows_used)  # bit r tells if row r has a square
# (squares, int64 array, start): store the set's bits there, and return the index after them.
write_words: Callable[[Squares, Ints, int], int] = intrinsic(_write_words)


@helper
def only(square: Square, like: Squares) -> Squares:
    return near(square, 0, like)


@helper
def around(squares: Squares) -> Squares:
    """The squares, and all that touch one at a side or a corner."""
    wide = squares | east(squares) | west(squares)
    return wide | north(wide) | south(wide)
