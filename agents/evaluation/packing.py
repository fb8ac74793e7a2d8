"""The runs and model files that agents need, for workers that share no disk with us."""

import functools
import hashlib
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from icegames.agents.evaluation.jobs import Job, Match, Played, Referee
from icegames.agents.networks.onnx_files import read_onnx
from icegames.agents.networks.stored import CARD, WEIGHTS
from icegames.agents.players.spec import ONNX_SUFFIX, Kind, is_onnx
from icegames.agents.registry import AgentSpec, parse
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
        agents = {name: spec.moved(copies) for name, spec in self._match.agents.items()}
        return Referee(replace(self._match, agents=agents))


def pack(*agents: AgentSpec) -> Packed:
    """What the agents' runs and model files hold."""
    packed: Packed = {}
    for spec in map(parse, agents):
        for run in spec.runs():
            files = filter(Path.is_file, (Path(run, WEIGHTS), Path(run, CARD)))
            packed[run] = {file.name: file.read_bytes() for file in files}
        for part in spec.files():
            if part.kind is Kind.ONNX:  # its weights may lie in other files
                packed[part.path] = {"": read_onnx(part.file).SerializeToString()}
            else:
                packed[part.path] = {"": part.file.read_bytes()}
    return packed


def unpack(packed: Packed, folder: Path) -> dict[str, str]:
    """Write copies in `folder`, and return the place of each for `Spec.moved`."""
    for path, files in packed.items():
        for name, content in files.items():
            write_atomically(copy_of(path, folder) / name, content)
    return {path: str(copy_of(path, folder)) for path in packed}


def copy_of(path: str, folder: Path) -> Path:
    """Where `unpack` puts a run or a model file."""
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    return folder / (name + ONNX_SUFFIX * is_onnx(path))


def fingerprint(agent: AgentSpec) -> str:
    """The agent's name, with what each of its runs and files holds in place of where that lies."""
    spec = parse(agent)
    digests = {
        path: hashlib.sha256(content).hexdigest()[:16]
        for path, files in pack(spec).items()
        for name, content in files.items()
        if name != CARD
    }
    return spec.moved(digests).label
