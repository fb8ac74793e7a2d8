"""How kernels are compiled and cached.

A `helper` is inlined into whatever calls it and cannot be called from Python. An `entry` is called
from Python and cached on disk. Neither may allocate (see `memory` for scratch space), so that no
reference counts are shared between threads. No bounds are checked: validate before calling.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock

from icegames.envs.common.validation import require

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# `_nrt` turns reference counting off. It is private, so pyproject.toml caps Numba's version.
_SETTINGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_KERNEL_SOURCE = re.compile(rb"import .*\b(helper|inline|entry)\b|(numba|jit\.structs) import")
_COMPILING = threading.RLock()


def helper(function: Kernel) -> Kernel:
    """Compile a function for use inside other kernels."""
    # Without forceinline, games compiled in separate processes link to each other's helpers.
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Kernel, numba.njit(forceinline=True, **wrappers, **_SETTINGS)(function))


def inline(function: Kernel) -> Kernel:
    """A short helper round large ones. Numba pastes it in, which saves optimising those again."""
    return cast(Kernel, numba.njit(inline="always", **_SETTINGS)(function))


def entry(function: Kernel) -> Kernel:
    """Compile a function on its first call from Python. It may close over modules and flags."""
    return cast(Kernel, _Entry(function))


def without_dispatch(kernel: Kernel, *example: object) -> Kernel:
    """An entry's machine code for arguments like `example`. Calls to it skip the type checks."""
    return cast(Kernel, cast(_Entry, kernel).compile(example))


def address_of(kernel: Callable[..., int], *example: object) -> int:
    """Where that machine code lies in this process, for `call_at`."""
    return cast(_Entry, kernel).address(example)


class _Entry:
    def __init__(self, function: Any) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._code: dict[tuple[object, ...], Callable[..., Any]] = {}  # by argument types

    def __call__(self, *arguments: object) -> Any:
        if self._code:
            try:
                return self._dispatcher(*arguments)
            except TypeError:  # nothing is compiled for these types yet
                pass
        return self.compile(arguments)(*arguments)

    def compile(self, arguments: tuple[object, ...]) -> Callable[..., Any]:
        types = tuple(map(numba.typeof, arguments))
        with _COMPILING:
            if types not in self._code:
                self._code[types] = self._load_or_compile(types)
        return self._code[types]

    def address(self, arguments: tuple[object, ...]) -> int:
        self.compile(arguments)
        compiled = self._dispatcher.overloads[tuple(map(numba.typeof, arguments))]
        assert compiled.signature.return_type == numba.int64
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))

    def _load_or_compile(self, types: tuple[object, ...]) -> Callable[..., Any]:
        dispatcher = self._dispatcher = self._dispatcher or _dispatcher(self._function)
        dispatcher.disable_compile(False)
        folder, name = dispatcher.stats.cache_path, self._function.__qualname__
        with contextlib.suppress(OSError), _checked_cache(folder, name):  # the disk may be full
            dispatcher.compile(types)
        code: Callable[..., Any] = dispatcher.compile(types)
        dispatcher.disable_compile()  # so that every write to the cache gets its checksum
        return code


def _dispatcher(function: Any) -> Any:
    require(
        os.environ.get("NUMBA_DISABLE_JIT", "0") == "0",
        "icegames cannot run with NUMBA_DISABLE_JIT: its kernels rely on 64-bit overflow and "
        "stack memory. Unset it, and debug a kernel with print() or NUMBA_BOUNDSCHECK=1.",
    )
    # Numba's cache sees only the entry's own file, so all else that matters goes into the name.
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [__name__, function.__module__]
    modules += [value.__name__ for value in closure if isinstance(value, ModuleType)]
    sources = sorted({_hash_of_kernels(*_source_folder(name)) for name in modules})
    key = repr((sources, modules, os.environ.get("NUMBA_BOUNDSCHECK")))
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_SETTINGS)(function)
    with contextlib.suppress(RuntimeError):  # there is nowhere to write a cache
        dispatcher = numba.njit(no_cfunc_wrapper=True, cache=True, **_SETTINGS)(function)
    return dispatcher


def _source_folder(module: str) -> tuple[Path, str]:
    """A folder and pattern: all of `envs` or `agents`, or the files beside a user's module."""
    is_ours = module.startswith("icegames.")
    home = sys.modules[".".join(module.split(".")[:2]) if is_ours else module]
    return Path(home.__file__ or "").parent, "**/*.py" if is_ours else "*.py"


@functools.cache
def _hash_of_kernels(folder: Path, pattern: str) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob(pattern)))
    return hashlib.sha256(b"".join(s for s in sources if _KERNEL_SOURCE.search(s))).hexdigest()


@contextlib.contextmanager
def _checked_cache(folder: str | None, name: str) -> Any:
    """Drop an entry's files unless they match their checksum. Numba would run damaged code."""
    if folder is None:
        _say_compiling()
        yield
        return

    def files() -> list[Path]:
        return sorted(Path(folder).glob(f"*.{name}-*.nb[ic]"))

    def checksum() -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in files())).digest()

    stamp = Path(folder, f"{name}.sha256")
    with FileLock(Path(folder, f"{name}.lock")):
        if not stamp.exists() or stamp.read_bytes() != checksum():
            _say_compiling()
            for file in files():
                file.unlink()
        yield
        stamp.write_bytes(checksum())


@functools.cache
def _say_compiling() -> None:
    print("icegames: compiling the rules (later runs use a cache)...", file=sys.stderr)
