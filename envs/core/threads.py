"""Running `nogil` kernels on ordinary threads.

Numba's own pool breaks `fork` and resets torch's thread count, so it is not used.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def split(count: int, parts: int) -> list[tuple[int, int]]:
    """`range(count)` as at most `parts` even (first, last) ranges."""
    parts = max(1, min(parts, count))
    return [(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def run_together(
    function: Callable[..., Result], calls: Sequence[tuple[object, ...]]
) -> list[Result]:
    """Call `function` with each tuple of arguments at once, the first on this thread."""
    others = [_pool().submit(function, *arguments) for arguments in calls[1:]]
    try:
        return [function(*calls[0]), *(other.result() for other in others)]
    except BaseException:
        wait(others)  # they write into the caller's arrays
        raise


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(core_count(), 4), thread_name_prefix="icegames")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
