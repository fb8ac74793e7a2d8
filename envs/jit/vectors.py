"""Vectors of 32 float32s that stay in registers, for the value network's kernels.

Numba vectorises a loop over a row, but goes through memory for each row that it adds to a sum.
"""

from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from icegames.envs.common.arrays import Array

LANES = 32
Vector = NewType("Vector", object)

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_CACHE_LINE = 64


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("icegames.envs.jit.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _VectorType()


def aligned_zeros(rows: int, columns: int) -> Array:
    """A float32 matrix that starts on a cache line, so that no load straddles two."""
    memory = np.zeros(rows * columns + _CACHE_LINE // 4, np.float32)
    first = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[first : first + rows * columns].reshape(rows, columns)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), _FLOATS.as_pointer())


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def _load(_: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _VECTOR(array, types.int64), build


def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, _VECTOR), build


def _splat(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), arguments[0], cgutils.int32_t(0))
        return _pick(builder, first, [0] * LANES)

    return _VECTOR(types.float32), build


def _add(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments)

    return _VECTOR(_VECTOR, _VECTOR), build


def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), build


def _where_positive(_: Any, test: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(
            builder.fcmp_ordered(">", arguments[0], _FLOATS(None)), *arguments[1:]
        )

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), build


def _total(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while (count := sums.type.count) > 1:
            lanes = list(range(count))
            halves = (_pick(builder, sums, h) for h in (lanes[: count // 2], lanes[count // 2 :]))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(_VECTOR), build


# An array is contiguous float32 of any shape, and `at` counts from its first number.
load: Callable[[Array, int], Vector] = intrinsic(_load)  # (array, at)
store: Callable[[Array, int, Vector], None] = intrinsic(_store)  # (array, at, vector)
splat: Callable[[float], Vector] = intrinsic(_splat)  # one number in every lane
add: Callable[[Vector, Vector], Vector] = intrinsic(_add)
multiply_add: Callable[[Vector, Vector, Vector], Vector] = intrinsic(_multiply_add)  # a * b + c
where_positive: Callable[[Vector, Vector, Vector], Vector] = intrinsic(_where_positive)
total: Callable[[Vector], float] = intrinsic(_total)  # the sum of the lanes
