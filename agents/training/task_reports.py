"""The `task.json` of a run of one of our own learners."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from icegames.agents.registry import AgentSpec
from icegames.agents.tasks.definitions import Definition
from icegames.agents.tasks.scores import Playing, standard_score
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.agents.training.groups import deciding_settings
from icegames.agents.training.leakage import met_test_boards
from icegames.agents.training.run_folder import library_versions
from icegames.agents.training.task_runs import Final, TaskRun, read_task_run
from icegames.envs import IceGamesError


def task_run_of(config: Config, task: Definition, rows: Sequence[Row]) -> TaskRun:
    """Reports without a score, from a run that named no task, are left out."""
    is_ppo, learning = config.algorithm == "ppo", config.learning
    settings = {
        name: value
        for name, value in deciding_settings(config, by_time=False).items()
        if name.partition(".")[0] not in ("game", "task", "options", "algorithm")
    }
    return TaskRun(
        task=task.name,
        algorithm=config.algorithm,
        track="aided",
        seed=config.seed,
        view=config.network.view if is_ppo else None,
        shaping=learning.shaping if is_ppo else 0.0,
        gamma=learning.gamma if is_ppo else config.td.gamma,
        settings=settings,
        versions=library_versions(),
        reports=[dict(row) for row in rows if "score" in row],
    )


def with_final(
    run: TaskRun, task: Definition, folder: Path, agent: AgentSpec, last: Row
) -> TaskRun:
    """With the standard score of `agent`: that of the run in `folder`, at its `last` report."""
    result = standard_score(agent, task, Playing())
    result = replace(result, trained_on_test_boards=met_test_boards(folder.resolve(), task))
    return run.model_copy(update={"final": Final.of(result, last["steps"], last["seconds"])})


def has_final(folder: Path, steps: float) -> bool:
    """Whether the run has its standard score, for the agent after these steps."""
    with contextlib.suppress(IceGamesError):  # a missing or damaged file is written again
        return (final := read_task_run(folder).final) is not None and final.steps == steps
    return False
