"""The suite's tasks, and which of a user's agents plays each."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.players.spec import Kind
from icegames.agents.registry import AgentSpec, parse
from icegames.envs import Setup, make_setup
from icegames.envs.common.files import read_toml, shipped_path
from icegames.envs.common.validation import Checked, one_of, require, validated

VERSION = "v1"
JUDGE_VERSION = 1  # of the `expert` that takes this suite's luck out

# One agent, a folder of runs, a name with {task} or {game} in it, or agents by task or game.
Entrant = AgentSpec | Mapping[str, AgentSpec]


class Task(Checked):
    name: str
    game: str
    options: dict[str, Any]
    opponents: list[str]  # the last fills any seats that are left
    games: int
    seed: int
    random: float  # the mean reward that scores 0
    reference: float  # and the one that scores 1

    @functools.cached_property
    def setup(self) -> Setup:
        return make_setup(self.game, **self.options)


@functools.cache
def all_tasks() -> dict[str, Task]:
    written = read_toml(shipped_path("tasks", VERSION), "suite")
    return {name: validated(Task, keys | {"name": name}, "key") for name, keys in written.items()}


def check_keys(entrant: Entrant) -> None:
    games = sorted({task.setup.name for task in all_tasks().values()})
    for key in entrant if isinstance(entrant, Mapping) else ():
        one_of("task or game", key, (*all_tasks(), *games))


def agent_for(entrant: Entrant, task: Task) -> AgentSpec:
    """Raises if the entrant has none for this task."""
    if isinstance(entrant, Mapping):
        key = task.name if task.name in entrant else task.setup.name
        require(key in entrant, "No agent was given for this task or its game.")
        entrant = entrant[key]
    if not isinstance(entrant, str | os.PathLike):
        return entrant
    spec = parse(os.fspath(entrant).replace("{task}", task.name).replace("{game}", task.setup.name))
    if spec.kind is not Kind.RUN or spec.has_card:
        return str(spec)
    name = spec.name
    runs = sorted(card.parent for card in Path(name).glob(f"*/{CARD}"))
    if not runs:
        return str(spec)
    fitting = [run for run in runs if run.name == task.name]
    fitting = fitting or [run for run in runs if not run_setup(run).differences(task.setup)]
    require(fitting, f"No run in {name} was trained on {task.setup.in_words()}.")
    require(
        len(fitting) == 1,
        f"{len(fitting)} runs in {name} fit. Name the one that is to play {task.name!r}.",
    )
    return spec.with_name(fitting[0])
