"""Typed descriptions of the NumPy records that kernels work on, so that mypy checks each field."""

import inspect
from typing import Any, ClassVar, Protocol, overload

import numpy as np

from icegames.envs.common.arrays import Array


class Ints(Protocol):
    """An integer array, as a kernel reads it."""

    def __len__(self) -> int: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    @overload
    def __getitem__(self, index: int | tuple[int, ...], /) -> int: ...
    @overload
    def __getitem__(self, index: slice, /) -> Array: ...


class Floats(Protocol):
    """A float array, as a kernel reads it."""

    def __len__(self) -> int: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    @overload
    def __getitem__(self, index: int | tuple[int, ...], /) -> float: ...
    @overload
    def __getitem__(self, index: slice, /) -> Array: ...


def field(dtype: Any, *shape: int) -> Any:
    """A field of a `Struct` that is an array, or is not 64 bits wide."""
    return np.dtype((dtype, shape))


class Struct:
    """A subclass lists a record's fields, and is never instantiated: `zeros(n)[i]` is one."""

    dtype: ClassVar[np.dtype[Any]]
    _fields: ClassVar[list[tuple[str, Any]]] = []

    def __init_subclass__(cls) -> None:
        own = inspect.get_annotations(cls)
        if taken := [name for name in own if hasattr(np.record, name)]:
            raise TypeError(f"NumPy's records have attributes of their own named {taken}.")
        cls._fields = cls._fields + [(name, cls._dtype_of(name, own[name])) for name in own]
        cls.dtype = np.dtype((np.record, np.dtype(cls._fields, align=True)))

    @classmethod
    def _dtype_of(cls, name: str, annotation: object) -> object:
        given = vars(cls).get(name)
        return given if isinstance(given, np.dtype) else {int: "i8", float: "f8"}[annotation]  # type: ignore[index]

    @classmethod
    def zeros(cls, count: int) -> Array:
        return np.zeros(count, cls.dtype)
