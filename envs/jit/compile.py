"""The two kinds of kernel.

A `helper` is inlined into whatever calls it and cannot be called from Python. An `entry` is called
from Python and cached on disk. Neither may allocate (see `memory` for scratch space), so that no
reference counts are shared between threads. No bounds are checked: validate before calling.
"""

import functools
import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from icegames.envs.common.validation import require
from icegames.envs.jit import cache, pipeline

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_LOCK = threading.RLock()
compiling: list[str] = []  # what is being compiled at this moment, in words


def helper(function: Kernel) -> Kernel:
    """Compile a function for use inside other kernels."""
    return cast(Kernel, pipeline.new_helper(function))


def entry(function: Kernel, nogil: bool = True) -> Kernel:
    """Compile a function on its first call from Python. It may close over modules and flags.

    With `nogil=False` it keeps the GIL, so no other thread runs Python until it returns.
    """
    return cast(Kernel, _Entry(function, nogil))


def without_dispatch(kernel: Kernel, *example: object) -> Kernel:
    """An entry's machine code for arguments like `example`. Calls to it skip the type checks."""
    return cast(Kernel, cast(_Entry, kernel).compile(example).entry_point)


def address_of(kernel: Callable[..., int], *example: object) -> int:
    """Where that machine code lies in this process, for `call_at`."""
    compiled = cast(_Entry, kernel).compile(example)
    assert compiled.signature.return_type == numba.int64
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


class _Entry:
    def __init__(self, function: Any, nogil: bool) -> None:
        self._function, self._nogil = function, nogil
        self._dispatcher: Any = None  # picks among what is compiled, and never compiles

    def __call__(self, *arguments: object) -> Any:
        if self._dispatcher:
            try:
                return self._dispatcher(*arguments)
            except TypeError:  # nothing is compiled for these types yet
                pass
        return self.compile(arguments).entry_point(*arguments)

    def compile(self, arguments: tuple[object, ...]) -> Any:
        """Numba's `CompileResult` for the types of these arguments."""
        types = tuple(map(numba.typeof, arguments))
        with _LOCK:
            dispatcher = self._dispatcher or pipeline.new_dispatcher(self._function, self._nogil)
            if types not in dispatcher.overloads:
                dispatcher.add_overload(self._load_or_compile(types))
                dispatcher.disable_compile()
                self._dispatcher = dispatcher
        return dispatcher.overloads[types]

    def _load_or_compile(self, types: tuple[object, ...]) -> Any:
        require(
            os.environ.get("NUMBA_DISABLE_JIT", "0") == "0",
            "icegames cannot run with NUMBA_DISABLE_JIT: its kernels rely on 64-bit overflow and "
            "stack memory. Unset it, and debug a kernel with print() or NUMBA_BOUNDSCHECK=1.",
        )
        # This also names the machine code, so code from different processes never shares a symbol.
        self._function.__qualname__ = name = cache.name_of(self._function, types)
        return cache.load_or_compile(self._function, name, lambda: self._compile_anew(types))

    def _compile_anew(self, types: tuple[object, ...]) -> Any:
        _say_compiling(subject := _subject_of(self._function))
        dispatcher = pipeline.new_dispatcher(self._function, self._nogil)
        was_collecting = gc.isenabled()
        gc.disable()  # the compiler makes millions of objects, which are slow to scan
        compiling.append(subject)
        try:
            dispatcher.compile(types)
        finally:
            compiling.pop()
            if was_collecting:
                gc.enable()
        return dispatcher.overloads[types]


def _subject_of(function: Any) -> str:
    """The `COMPILING` of an entry's module or nearest package, and the name of its game."""
    modules = cache.modules_of(function)
    path = modules[0].split(".")
    homes = [sys.modules[".".join(path[:end])] for end in range(len(path), 0, -1)]
    subject = next((home.COMPILING for home in homes if hasattr(home, "COMPILING")), modules[0])
    modules += [f"icegames.envs.{folder}.game" for folder in cache.games_of(modules)]
    games = [sys.modules[name].NAME for name in modules if hasattr(sys.modules[name], "NAME")]
    return f"{subject} for {games[0]}" if games else subject


@functools.cache
def _say_compiling(subject: str) -> None:
    print(f"icegames: compiling {subject} (later runs use a cache)...", file=sys.stderr)
