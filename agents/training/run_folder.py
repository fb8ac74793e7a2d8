"""Claiming a run folder, and the files in it that say how the run was made."""

import contextlib
import json
import platform
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from icegames.agents.training.config import Config, read_stored
from icegames.agents.training.opponents import OPPONENTS, keep_opponents
from icegames.envs import IceGamesError
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require

CONFIG, VERSIONS, CHECKPOINT, BEST = (
    "config.toml",
    "versions.json",
    "checkpoint.safetensors",
    "best",
)
_LOCK = ".lock"
_RUNS = Path("runs")
_LIBRARIES = (
    "icegames",
    "numpy",
    "numba",
    "torch",
    "gymnasium",
    "pettingzoo",
    "stable-baselines3",
    "sb3-contrib",
)


def default_folder(game: str, resume: bool) -> Path:
    """`runs/GAME-N`: the next number or, to resume, the highest so far."""
    found = (re.fullmatch(rf"{re.escape(game)}-(\d+)", path.name) for path in _RUNS.glob("*"))
    highest = max((int(match[1]) for match in found if match), default=0)
    require(highest or not resume, f"There is no run of {game} in {_RUNS} to resume. Give --out.")
    return _RUNS / f"{game}-{highest if resume else highest + 1}"


def stored_config(folder: Path) -> Config:
    require((folder / CONFIG).is_file(), f"There is no run to resume in {folder}.")
    return read_stored(folder / CONFIG)


@contextlib.contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Be the folder's only trainer. The system frees the lock however the process ends."""
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file. Choose another --out.")
    if not resume and not (folder / _LOCK).exists():
        _require_empty(folder)  # before a lock file is left among somebody's files
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise IceGamesError(
            f"Another trainer is writing to {folder}. Choose another --out."
        ) from None
    try:
        if not resume:
            _require_empty(folder)
        for place in ("", f"{BEST}/", f"{OPPONENTS}/*/"):
            for draft in list(folder.glob(f"{place}.*.tmp")):
                draft.unlink()  # left by a trainer that was killed in mid-write
        yield
    finally:
        lock.release()


def write_provenance(folder: Path, config: Config) -> None:
    write_atomically(folder / CONFIG, config.toml())
    keep_opponents(config, folder)
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):  # the light install lacks three
            versions[name] = metadata.version(name)
    stored = {"format": "icegames-versions", "version": 1, "libraries": versions}
    write_atomically(folder / VERSIONS, json.dumps(stored, indent=2) + "\n")


def _require_empty(folder: Path) -> None:
    require(
        all(path.name == _LOCK for path in folder.glob("*")),
        f"{folder} is not empty. Add --resume to go on with that run, or choose another --out.",
    )
