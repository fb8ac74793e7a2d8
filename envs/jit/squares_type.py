"""Teaches Numba the type `Squares`: an LLVM vector with a lane for each row, and its operators.

LLVM's vectors are portable. It splits them into as many registers as the processor needs.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.np.numpy_support import FROM_DTYPE

from icegames.envs.jit.bits import STRIDE

# The rows and columns of each size of vector, smallest first. Each is compiled apart, when used.
SHAPES = ((16, 16), (32, 32), (16, 64), (32, 64), (64, 64))

WORD = ir.IntType(64)


class SquaresType(types.DType):  # type: ignore[misc]
    """A record's field must have a NumPy dtype. A `DType` can name one: here, so many bytes."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns, self.bitwidth = rows, columns, rows * columns
        super().__init__(types.CharSeq(self.bitwidth // 8))
        self.name = f"Squares{rows}x{columns}"

    @property
    def key(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.IntType(self.columns), self.rows)

    @property
    def words(self) -> Any:
        return ir.VectorType(WORD, self.bitwidth // 64)


@register_model(SquaresType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    """In memory it is wrapped in a packed struct, which tells LLVM that it may lie anywhere."""

    def __init__(self, manager: Any, kind: SquaresType) -> None:
        super().__init__(manager, kind, kind.vector)

    def get_data_type(self) -> Any:
        return ir.LiteralStructType([self.be_type], packed=True)

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.insert_value(self.get_data_type()(ir.Undefined), value, 0)

    def from_data(self, builder: Any, value: Any) -> Any:
        return builder.extract_value(value, 0)

    def get_return_type(self) -> Any:
        return self.be_type


def dtype_of(shape: tuple[int, int]) -> np.dtype[Any]:
    """Rows of raw bytes, which mean nothing else to Numba."""
    return np.dtype((f"V{shape[1] // 8}", shape[:1]))


cast(Any, FROM_DTYPE).update({dtype_of(shape): SquaresType(*shape) for shape in SHAPES})


def _call(builder: Any, name: str, result: Any, vector: Any) -> Any:
    """One of LLVM's intrinsics on a vector of words."""
    kind = ir.FunctionType(result, [vector.type])
    function = cgutils.get_or_insert_function(
        builder.module, kind, f"{name}.v{len(vector.type)}i64"
    )
    return builder.call(function, [vector])


def nonzero_lanes(builder: Any, vector: Any) -> Any:
    """An int64 with a bit for each lane that is not 0."""
    flags = builder.icmp_unsigned("!=", vector, vector.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(len(vector.type))), WORD)


def lane(builder: Any, vector: Any, row: Any) -> Any:
    """One row's bits as an int64."""
    # With an index that is surely in range, LLVM reads just that row from memory.
    index = builder.and_(row, WORD(len(vector.type) - 1))
    return builder.zext(builder.extract_element(vector, index), WORD)


def _any(builder: Any, kind: SquaresType, vector: Any) -> Any:
    union = _call(builder, "llvm.vector.reduce.or", WORD, builder.bitcast(vector, kind.words))
    return builder.icmp_unsigned("!=", union, WORD(0))


def _count(builder: Any, kind: SquaresType, vector: Any) -> Any:
    counts = _call(builder, "llvm.ctpop", kind.words, builder.bitcast(vector, kind.words))
    return _call(builder, "llvm.vector.reduce.add", WORD, counts)


def _contains(builder: Any, kind: SquaresType, vector: Any, square: Any) -> Any:
    bits = lane(builder, vector, builder.lshr(square, WORD(STRIDE.bit_length() - 1)))
    return builder.trunc(builder.lshr(bits, builder.and_(square, WORD(STRIDE - 1))), cgutils.bool_t)


def _define(
    functions: list[Any], result: Any, others: list[Any], build: Callable[..., Any]
) -> None:
    """Give operators a meaning for a set and `others`. None stands for the set's own type."""

    def signature(kind: Any, *given: Any) -> Any:
        wanted = [other or kind for other in others]
        fits = all(isinstance(a, type(b)) for a, b in zip(given, wanted, strict=True))
        return (result or kind)(kind, *wanted) if isinstance(kind, SquaresType) and fits else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, signature.args[0], *arguments)

    typer = (lambda a, b: signature(a, b)) if others else (lambda a: signature(a))
    for function in functions:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, SquaresType, *(other or SquaresType for other in others))(lower)


_define([operator.and_, operator.iand], None, [None], lambda b, _, x, y: b.and_(x, y))
_define([operator.or_, operator.ior], None, [None], lambda b, _, x, y: b.or_(x, y))
_define([operator.xor], None, [None], lambda b, _, x, y: b.xor(x, y))
_define([operator.sub, operator.isub], None, [None], lambda b, _, x, y: b.and_(x, b.not_(y)))
_define([operator.invert], None, [], lambda b, _, x: b.not_(x))
_define([bool], types.boolean, [], _any)
_define([operator.not_], types.boolean, [], lambda b, kind, x: b.not_(_any(b, kind, x)))
_define([operator.ne], types.boolean, [None], lambda b, kind, x, y: _any(b, kind, b.xor(x, y)))
_define([operator.eq], types.boolean, [None], lambda b, k, x, y: b.not_(_any(b, k, b.xor(x, y))))
_define([operator.contains], types.boolean, [types.int64], _contains)
_define([len], types.int64, [], _count)


class _IteratorType(types.SimpleIteratorType):  # type: ignore[misc]
    """Goes through a set in reading order, 64 squares at a time."""

    def __init__(self, squares: SquaresType) -> None:
        self.squares = squares
        super().__init__(f"iter({squares})", types.int64)


@register_model(_IteratorType)
class _IteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _IteratorType) -> None:
        # The set's words, a bit for each word still to come, this word's index and its bits left.
        names = "words", "coming", "index", "bits"
        super().__init__(manager, kind, [(n, types.EphemeralPointer(types.int64)) for n in names])


