"""Who plays, under which names, and with which options."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.players.protocol import OneAtATime
from icegames.agents.registry import AgentSpec, is_run, split_settings
from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

# Agents in order, or under names of the caller's choice.
Agents = Sequence[AgentSpec] | Mapping[str, AgentSpec]


def setup_for(game: str, options: Mapping[str, Any], agent_specs: Iterable[AgentSpec]) -> Setup:
    """The set-up that `options` ask for. Those not given come from the runs among the agents.

    A run with `transfer=true` gives way to the options and to the other runs.
    """
    runs = [(run, _transfers(spec, run)) for spec in agent_specs for run in run_folders(spec)]
    if not runs:
        return make_setup(game, **options)
    remembered, asked = {run: run_setup(run) for run, _ in runs}, make_setup(game)
    for run, own in remembered.items():
        require(own.id == asked.id, f"The run {run!r} plays {own.id}, not {asked.id}.")
    bound = [run for run, transfers in runs if not transfers]
    first = remembered[bound[0] if bound else runs[0][0]]
    for run in bound:
        differences = remembered[run].differences(first)
        require(
            not differences,
            f"The runs {run!r} and {bound[0]!r} cannot meet: the first has {differences}. "
            "Add :transfer=true to the one that is to play the other's options.",
        )
    setup = first.with_options(**options)
    if bound and (differences := first.differences(setup)):
        raise IceGamesError(
            f"The run {bound[0]!r} was trained with {differences}. Leave that option out, "
            f"or play {bound[0]}:transfer=true."
        )
    return setup


def _transfers(spec: Any, run: str) -> bool:
    name, settings = split_settings(os.fspath(spec))
    return name == run and "transfer" in settings and settings["transfer"] is not False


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
            continue
        name, settings = split_settings(os.fspath(spec))
        if ":" in (name := str(settings.get("policy", "")) if is_run(name) else name):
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
