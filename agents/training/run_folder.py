"""Claiming a run folder, and the files in it that say how the run was made."""

import contextlib
import json
import platform
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from icegames.agents.evaluation.folders import RUNS, highest_number, locked
from icegames.agents.training.config import Config, read_stored
from icegames.agents.training.opponents import OPPONENTS, keep_opponents
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require

CONFIG, VERSIONS, CHECKPOINT, BEST = (
    "config.toml",
    "versions.json",
    "checkpoint.safetensors",
    "best",
)
_LOCK = ".lock"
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


def newest_run(game: str) -> Path:
    """The folder `runs/GAME-N` with the highest N."""
    highest = highest_number(game)
    require(highest, f"There is no run of {game} in {RUNS} to resume. Give --out.")
    return RUNS / f"{game}-{highest}"


def stored_config(folder: Path) -> Config:
    require((folder / CONFIG).is_file(), f"There is no run to resume in {folder}.")
    return read_stored(folder / CONFIG)


@contextlib.contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Make the folder, and keep other trainers out of it."""
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file. Choose another --out.")
    if not resume and not (folder / _LOCK).exists():
        _require_empty(folder)  # first, so that no lock file is left in a folder that we refuse
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, f"Another trainer is writing to {folder}. Choose another --out."):
        if not resume:
            _require_empty(folder)
        for place in ("", f"{BEST}/", f"{OPPONENTS}/*/"):
            for draft in list(folder.glob(f"{place}.*.tmp")):
                draft.unlink()  # left by a trainer that was killed in mid-write
        yield


def write_provenance(folder: Path, config: Config) -> None:
    write_atomically(folder / CONFIG, config.toml())
    keep_opponents(config, folder)
    stored = {"format": "icegames-versions", "version": 1, "libraries": library_versions()}
    write_atomically(folder / VERSIONS, json.dumps(stored, indent=2) + "\n")


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):  # the light install lacks three
            versions[name] = metadata.version(name)
    return versions


def _require_empty(folder: Path) -> None:
    require(
        all(path.name == _LOCK for path in folder.glob("*")),
        f"{folder} is not empty. Add --resume to go on with that run, or choose another --out.",
    )
