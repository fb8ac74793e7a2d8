"""The tasks of every version of the suite, as `configs/tasks` defines them."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from icegames.envs import Setup, make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.files import read_toml, shipped_path
from icegames.envs.common.validation import Checked, one_of, require, validated

FIRST_SUITE = "v1"
# Each version of the suite, and the version of `expert` that takes its luck out.
JUDGES = {FIRST_SUITE: 1, "v2": 2}
# v1.toml is frozen, and does not say which boards are for training.
_ADDED_TO_V1 = {"unseen_boards": {"training": {"board_seeds": "train"}}}

# Each kind of task has a scale of its own. All of v1's are scored by reward.
Kind = Literal["reward", "solved", "match"]


class Definition(Checked):
    name: str  # as users type it: "sprint" or "v2/sprint"
    suite: str
    kind: Kind = "reward"
    game: str
    options: dict[str, Any]
    training: dict[str, Any] = {}  # noqa: RUF012  the options that differ in training
    opponents: list[str] = []  # noqa: RUF012  the last fills any seats that are left
    games: int
    seed: int
    random: float = 0.0  # the mean reward, or in a solved task the gap, that scores 0
    reference: float = 1.0  # the mean reward that scores 1

    @property
    def short_name(self) -> str:
        return self.name.rpartition("/")[2]

    @functools.cached_property
    def setup(self) -> Setup:
        """What the standard score is measured on."""
        return self._setup_with(self.options)

    @functools.cached_property
    def training_setup(self) -> Setup:
        return self._setup_with(self.options | self.training) if self.training else self.setup

    def _setup_with(self, options: dict[str, Any]) -> Setup:
        # A user's file takes the place of a newer shipped board of the same name.
        names = [options.get(key) for key in ("board", "boards") if self.suite != FIRST_SUITE]
        for name in (name for name in names if isinstance(name, str)):
            require(
                not Path(name).is_file(),
                f"The file {name!r} in the current folder hides the shipped board of that name, "
                f"which {self.name} needs. Rename it, or work in another folder.",
            )
        return make_setup(self.game, **options)


@functools.cache
def all_tasks() -> dict[str, Definition]:
    tasks = {}
    for suite in JUDGES:
        for short, keys in read_toml(shipped_path("tasks", suite), "suite").items():
            name = short if suite == FIRST_SUITE else f"{suite}/{short}"
            keys |= {"name": name, "suite": suite} | _ADDED_TO_V1.get(name, {})
            tasks[name] = validated(Definition, keys, "key")
    return tasks


def task_named(name: object) -> Definition:
    """A bare name is v1's, and so is one that starts with `v1/`."""
    name = name.removeprefix(f"{FIRST_SUITE}/") if isinstance(name, str) else name
    require(
        not (isinstance(name, str) and name in JUDGES),
        f"{brief(name)} is a whole suite. Name one of its tasks, such as '{name}/sprint'.",
    )
    return all_tasks()[one_of("task", name, tuple(all_tasks()))]


def tasks_named(names: Sequence[str]) -> list[Definition]:
    """Each task once. The name of a suite stands for all its tasks."""
    require(
        isinstance(names, list | tuple) and names,
        f"Give a list of tasks or suites, such as ['v2/sprint'] or ['v2']; got {brief(names)}.",
    )
    found: list[Definition] = []
    for name in names:
        whole = [task for task in all_tasks().values() if task.suite == name]
        found += whole or [task_named(name)]
    return list({task.name: task for task in found}.values())
