"""Compiled entries on disk.

Numba's own cache sees edits only to the entry's own file, runs damaged code, and cannot be read
from a folder that is read-only. Here a file's name is a hash of all that its code depends on, so a
file never changes, and processes on any mix of machines can share a folder.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import platformdirs
from filelock import FileLock
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_KERNEL_SOURCE = re.compile(rb"@(helper|entry)|\bentry\(|(numba|jit\.structs)\S* import")
_ENVS = Path(__file__).parents[1]
_DIGEST = hashlib.sha256().digest_size


def modules_of(function: Any) -> list[str]:
    """An entry's own module, and those that it closes over."""
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__module__, *(v.__name__ for v in closure if isinstance(v, ModuleType))]


def games_of(modules: list[str]) -> set[str]:
    """The folders of our games that these modules lie in, under `envs` or `agents`."""
    return {name.split(".")[2] for name in modules if name.startswith("icegames.")} & _games()


@functools.cache
def _games() -> set[str]:
    return {file.parent.name for file in _ENVS.glob("*/game.py")}


def name_of(function: Any, types: tuple[object, ...]) -> str:
    """An entry's name, with a hash of all that its machine code for these types depends on."""
    modules = modules_of(function)
    games = frozenset(games_of(modules))
    sources = [_hash_of_file(_file_of(name)) for name in modules]  # they may only gather kernels
    sources += sorted({_hash_of_kernels(*_home_of(name), games) for name in (__name__, *modules)})
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    flags = [flag for flag in closure if not isinstance(flag, ModuleType)]
    processor = cpu_target.target_context.codegen().magic_tuple()
    switches = numba.config.BOUNDSCHECK, int(numba.config.OPT), numba.config.DEBUGINFO_DEFAULT
    versions = numba.__version__, sys.implementation.cache_tag
    key = repr((modules, sources, flags, types, processor, switches, versions))
    return f"{function.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:20]}"


def _file_of(module: str) -> Path:
    return Path(sys.modules[module].__file__ or "")


def _home_of(module: str) -> tuple[Path, str]:
    """A folder and pattern: all of `envs` or `agents`, or the files beside a user's module."""
    if module.startswith("icegames."):
        return _file_of(".".join(module.split(".")[:2])).parent, "**/*.py"
    return _file_of(module).parent, "*.py"


@functools.cache
def _hash_of_file(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@functools.cache
def _hash_of_kernels(folder: Path, pattern: str, games: frozenset[str]) -> bytes:
    """Of every file of these games, and of the files of no game that have to do with kernels."""
    digest = hashlib.sha256()
    for file in sorted(folder.glob(pattern)):
        owner, source = file.relative_to(folder).parts[0], file.read_bytes()
        if owner in games if owner in _games() else _KERNEL_SOURCE.search(source):
            digest.update(source)
    return digest.digest()


def load_or_compile(function: Any, name: str, build: Callable[[], Any]) -> Any:
    """Numba's `CompileResult` for an entry's `name_of`: from the cache, or else from `build`."""
    files = [folder / f"{name}.nbc" for folder in _folders(function)]
    if compiled := next(filter(None, map(_load, files)), None):
        return compiled
    file = next((file for file in files if _is_writable(file.parent)), None)
    if file is None:
        return build()
    with _lock(file):
        if compiled := _load(file):  # another process was compiling it
            return compiled
        compiled = build()
        _save(file, compiled)
    return compiled


def _folders(function: Any) -> list[Path]:
    """Where to look. The first that can be written to takes what is compiled."""
    chosen, beside = numba.config.CACHE_DIR, _file_of(function.__module__).parent / "__pycache__"
    if chosen and _is_writable(Path(chosen)):
        return [Path(chosen)]
    return [Path(chosen or beside), platformdirs.user_cache_path("icegames") / "kernels"]


def _is_writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


@contextlib.contextmanager
def _lock(file: Path) -> Iterator[None]:
    """The lock only keeps processes from compiling the same, so a disk may go without."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            stack.enter_context(FileLock(file.with_suffix(".lock"), fallback_to_soft=False))
        yield


def _load(file: Path) -> Any:
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if content[:_DIGEST] != hashlib.sha256(content[_DIGEST:]).digest():
        return None
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(content[_DIGEST:]))


def _save(file: Path, compiled: Any) -> None:
    with global_compiler_lock:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        content = dumps(compiled._reduce())
    partial = file.with_suffix(f".{uuid.uuid4().hex}.tmp")
    with contextlib.suppress(OSError):  # the disk may be full
        partial.write_bytes(hashlib.sha256(content).digest() + content)
        partial.replace(file)
    partial.unlink(missing_ok=True)
