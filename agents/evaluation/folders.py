"""Choosing a folder for a command's output, and keeping other commands out of it."""

import contextlib
import errno
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.files import StrPath

RUNS = Path("runs")
_NO_LOCK_SERVICE = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def highest_number(kind: str) -> int:
    """The highest N of the folders `runs/KIND-N`, or 0 if there are none."""
    found = (re.fullmatch(rf"{re.escape(kind)}-([1-9][0-9]*)", p.name) for p in RUNS.glob("*"))
    return max((int(match[1]) for match in found if match), default=0)


@contextlib.contextmanager
def results_folder(out: StrPath | None, kind: str, resume: bool) -> Iterator[Path]:
    """`out`, or else `runs/KIND-N` with the next number or, to resume, the highest so far.

    A new folder is made at once, so that commands that start together get one each. It is removed
    again if nothing is put in it.
    """
    if out is not None:
        yield Path(out)
        return
    highest = highest_number(kind)
    if resume and highest:
        yield RUNS / f"{kind}-{highest}"
        return
    had_runs = RUNS.exists()
    for number in itertools.count(highest + 1):
        RUNS.mkdir(exist_ok=True)  # each time, since a command that fails may remove it
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            (folder := RUNS / f"{kind}-{number}").mkdir()
            break
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):  # unless they hold something
            folder.rmdir()
            if not had_runs:
                RUNS.rmdir()


@contextlib.contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that the system frees however the process ends, or raise `refusal`.

    Some network disks have no locks. There the work goes on without one.
    """
    # filelock's fallback is a marker file, which would keep a killed job from being resumed.
    lock = FileLock(lock_file, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise IceGamesError(refusal) from None
    except OSError as error:
        folder = str(lock_file.parent)
        if error.errno not in _NO_LOCK_SERVICE:
            raise IceGamesError(f"Cannot write in {folder!r}: {error.strerror}.") from error
        print(
            f"The disk of {folder!r} has no file locks, so a second command is not kept out.",
            file=sys.stderr,
        )
    try:
        yield
    finally:
        lock.release()
