"""Records, and scratch space for kernels, which may not allocate."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

Record: TypeAlias = Any  # one element of a structured array; kernels read its fields by name
Array: TypeAlias = NDArray[Any]

SCRATCH_LENGTH = 64


def record_type(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """A structured dtype whose fields are aligned, as the functions below assume."""
    return np.dtype(list(fields), align=True)


def copy_records(records: Array) -> Array:
    """Copy as bytes: NumPy goes field by field, which is slow and leaves padding undefined."""
    return np.ascontiguousarray(records).view(np.uint8).copy().view(records.dtype)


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
scratch: Callable[[], Array] = intrinsic(_scratch)  # 64 int64 zeros
blank_like: Callable[[Record], Record] = intrinsic(_blank_like)  # a record of zeros
copy_into: Callable[[Record, Record], None] = intrinsic(_copy_into)  # (target, source)
