"""Who plays, under which names, and with which options."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.players.protocol import OneAtATime
from icegames.agents.registry import AgentSpec, is_run, split_settings
from icegames.envs import Setup, make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

# Agents in order, or under names of the caller's choice.
Agents = Sequence[AgentSpec] | Mapping[str, AgentSpec]


def setup_for(game: str, options: Mapping[str, Any], agent_specs: Iterable[AgentSpec]) -> Setup:
    """The set-up that `options` ask for. Those not given come from the runs among the agents."""
    runs = [folder for spec in agent_specs for folder in run_folders(spec)]
    if not runs:
        return make_setup(game, **options)
    remembered = [run_setup(Path(folder)) for folder in runs]
    asked, first = make_setup(game), remembered[0]
    for folder, own in zip(runs, remembered, strict=True):
        require(own.id == asked.id, f"The run {folder!r} plays {own.id}, not {asked.id}.")
        differences = own.differences(first)
        require(
            not differences,
            f"The runs {folder!r} and {runs[0]!r} cannot meet: the first has {differences}.",
        )
    setup = first.with_options(**options)
    differences = first.differences(setup)
    require(
        not differences,
        f"The run {runs[0]!r} was trained with {differences}. Leave that option out.",
    )
    return setup


def run_folders(spec: AgentSpec) -> list[str]:
    """The runs that an agent needs: itself, or a setting such as `search:guide=runs/a`."""
    if not isinstance(spec, str | os.PathLike):
        return []
    name, settings = split_settings(os.fspath(spec))
    guides = [
        value
        for value in settings.values()
        if isinstance(value, str) and is_run(value) and Path(value, CARD).is_file()
    ]
    return [name, *guides] if is_run(name) else guides


def modules_of(specs: Iterable[AgentSpec]) -> Iterator[str]:
    """The names of the modules that define the agents."""
    for spec in specs:
        if not isinstance(spec, str | os.PathLike):
            yield type(spec.agent if isinstance(spec, OneAtATime) else spec).__module__
        elif ":" in (name := split_settings(os.fspath(spec))[0]):
            yield name.partition(":")[0]


def named(agents: Agents) -> dict[str, AgentSpec]:
    """The agents under distinct names: a second `walker` is `walker #2`."""
    require(
        isinstance(agents, Sequence | Mapping) and not isinstance(agents, str) and len(agents),
        f"Give a list of agents, or a dict of names and agents; got {brief(agents)}.",
    )
    pairs = agents.items() if isinstance(agents, Mapping) else [(_name(a), a) for a in agents]
    entries: dict[str, AgentSpec] = {}
    for given, spec in pairs:
        name = plain = str(given).encode(errors="replace").decode()
        count = 1
        while name in entries:
            count += 1
            name = f"{plain} #{count}"
        entries[name] = spec
    return entries


def _name(spec: AgentSpec) -> str:
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    agent = spec.agent if isinstance(spec, OneAtATime) else spec
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__
