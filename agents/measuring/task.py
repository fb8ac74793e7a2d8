"""A task of the suite, as any algorithm trains on it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from icegames.agents.measuring.task_log import TaskLog
from icegames.agents.tasks.definitions import task_named
from icegames.agents.tasks.training_task import TrainingTask
from icegames.agents.training.run_folder import library_versions
from icegames.agents.training.task_runs import TaskRun, Track
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import one_of, require, validated

RAW_VIEWS = ("plain", "planes")


def make_task(
    name: str, *, view: str = "plain", shaping: float = 0.0, gamma: float = 0.99
) -> "Task":
    """A task to train on. It has only the training boards.

    Args:
        name: Such as "v2/sprint". A bare name is a task of suite v1.
        view: "plain", "compact", "planes" or "moves".
        shaping: The weight of a potential for nearing the goal.
        gamma: The learner's discount, which shaping needs.
    """
    task = task_named(name)
    return Task(task, task.training_setup.with_options(view=view, shaping=shaping, gamma=gamma))


class Task(TrainingTask):
    """What `make_task` gives."""

    def log(
        self,
        folder: StrPath,
        *,
        algorithm: str,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        track: Track = "aided",
    ) -> TaskLog:
        """Open a run folder that `icegames compare` reads, or go on with the run that is in it.

        Args:
            folder: A new or empty folder, or that of a run with the same arguments.
            algorithm: Its name in tables.
            seed: That of the run. It also picks the dice of its reports.
            settings: Whatever tells this run from others of the algorithm, as JSON can hold it.
            track: "raw" declares that the agent sees `plain` or `planes` with no shaping, plays
                without search or afterstates, and learned nothing from the solver or our networks.
        """
        is_raw = one_of("track", track, ("raw", "aided")) == "raw"
        require(
            not is_raw or (self.setup.view in RAW_VIEWS and not self.setup.shaping),
            f"The raw track needs the plain or planes view and no shaping, and this task has "
            f"view={self.setup.view!r} and shaping={self.setup.shaping:g}. Use track='aided'.",
        )
        given = {"algorithm": algorithm, "track": track, "seed": seed}
        given |= {"settings": {} if settings is None else settings, "versions": library_versions()}
        run = validated(TaskRun, {"task": self.name, **self.setup.aids, **given}, "argument")
        return TaskLog(Path(folder), run, self.setup, RAW_VIEWS if is_raw else None)
