"""Limits the agents, coaches and checks that are at work at once."""

import contextlib
import threading
from collections.abc import Iterator

from icegames.envs import IceGamesError
from icegames.scripts.web import limits

_PLACES = threading.Semaphore(limits.LONG_JOBS)


class BusyError(IceGamesError):
    """Too many long jobs are running."""


@contextlib.contextmanager
def long_job() -> Iterator[None]:
    if not _PLACES.acquire(blocking=False):
        raise BusyError(f"The server is busy with {limits.LONG_JOBS} jobs. Try again shortly.")
    try:
        yield
    finally:
        _PLACES.release()
