"""`task.json`: what any algorithm's run on a task reported and scored, as `compare` reads it."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.tasks.definitions import task_named
from icegames.agents.tasks.scores import TaskResult
from icegames.envs import IceGamesError
from icegames.envs.common.files import check_format, read_json, write_atomically
from icegames.envs.common.validation import Checked, require, validated

TASK_RUN = "task.json"
_FORMAT, _VERSION = "icegames-task-run", 1
_MOST_BYTES = 2**28  # like a run's config, its settings may hold many boards

Track = Literal["raw", "aided"]


class Final(Checked):
    """A finished run's standard score. The other keys are those of `TaskResult`."""

    model_config = ConfigDict(extra="allow")

    steps: int = Field(ge=0)
    seconds: float = Field(ge=0)
    score: dict[Literal["mean", "low", "high"], float] = Field(min_length=3)
    trained_on_test_boards: bool = False

    @staticmethod
    def of(result: TaskResult, steps: float, seconds: float) -> "Final":
        require(result.score, f"The agent gets no score on {result.name}. {result.problem}")
        found = {k: v for k, v in result.to_dict().items() if k not in ("name", "problem")}
        return validated(Final, found | {"steps": int(steps), "seconds": seconds}, "key")

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.score["mean"], self.score["low"], self.score["high"])


class TaskRun(Checked):
    task: str
    algorithm: str = Field(min_length=1, max_length=200)
    track: Track
    seed: int = Field(ge=0, lt=2**64)
    view: str | None  # None for td, which reads the game itself
    shaping: float
    gamma: float
    settings: dict[str, Any]
    versions: dict[str, str]
    # In the order of their steps. A figure that was not finite is None.
    reports: list[dict[str, float | None]] = []  # noqa: RUF012
    final: Final | None = None

    def rows(self) -> list[dict[str, float]]:
        return [{k: v for k, v in report.items() if v is not None} for report in self.reports]

    def stored(self) -> dict[str, Any]:
        return {"format": _FORMAT, "version": _VERSION, **self.model_dump()}


def write_task_run(folder: Path, run: TaskRun) -> None:
    write_atomically(folder / TASK_RUN, json.dumps(run.stored(), indent=1) + "\n")


def read_task_run(folder: Path) -> TaskRun:
    return parse_task_run(read_json(folder / TASK_RUN, "run", _MOST_BYTES), folder / TASK_RUN)


def parse_task_run(data: Any, source: Path) -> TaskRun:
    check_format(data, _FORMAT, _VERSION, source)
    try:
        run = validated(TaskRun, {k: data[k] for k in data.keys() - {"format", "version"}}, "key")
        task_named(run.task)
        whole = all(row.keys() >= {"steps", "seconds", "score"} for row in run.rows())
        require(whole, "A report lacks its steps, seconds or score.")
    except IceGamesError as error:
        raise IceGamesError(f"{source}: {error}") from None
    return run
