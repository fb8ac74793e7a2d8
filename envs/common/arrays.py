"""The type of a NumPy array, and copying and unpickling them. Docstrings give shapes and dtypes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def snapshot(records: Array) -> Array:
    """A quick copy of a few records. It keeps the GIL, where NumPy's own copying may release it."""
    return np.frombuffer(bytearray(records.tobytes()), records.dtype)


def writable(value: Any) -> Any:
    """`value`, with a copy in place of each read-only array in it or in its tuples and dicts."""
    if isinstance(value, np.ndarray):
        return value if value.flags.writeable else value.copy()
    if type(value) is dict:
        return {key: writable(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(writable, value))
    return value


class OwnsArrays:
    """An object whose arrays can be written once it is unpickled. Ray hands them over read-only."""

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(writable(saved))
