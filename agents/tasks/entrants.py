"""Which of a user's agents plays a task."""

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.players.spec import Kind
from icegames.agents.registry import AgentSpec, parse
from icegames.agents.tasks.definitions import Definition, all_tasks
from icegames.envs.common.validation import one_of, require
from icegames.envs.core.registry import game_names

# One agent, a folder of runs, a name with {task} or {game} in it, or agents by task or game.
Entrant = AgentSpec | Mapping[str, AgentSpec]


def check_keys(entrant: Entrant) -> None:
    for key, agent in entrant.items() if isinstance(entrant, Mapping) else ():
        require(
            not isinstance(agent, numbers.Real),
            "Here a dict holds an agent for each task or game. Put a mixture inside one, as in "
            '{"ice_dice": {"walker": 0.5, "greedy": 0.5}}.',
        )
        one_of("task or game", key, (*all_tasks(), *sorted(game_names())))


def agent_for(entrant: Entrant, task: Definition) -> AgentSpec:
    """Raises if the entrant has none for this task."""
    agent: Any = entrant
    game = task.setup.name
    if isinstance(entrant, Mapping):
        key = task.name if task.name in entrant else game
        require(key in entrant, "No agent was given for this task or its game.")
        agent = entrant[key]
    if not isinstance(agent, str | os.PathLike):
        return cast(AgentSpec, agent)
    spec = parse(os.fspath(agent).replace("{task}", task.name).replace("{game}", game))
    if spec.kind is not Kind.RUN or spec.has_card:
        return str(spec)
    name = spec.name
    cards = [*Path(name).glob(f"{task.suite}/*/{CARD}"), *sorted(Path(name).glob(f"*/{CARD}"))]
    if not cards:
        return str(spec)
    runs, setups = [card.parent for card in cards], (task.training_setup, task.setup)
    fitting = [run for run in runs if run.name == task.short_name][:1]
    fitting = fitting or [run for run in runs if not all(map(run_setup(run).differences, setups))]
    require(fitting, f"No run in {name} was trained on {task.training_setup.in_words()}.")
    require(
        len(fitting) == 1,
        f"{len(fitting)} runs in {name} fit. Name the one that is to play {task.name!r}.",
    )
    return spec.with_name(fitting[0])
