"""A match packed with the files that its agents need, for workers that share no disk with us."""

import hashlib
import json
import os
import pickle
import sys
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from icegames.agents.evaluation.jobs import Job, Match, Played, Referee
from icegames.agents.evaluation.lineup import run_folders
from icegames.agents.networks.stored import CARD, WEIGHTS
from icegames.agents.players.protocol import OneAtATime
from icegames.agents.registry import BUILT_IN, AgentSpec, is_run, split_settings
from icegames.envs import IceGamesError


class Parcel(NamedTuple):
    key: str
    match: bytes  # pickled apart, since the modules must be in place before it is loaded
    runs: dict[str, str]  # a run's folder here, and its folder among `files`
    files: dict[str, bytes]


def pack(match: Match, with_modules: bool) -> Parcel:
    folders = {folder: None for spec in match.agents.values() for folder in run_folders(spec)}
    runs = {folder: f"runs/{index}" for index, folder in enumerate(folders)}
    files = {
        f"{inside}/{name}": Path(folder, name).read_bytes()
        for folder, inside in runs.items()
        for name in (CARD, WEIGHTS)
    }
    for spec in match.agents.values() if with_modules else ():
        files |= {f"modules/{name}": source for name, source in _sources(spec).items()}
    try:
        pickled = cloudpickle.dumps(match)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise IceGamesError(
            f"An agent cannot be sent to other processes ({error}). "
            "Give it as module:factory, or use one worker."
        ) from error
    return Parcel(hashlib.sha256(pickle.dumps((pickled, files))).hexdigest(), pickled, runs, files)


# A worker's latest parcel: its key, its referee, and the folder that lives as long as they do.
_opened: dict[str, tuple[Referee, tempfile.TemporaryDirectory[str]]] = {}


def play_packed(parcel: Parcel, job: Job) -> Played:
    """What a worker runs."""
    if parcel.key not in _opened:
        _opened.clear()
        folder = tempfile.TemporaryDirectory(prefix="icegames-")
        _opened[parcel.key] = Referee(_unpack(parcel, Path(folder.name))), folder
    return _opened[parcel.key][0].play(job)


def _unpack(parcel: Parcel, folder: Path) -> Match:
    for name, content in parcel.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    sys.path.insert(0, str(folder / "modules"))
    match: Match = pickle.loads(parcel.match)
    moved = {old: str(folder / inside) for old, inside in parcel.runs.items()}
    return replace(match, agents={name: _moved(spec, moved) for name, spec in match.agents.items()})


def _moved(spec: AgentSpec, folders: dict[str, str]) -> AgentSpec:
    if not isinstance(spec, str | os.PathLike):
        return spec
    if (text := os.fspath(spec)) in folders:
        return folders[text]
    name, settings = split_settings(text)
    if not any(isinstance(part, str) and part in folders for part in (name, *settings.values())):
        return spec
    written = [
        f"{key}={json.dumps(folders.get(value, value) if isinstance(value, str) else value)}"
        for key, value in settings.items()
    ]
    return f"{folders.get(name, name)}:{','.join(written)}"


def _sources(spec: AgentSpec) -> dict[str, bytes]:
    """The Python files of a user's agent: its module or package, and those imported beside it."""
    if isinstance(spec, str | os.PathLike):
        name = split_settings(os.fspath(spec))[0]
        if name in BUILT_IN or is_run(name):
            return {}
        module = name.partition(":")[0]
    else:
        module = type(spec.agent if isinstance(spec, OneAtATime) else spec).__module__
    root = _root(module)
    installed = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    if root is None or root.name.endswith("-packages") or any(map(root.is_relative_to, installed)):
        return {}
    files: set[Path] = set()
    for top in {name.partition(".")[0] for name in list(sys.modules) if _root(name) == root}:
        files |= {*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")}
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in sorted(files)}


def _root(name: str) -> Path | None:
    """The folder on the import path that a loaded module came from. None for our own."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if not isinstance(file, str) or name.partition(".")[0] == "icegames":
        return None
    parents, depth = Path(file).absolute().parents, name.count(".") + file.endswith("__init__.py")
    return parents[depth] if depth < len(parents) else None
