"""A run folder for any algorithm."""

import contextlib
import json
import math
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from icegames.agents.players.mixture import members_of
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.scoring import PolicyAgent
from icegames.agents.registry import AgentSpec, make_agent
from icegames.agents.tasks.definitions import task_named
from icegames.agents.tasks.scores import Playing, TaskResult, quick_score, standard_score
from icegames.agents.training.curves import Curves
from icegames.agents.training.leakage import met_test_boards
from icegames.agents.training.run_folder import CONFIG
from icegames.agents.training.task_runs import (
    TASK_RUN,
    Final,
    TaskRun,
    read_task_run,
    write_task_run,
)
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.errors import brief
from icegames.envs.common.files import parse_json
from icegames.envs.common.validation import require, whole_number

_OWN_COLUMNS = ("steps", "seconds", "clock", "score", "score_low", "score_high", "gap")
_MAY_DIFFER = {"versions", "reports", "final"}  # when a run goes on


class TaskLog:
    """What `Task.log` gives. Each call saves before it returns, so there is nothing to close.

    Attributes:
        folder: The run folder.
        steps: Those of the latest report, or 0 if there is none. A job that goes on starts here.
    """

    def __init__(
        self, folder: Path, run: TaskRun, setup: Setup, views: tuple[str, ...] | None
    ) -> None:
        self.folder, self._setup, self._views = folder, setup, views
        self._task = task_named(run.task)
        self._run = run.model_copy(update={"settings": _as_stored(run.settings)})
        if (folder / TASK_RUN).exists() and not (folder / CONFIG).exists():
            self._run = _same_run(read_task_run(folder), self._run, folder)
        else:
            require(
                not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))),
                f"{folder} is not empty, and holds no log to go on with. Choose another folder.",
            )
            write_task_run(folder, self._run)
        rows = self._run.rows()
        self.steps = self._run.final.steps if self._run.final else 0
        self.steps = max([self.steps, *(int(row["steps"]) for row in rows)])
        self._curves: Curves | None = None
        self._seconds: float | None = None  # of training, once this job has reported
        self._resumed_at = time.monotonic()

    @property
    def is_finished(self) -> bool:
        """Whether `finish` has saved the standard score."""
        return self._run.final is not None

    def report(self, agent: AgentSpec, steps: int, **figures: Any) -> dict[str, float]:
        """Score the agent as it is now, quickly and on training boards, and save that.

        Args:
            agent: What `make_agent` takes. It is shown the task's view.
            steps: The moves that it has learned from. A report with the same steps is replaced.
            **figures: Numbers of your own, such as `loss=0.3`.

        Returns:
            The report: "steps", "seconds", "score", in a solved task "gap", and the figures.
        """
        own = {name: _figure(name, value) for name, value in figures.items()}
        with self._measuring(steps) as (steps, seconds):
            scores = quick_score(self._made(agent), self._task, self._run.seed)
            row = {"steps": steps, "seconds": seconds} | scores | own
            stored = {k: v if math.isfinite(v) else None for k, v in row.items()}
            others = [report for report in self._run.reports if report["steps"] != steps]
            reports = [*others, stored | {"clock": time.time()}]
            self._save(reports=sorted(reports, key=lambda report: report["steps"] or 0))
        return row

    def finish(self, agent: AgentSpec, steps: int | None = None) -> TaskResult:
        """Give the agent the task's standard score, save that, and end the run.

        Args:
            agent: As for `report`. It plays the test boards, if the task has any.
            steps: All that it has learned from, if that is more than at the latest report.
        """
        require(
            steps is not None or self._run.reports,
            "Tables show a run's steps, and it has made no report. Call finish(agent, steps).",
        )
        with self._measuring(self.steps if steps is None else steps) as (steps, seconds):
            result = standard_score(self._made(agent), self._task, Playing())
            result = replace(result, trained_on_test_boards=met_test_boards(agent, self._task))
            self._save(final=Final.of(result, steps, seconds))
            if self._curves:
                self._curves.close()
        return result

    @contextlib.contextmanager
    def _measuring(self, given: object) -> Iterator[tuple[int, float]]:
        """Check the steps, and stop the clock while we score. Gives the steps and the seconds."""
        require(
            not self.is_finished,
            f"The run {self.folder} is finished. Check log.is_finished, or choose another folder.",
        )
        steps = whole_number(int(given) if isinstance(given, float) and given % 1 == 0 else given)
        if steps is None or not 0 <= steps < 2**53:
            raise IceGamesError(f"steps is a whole number from 0; got {brief(given)}.")
        require(
            self._seconds is None or steps >= self.steps,
            f"steps counts all of the run, so it cannot fall from {self.steps:,} to {steps:,}.",
        )
        before = self._seconds
        if before is None:  # a job may go on from an earlier checkpoint than its last report
            rows = [row for row in self._run.rows() if row["steps"] < steps + (steps == self.steps)]
            before = rows[-1]["seconds"] if rows else 0.0
        seconds = before + time.monotonic() - self._resumed_at
        yield steps, seconds
        self.steps, self._seconds, self._resumed_at = steps, seconds, time.monotonic()

    def _made(self, agent: AgentSpec) -> BatchAgent:
        made = make_agent(agent, self._setup)
        for member in members_of(made):
            view = member.view if isinstance(member, PolicyAgent) else member.setup.view
            require(
                self._views is None or view in self._views,
                f"This run is on the raw track, and that agent sees the {view} view.",
            )
        return made

    def _save(self, **changes: Any) -> None:
        require(
            read_task_run(self.folder) == self._run,
            f"Another job has written to {self.folder}. Give each job a folder of its own.",
        )
        write_task_run(self.folder, self._run.model_copy(update=changes))
        self._run = run = read_task_run(self.folder)
        if run.reports:
            about = run.model_dump(exclude={"settings", *_MAY_DIFFER})
            title = f"{run.algorithm} on {run.task}"
            self._curves = self._curves or Curves(self.folder, title, run.settings | about)
            self._curves.write(run.rows())


def _as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as they will be read back."""
    try:
        text = json.dumps(settings, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise IceGamesError(
            f"settings holds finite numbers, text, lists and dicts, as JSON does. {error}."
        ) from None
    return dict(parse_json(text, "settings"))


def _same_run(stored: TaskRun, asked: TaskRun, folder: Path) -> TaskRun:
    for name, wanted in asked.model_dump(exclude=_MAY_DIFFER).items():
        require(
            getattr(stored, name) == wanted,
            f"The run {folder} has {name} = {brief(getattr(stored, name), 200)}, not "
            f"{brief(wanted, 200)}. Go on with the same arguments, or choose another folder.",
        )
    return stored


def _figure(name: str, value: Any) -> float:
    require(name not in _OWN_COLUMNS, f"Each report has a {name!r} of its own. Rename that figure.")
    require(  # it heads a column in a spreadsheet, which must not take it for a formula
        re.fullmatch(r"[^\W\d][\w./ -]{0,99}", name),
        f"A figure's name is a word, such as 'loss' or 'train/loss'; got {brief(name)}.",
    )
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        if not isinstance(value, str | bytes):
            return float(value.item() if hasattr(value, "item") else value)
    raise IceGamesError(f"The figure {name!r} must be one number; got {brief(value)}.")
