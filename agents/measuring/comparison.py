"""Runs of any algorithms on the suites' tasks, taken together over seeds and over tasks."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.tasks.definitions import Definition, all_tasks, task_named, tasks_named
from icegames.agents.training.curves import Row, read_rows
from icegames.agents.training.groups import short_value
from icegames.agents.training.run_folder import stored_config
from icegames.agents.training.task_reports import task_run_of, with_final
from icegames.agents.training.task_runs import TASK_RUN, TaskRun, parse_task_run, read_task_run
from icegames.envs import IceGamesError
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import unknown
from icegames.envs.common.files import read_json, shipped_path
from icegames.envs.common.validation import require

SCORE = "score"
REFERENCE_SUITE = "v2"


class Found(NamedTuple):
    folder: Path | None  # None for a reference run
    run: TaskRun

    @property
    def settings(self) -> dict[str, Any]:
        return self.run.model_dump(include={"view", "shaping", "gamma"}) | self.run.settings

    def last(self, measure: str) -> float:
        """The standard score, or any other figure of the last report."""
        assert self.run.final
        if measure == SCORE:
            return self.run.final.estimate.mean
        last = [{}, *self.run.rows()][-1]
        if measure not in last:
            raise unknown(f"measure of {self.folder or 'the reference'}:", measure, [SCORE, *last])
        return last[measure]


@dataclass(frozen=True)
class Entry:
    """A row of the table: one algorithm with one choice of settings, on one track."""

    name: str
    track: str
    settings: dict[str, Any]  # those that tell it from other entries of its algorithm
    runs: dict[str, list[Found]]  # by task; all are finished

    def scores(self, tasks: Sequence[str], measure: str) -> list[Array]:
        return [np.array([found.last(measure) for found in self.runs[task]]) for task in tasks]

    def curves(self, task: str) -> list[list[Row]]:
        return [rows for found in self.runs[task] if (rows := found.run.rows())]


def task_runs(folders: Sequence[Path], with_reference: bool) -> list[Found]:
    """Each folder's run. One of ours that named no task is scored now, on the task that it fits."""
    logged = {folder: read_task_run(folder) for folder in folders if (folder / TASK_RUN).is_file()}
    named = [run.task for run in logged.values()] + [REFERENCE_SUITE] * with_reference
    found = [Found(f, logged.get(f) or _scored_now(f, tasks_named(named))) for f in folders]
    if not with_reference:
        return found
    tasks, file = {each.run.task for each in found}, shipped_path("benchmarks", "reference")
    shipped = [parse_task_run(run, file) for run in read_json(file, "reference")]
    reference = [Found(None, run) for run in shipped if run.task in tasks]
    require(reference, f"There are reference runs only for the tasks of {REFERENCE_SUITE}.")
    return found + reference


def _scored_now(folder: Path, tasks: list[Definition]) -> TaskRun:
    config, rows = stored_config(folder), read_rows(folder)
    setup = config.setup()
    for task in [task_named(config.task)] if config.task else tasks:
        if not all(map(setup.differences, (task.training_setup, task.setup))):
            run, agent = task_run_of(config, task, rows), folder.resolve()
            return with_final(run, task, folder, agent, rows[-1]) if config.is_spent(rows) else run
    raise IceGamesError(
        f"{folder} trained on {setup.in_words()}, which is none of the tasks compared here. "
        "Leave it out, or train with --task."
    )


def entries_of(found: Sequence[Found]) -> list[Entry]:
    """The raw track's come first.

    An algorithm may have other settings on each task. Only those that differ between its runs on
    one task split it into several entries.
    """
    by_algorithm: dict[tuple[bool, bool, str], list[Found]] = defaultdict(list)
    for each in (each for each in found if each.run.final):
        by_algorithm[each.run.track != "raw", each.folder is None, each.run.algorithm].append(each)
    entries = [entry for key in sorted(by_algorithm) for entry in _split(by_algorithm[key])]
    require(entries, "No run is finished, so none has a standard score. Call log.finish(agent).")
    return entries


def _split(runs: list[Found]) -> Iterator[Entry]:
    firsts = {each.run.task: each.settings for each in runs}
    differing = sorted(
        {
            name
            for each in runs
            for own, other in [(each.settings, firsts[each.run.task])]
            for name in own | other
            if own.get(name) != other.get(name)
        }
    )
    entries: dict[str, Entry] = {}
    for each in runs:
        settings = {name: each.settings.get(name) for name in differing}
        words = [each.run.algorithm, *(f"{k}={short_value(v)}" for k, v in settings.items())]
        name = ("" if each.folder else "reference ") + ", ".join(words)
        entry = Entry(name, each.run.track, settings, defaultdict(list))
        entries.setdefault(json.dumps(settings), entry).runs[each.run.task].append(each)
    return (Entry(e.name, e.track, e.settings, dict(e.runs)) for e in entries.values())


def tasks_by_kind(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """The tasks that any entry has, in the suites' order."""
    kinds = defaultdict(list)
    for task in all_tasks().values():
        if any(task.name in entry.runs for entry in entries):
            kinds[task.kind].append(task.name)
    return {str(kind): tasks for kind, tasks in kinds.items()}


def complete(entries: Sequence[Entry], tasks: Sequence[str]) -> list[Entry]:
    """Those that have all these tasks. Aggregates over different tasks would not compare."""
    return [entry for entry in entries if entry.runs.keys() >= {*tasks}]
