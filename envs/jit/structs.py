"""Typed descriptions of the NumPy records that kernels work on, so that mypy checks each field."""

import contextlib
import functools
import inspect
from typing import Any, ClassVar, NamedTuple, Protocol, cast, overload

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


class _Field(NamedTuple):
    kind: Any  # a dtype, a `Struct`, or None for a set of squares
    shape: tuple[int, ...]


def field(kind: Any, *shape: int) -> Any:
    """A field of a `Struct` that is an array, another `Struct`, or not 64 bits wide."""
    return _Field(kind, shape)


def squares_field(*shape: int) -> Any:
    """A field that is a set of `Squares`, or an array of them."""
    return _Field(None, shape)


class Struct:
    """A subclass lists a record's fields, and is never instantiated: `zeros(n)[i]` is one."""

    dtype: ClassVar[np.dtype[Any]]  # only if it holds no sets of squares, whose size varies
    _fields: ClassVar[dict[str, _Field]] = {}

    def __init_subclass__(cls) -> None:
        own = inspect.get_annotations(cls)
        if taken := [name for name in own if hasattr(np.record, name)]:
            raise TypeError(f"NumPy's records have attributes of their own named {taken}.")
        cls._fields = cls._fields | {name: cls._field_of(name, own[name]) for name in own}
        with contextlib.suppress(LookupError):
            cls.dtype = _dtype_of(cast(Any, cls), None)

    @classmethod
    def _field_of(cls, name: str, annotation: Any) -> _Field:
        given = vars(cls).get(name)
        if isinstance(given, _Field):
            return given
        return _Field({int: "i8", float: "f8"}[annotation], ())

    @classmethod
    def zeros(cls, count: int, squares: np.dtype[Any] | None = None) -> Array:
        """`squares` is the dtype of its sets of squares, if it has any."""
        return np.zeros(count, _dtype_of(cast(Any, cls), squares))


@functools.cache
def _dtype_of(kind: Any, squares: np.dtype[Any] | None) -> np.dtype[Any]:
    if kind is None:
        if squares is None:
            raise LookupError("This record holds sets of squares, so give their dtype.")
        return squares
    if not (isinstance(kind, type) and issubclass(kind, Struct)):
        return cast(np.dtype[Any], np.dtype(kind))
    fields = [(name, _dtype_of(f.kind, squares), f.shape) for name, f in kind._fields.items()]
    return np.dtype((np.record, np.dtype(fields, align=True)))