type_callable("getiter")(lambda _: lambda x: _IteratorType(x) if type(x) is SquaresType else None)


@lower_builtin("getiter", SquaresType)  # type: ignore[untyped-decorator]
def _start(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = builder.bitcast(arguments[0], signature.args[0].words)
    iterator = context.make_helper(builder, signature.return_type)
    iterator.words = builder.bitcast(cgutils.alloca_once_value(builder, words), WORD.as_pointer())
    iterator.coming = cgutils.alloca_once_value(builder, nonzero_lanes(builder, words))
    iterator.index = cgutils.alloca_once_value(builder, WORD(0))
    iterator.bits = cgutils.alloca_once_value(builder, WORD(0))
    return iterator._getvalue()


@lower_builtin("iternext", _IteratorType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], arguments[0])
    columns = WORD(signature.args[0].squares.columns)

    def has_any(pointer: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.load(pointer), WORD(0))

    def pop_lowest(pointer: Any) -> Any:
        bits = builder.load(pointer)
        builder.store(builder.and_(bits, builder.sub(bits, WORD(1))), pointer)
        return builder.cttz(bits, cgutils.true_bit)

    with builder.if_then(builder.not_(has_any(iterator.bits))):  # noqa: SIM117
        with builder.if_then(has_any(iterator.coming)):
            index = pop_lowest(iterator.coming)
            builder.store(index, iterator.index)
            builder.store(builder.load(builder.gep(iterator.words, [index])), iterator.bits)
    result.set_valid(has_any(iterator.bits))
    with builder.if_then(has_any(iterator.bits)):
        first = builder.mul(builder.load(iterator.index), WORD(64))
        bit = builder.add(first, pop_lowest(iterator.bits))
        row = builder.mul(builder.udiv(bit, columns), WORD(STRIDE))
        result.yield_(builder.add(row, builder.urem(bit, columns)))
