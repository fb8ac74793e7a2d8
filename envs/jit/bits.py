"""Squares as numbers, and rows of squares as the bits of an int64 (bit c is column c)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints

Square: TypeAlias = int
Bitboard: TypeAlias = Ints  # a set of squares, an int64 for each row

STRIDE = 64  # a square is row * STRIDE + column, whatever the board's width
NOWHERE = -1


def _counter(instruction: str, *flags: Any) -> Callable[[int], int]:
    def count(_: Any, bits: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], *flags)

        return types.int64(types.int64), build

    count.__name__ = count.__qualname__ = instruction
    counter: Callable[[int], int] = intrinsic(count)
    return counter


count_bits = _counter("ctpop")
trailing_zeros = _counter("cttz", cgutils.false_bit)  # 64 for no bits
leading_zeros = _counter("ctlz", cgutils.false_bit)


def _eight_painter(_: Any, out: Any, start: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(out)(context, builder, arguments[0]).data
        flags, floats = ir.VectorType(ir.IntType(1), 8), ir.VectorType(ir.FloatType(), 8)
        byte = builder.bitcast(builder.trunc(arguments[2], ir.IntType(8)), flags)
        target = builder.bitcast(builder.gep(data, [arguments[1]]), floats.as_pointer())
        builder.store(builder.uitofp(byte, floats), target, align=4)
        return context.get_dummy_value()

    return types.none(types.float32[::1], types.int64, types.int64), build


# (out, start, bits): the lowest eight bits as floats, in one store. Numba would use eight.
_paint_eight: Callable[[Floats, int, int], None] = intrinsic(_eight_painter)


@helper
def has_square(rows: Bitboard, square: Square) -> bool:
    found: bool = (rows[square >> 6] >> (square & 63)) & 1 != 0
    return found


@helper
def row_of(square: Square) -> int:
    return square >> 6


@helper
def column_of(square: Square) -> int:
    return square & 63


@helper
def nth_bit(bits: int, n: int) -> int:
    """The column of the set bit that has `n` set bits before it."""
    for _ in range(n):
        bits &= bits - 1
    return trailing_zeros(bits)


@helper
def repaint_row(out: Floats, start: int, width: int, shown: int, bits: int) -> int:
    """Turn the 0s and 1s at `out[start:]` from `shown` into `bits`, and return `bits`."""
    if bits != shown:
        whole = width & -8
        for column in range(0, whole, 8):
            _paint_eight(out, start + column, bits >> column)
        for column in range(whole, width):
            out[start + column] = (bits >> column) & 1
    return bits


def to_square(pair: Sequence[int] | None) -> Square:
    return NOWHERE if pair is None else pair[0] * STRIDE + pair[1]


def to_pair(square: Square) -> list[int] | None:
    return None if square == NOWHERE else list(divmod(int(square), STRIDE))


def to_pairs(rows: Bitboard) -> list[list[int]]:
    """The `[row, column]` of every set bit, in reading order."""
    return [
        [row, column]
        for row, bits in enumerate(rows[:].view("u8").tolist())
        for column in range(bits.bit_length())
        if bits >> column & 1
    ]


def set_pairs(rows: Bitboard, pairs: Iterable[Sequence[int]]) -> None:
    unsigned = rows[:].view("u8")
    for row, column in pairs:
        unsigned[row] |= 1 << column
