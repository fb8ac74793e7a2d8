"""How kernels are compiled and cached.

A `helper` is inlined into whatever calls it and cannot be called from Python. An `entry` is called
from Python and cached on disk. Neither may allocate (see `memory` for scratch space), so that no
reference counts are shared between threads. No bounds are checked: validate before calling.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_SETTINGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_STAMP = "_icegames_"


def helper(function: Kernel) -> Kernel:
    """Compile a function for use inside other kernels."""
    # Without forceinline, games compiled in separate processes link to each other's helpers.
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_SETTINGS)(function)
    return cast(Kernel, compiled)


def entry(function: Kernel) -> Kernel:
    """Compile a function for use from Python, always with the same argument types.

    It may close over modules (a game, say) but over nothing else that varies.
    """
    cells = [cell.cell_contents for cell in cast(FunctionType, function).__closure__ or ()]
    modules = [sys.modules[function.__module__], *(c for c in cells if isinstance(c, ModuleType))]
    # Numba's cache sees only the entry's own file, so all else that matters goes into the name.
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for module in sorted(_kernel_modules(modules), key=lambda module: module.__name__):
        digest.update(_fingerprint(module))
    function.__qualname__ = f"{function.__name__}{_STAMP}{digest.hexdigest()[:16]}"
    compiled = numba.njit(**_SETTINGS)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write a cache
        compiled._cache = _ForgivingCache(function)
    return cast(Kernel, compiled)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends in a checksum, which unpickling ignores. Numba would run damaged code."""

    def _dump(self, value: Any) -> bytes:
        pickled: bytes = super()._dump(value)
        return pickled + hashlib.sha256(pickled).digest()

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        pickled, checksum = content[:-32], content[-32:]
        return pickle.loads(pickled) if hashlib.sha256(pickled).digest() == checksum else None


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache raises on a file that was cut short, and on a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling garbage can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


def without_dispatch(kernel: Kernel, *example: object) -> Kernel:
    """An entry's machine code for arguments like `example`. Calls to it skip the type checks."""
    return cast(Kernel, cast(Any, kernel).compile(tuple(map(numba.typeof, example))))


def _kernel_modules(roots: list[ModuleType]) -> set[ModuleType]:
    """The modules whose kernels can be reached from `roots`."""
    found = {sys.modules[__name__]}
    waiting = list(roots)
    while waiting:
        module = waiting.pop()
        if module in found:
            continue
        found.add(module)
        for value in list(vars(module).values()):
            if isinstance(value, ModuleType) and value.__name__.startswith("icegames."):
                waiting.append(value)
            elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
                home = value.__wrapped__.__module__
                if not home.startswith("numba."):
                    waiting.append(sys.modules[home])
    return found


@functools.cache
def _fingerprint(module: ModuleType) -> bytes:
    """A module's name and source, and the constants that it imports, which Numba freezes."""
    source = Path(module.__file__ or "").read_bytes()
    parts = [module.__name__.encode(), source]
    # Only imported names: the module's own are in its source, and may not all be defined yet.
    for name, value in sorted(vars(module).items()):
        imported = name.isupper() and f"\n{name} =".encode() not in source
        if imported and isinstance(value, np.ndarray):
            parts.append(value.tobytes())
        elif imported and isinstance(value, int | float | tuple | np.dtype):
            parts.append(repr(value).encode())
    return hashlib.sha256(b"\0".join(parts)).digest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow. Loading from the cache does not trigger it."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and _STAMP in started.data["dispatcher"].py_func.__qualname__:
            self.said = True
            print("icegames: compiling the rules (later runs use a cache)...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
