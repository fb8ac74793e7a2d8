"""A match packed with the runs that its agents need, for workers that share no disk with us."""

import functools
import hashlib
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from icegames.agents.evaluation.jobs import Job, Match, Played, Referee
from icegames.agents.evaluation.lineup import run_folders
from icegames.agents.networks.stored import CARD, WEIGHTS
from icegames.agents.registry import AgentSpec, split_settings


class PackedMatch:
    """Plays jobs, when called in a worker."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self._runs = {
            folder: {name: Path(folder, name).read_bytes() for name in (CARD, WEIGHTS)}
            for spec in match.agents.values()
            for folder in run_folders(spec)
        }

    def __call__(self, job: Job) -> Played:
        return self._referee.play(job)

    @functools.cached_property
    def _referee(self) -> Referee:
        self._folder = tempfile.TemporaryDirectory(prefix="icegames-")  # lives as long as we do
        copies = {run: tempfile.mkdtemp(dir=self._folder.name) for run in self._runs}
        for run, files in self._runs.items():
            for name, content in files.items():
                Path(copies[run], name).write_bytes(content)
        agents = {name: moved(spec, copies) for name, spec in self._match.agents.items()}
        return Referee(replace(self._match, agents=agents))


def fingerprint(spec: str | os.PathLike[str]) -> str:
    """The agent's name, with what each of its runs holds in place of where that lies."""
    digests = {
        run: hashlib.sha256(Path(run, WEIGHTS).read_bytes()).hexdigest()[:16]
        for run in run_folders(spec)
        if Path(run, WEIGHTS).is_file()
    }
    return str(moved(spec, digests))


def moved(spec: AgentSpec, folders: dict[str, str]) -> AgentSpec:
    """The agent, with each run that it names replaced by the copy in `folders`."""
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
