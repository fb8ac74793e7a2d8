"""The runs and model files that agents need, for workers that share no disk with us."""

import functools
import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from icegames.agents.evaluation.jobs import Job, Match, Played, Referee
from icegames.agents.evaluation.lineup import model_files, run_folders
from icegames.agents.networks.onnx_files import read_onnx
from icegames.agents.networks.stored import CARD, WEIGHTS
from icegames.agents.players.models.kinds import ONNX_SUFFIX, SB3_PREFIX, is_onnx
from icegames.agents.registry import AgentSpec, split_settings
from icegames.envs.common.files import write_atomically

# By the path of a run, its files' contents by name. A model file is its own one, with no name.
Packed = dict[str, dict[str, bytes]]


class PackedMatch:
    """Plays jobs, when called in a worker."""

    def __init__(self, match: Match) -> None:
        self._match, self._packed = match, pack(*match.agents.values())

    def __call__(self, job: Job) -> Played:
        return self._referee.play(job)

    @functools.cached_property
    def _referee(self) -> Referee:
        self._folder = tempfile.TemporaryDirectory(prefix="icegames-")  # lives as long as we do
        copies = unpack(self._packed, Path(self._folder.name))
        agents = {name: moved(spec, copies) for name, spec in self._match.agents.items()}
        return Referee(replace(self._match, agents=agents))


def pack(*specs: AgentSpec) -> Packed:
    """What the agents' runs and model files hold."""
    packed: Packed = {}
    for spec in specs:
        for run in run_folders(spec):
            files = filter(Path.is_file, (Path(run, WEIGHTS), Path(run, CARD)))
            packed[run] = {file.name: file.read_bytes() for file in files}
        for name in model_files(spec):
            file = Path(name).expanduser()
            # An ONNX model's weights may lie in other files.
            content = read_onnx(file).SerializeToString() if is_onnx(name) else file.read_bytes()
            packed[name] = {"": content}
    return packed


def unpack(packed: Packed, folder: Path) -> dict[str, str]:
    """Write copies in `folder`, and return the place of each for `moved`."""
    for path, files in packed.items():
        for name, content in files.items():
            write_atomically(copy_of(path, folder) / name, content)
    return {path: str(copy_of(path, folder)) for path in packed}


def copy_of(path: str, folder: Path) -> Path:
    """Where `unpack` puts a run or a model file."""
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    return folder / (name + ONNX_SUFFIX * is_onnx(path))


def fingerprint(spec: str | os.PathLike[str]) -> str:
    """The agent's name, with what each of its runs and files holds in place of where that lies."""
    digests = {
        path: hashlib.sha256(content).hexdigest()[:16]
        for path, files in pack(spec).items()
        for name, content in files.items()
        if name != CARD
    }
    return str(moved(spec, digests))


def paths_in(spec: str) -> list[str]:
    """All that may be the path of a run or a file in an agent's name, whether it exists or not."""
    name, settings = split_settings(spec)
    texts = (value for value in settings.values() if isinstance(value, str))
    return [name.removeprefix(SB3_PREFIX), *(path for text in texts for path in paths_in(text))]


def moved(spec: AgentSpec, places: Mapping[str, str]) -> AgentSpec:
    """The agent, with each run and file that it names replaced by its entry in `places`."""
    if not isinstance(spec, str | os.PathLike):
        return spec
    text = os.fspath(spec)
    if (path := text.removeprefix(SB3_PREFIX)) in places:
        return text.removesuffix(path) + places[path]
    name, settings = split_settings(text)
    if not settings or places.keys().isdisjoint(paths_in(text)):
        return spec
    written = [
        f"{key}={json.dumps(moved(value, places) if isinstance(value, str) else value)}"
        for key, value in settings.items()
    ]
    return f"{moved(name, places)}:{','.join(written)}"
