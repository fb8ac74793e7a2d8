"""Copying records, and scratch space for kernels, which may not allocate."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from icegames.envs.common.arrays import Array
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints, Struct

Record = TypeVar("Record", bound=Struct)

SCRATCH_LENGTH = 64
_PREFETCHED_BYTES = 128  # of each field, which covers all that a usual board uses


def copy_records(records: Array) -> Array:
    """Copy as bytes: NumPy goes field by field, which is slow and leaves padding undefined."""
    return np.ascontiguousarray(records).view(np.uint8).copy().view(records.dtype)


def take_records(records: Array, rows: Array) -> Array:
    """A copy of `records[rows]`."""
    as_bytes = records.view(np.uint8).reshape(len(records), records.dtype.itemsize)
    taken: Array = as_bytes[rows].reshape(-1).view(records.dtype)
    return taken


def _blank_like(_: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, cgutils.intp_t, size=record.size // 8 + 1)
        cgutils.memset(builder, words, cgutils.intp_t(record.size), 0)
        return builder.bitcast(words, arguments[0].type)

    return record(record), build


def _copy_into(_: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, *arguments, cgutils.intp_t(target.size), 1)
        return context.get_dummy_value()

    return types.none(target, target), build


def _copy_row(_: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into, row = (context.make_array(target)(context, builder, array) for array in arguments)
        cgutils.raw_memcpy(builder, into.data, row.data, row.nitems, row.itemsize)
        return context.get_dummy_value()

    return types.none(target, target), build


def _add_atomically(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counters)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [arguments[1]]), arguments[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), build


def _fetch(builder: Any, pointer: Any, offset: int = 0) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [cgutils.intp_t(offset)])
    builder.call(fetch, [address, *map(cgutils.int32_t, (1, 3, 1))])  # data, to be written


def _prefetch(_: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        heads = {
            byte // 64 * 64
            for start, end in pairwise([*map(record.offset, record.fields), record.size])
            for byte in range(start, min(end, start + _PREFETCHED_BYTES))
        }
        for offset in sorted(heads):
            _fetch(builder, arguments[0], offset)
        return context.get_dummy_value()

    return types.none(record), build


def _prefetch_item(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        _fetch(builder, builder.gep(data, [arguments[1]]))
        return context.get_dummy_value()

    return types.none(array, types.int64), build


def _scratch(_: Any) -> Any:
    kind = types.Array(types.int64, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(types.int64), SCRATCH_LENGTH)
        cgutils.memset(builder, data, cgutils.intp_t(8 * SCRATCH_LENGTH), 0)
        array = context.make_array(kind)(context, builder)
        length, stride = cgutils.intp_t(SCRATCH_LENGTH), cgutils.intp_t(8)
        populate_array(array, data, [length], [stride], stride, meminfo=None)
        return array._getvalue()

    return kind(), build


# The first two live on the stack of the kernel that calls them, so it must not return them.
scratch: Callable[[], Ints] = intrinsic(_scratch)  # 64 int64 zeros
blank_like: Callable[[Record], Record] = intrinsic(_blank_like)  # a record of zeros
copy_into: Callable[[Struct, Struct], None] = intrinsic(_copy_into)  # (target, source)
copy_row: Callable[[Array, Array], None] = intrinsic(_copy_row)  # contiguous, of one length
prefetch: Callable[[Struct], None] = intrinsic(_prefetch)  # start loading the head of each field
prefetch_item: Callable[[Array, int], None] = intrinsic(_prefetch_item)  # any index is safe
# (int64 counters, index, amount): safe among threads, and returns the value before.
add_atomically: Callable[[Array, int, int], int] = intrinsic(_add_atomically)


@helper
def wipe(array: Ints | Floats) -> None:
    for i in range(len(array)):
        array[i] = 0
