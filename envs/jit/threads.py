"""Running `nogil` kernels on ordinary threads.

Numba's own pool breaks `fork` and resets torch's thread count, so it is not used.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import add_atomically

Result = TypeVar("Result")

_CHUNK = 128
_LINE = 8  # each thread's counter has a cache line to itself
_SPINS = 100_000  # a few tenths of a millisecond


def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    import loky  # slow to import, and one game needs no threads

    return int(loky.cpu_count())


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


class WorkStealingPool:
    """Threads that share out a range of games in chunks, each starting on a part of its own.

    Whoever runs out takes from the others, so nobody waits for a thread that is slow to wake. In a
    virtual machine, waking one can take longer than the whole step.
    """

    def __init__(self, games: int, threads: int) -> None:
        parts = split(games, threads)
        self.threads = len(parts)
        self._claims = np.zeros((1 + self.threads, _LINE), np.int64)
        self._claims[0, 0] = games  # left to do
        self._claims[1:, :2] = parts  # the next game that nobody has taken, and the end

    def new_claims(self) -> Array:
        return self._claims.flatten()

    def run(self, kernel: Callable[..., bool], scratch: Sequence[object], *shared: object) -> None:
        """Call `kernel(claims, thread, scratch[thread], *shared)` on each thread.

        It loops over `take_chunk`, and returns `wait_for_all`. A thread that comes late finds
        nothing to take, and touches nothing.
        """
        claims = self.new_claims()
        others = [
            _pool().submit(kernel, claims, thread, scratch[thread], *shared)
            for thread in range(1, self.threads)
        ]
        try:
            if not kernel(claims, 0, scratch[0], *shared):
                for other in others:
                    other.result()
        except BaseException:
            wait(others)  # they write into the caller's arrays
            raise


@helper
def take_chunk(claims: Array, thread: int, finished: int) -> tuple[int, int]:
    """Report `finished` games, and take the next range. It is empty when none are left."""
    add_atomically(claims, 0, -finished)
    parts = len(claims) // _LINE - 1
    for turn in range(parts):
        at = _LINE * (1 + (thread + turn) % parts)
        first = add_atomically(claims, at, _CHUNK)
        if first < claims[at + 1]:
            return first, min(first + _CHUNK, claims[at + 1])
    return 0, 0


@helper
def wait_for_all(claims: Array, thread: int) -> bool:
    """Whether every game is done. The caller's thread gives the last chunks a moment first."""
    for _ in range(_SPINS if thread == 0 else 0):  # noqa: SIM110 (Numba has no generators here)
        if add_atomically(claims, 0, 0) == 0:
            return True
    return False


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(core_count(), 4), thread_name_prefix="icegames")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
