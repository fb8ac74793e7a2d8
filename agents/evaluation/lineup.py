"""Who plays, under which names, and with which options."""

import contextlib
import io
import os
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from icegames.agents.networks.onnx_files import card_in, read_onnx
from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.players.models.kinds import SB3_PREFIX, is_onnx, model_file
from icegames.agents.players.protocol import Agent, OneAtATime
from icegames.agents.registry import BUILT_IN, AgentSpec, is_run, make_agent, split_settings
from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

# Agents in order, or under names of the caller's choice.
Agents = Sequence[AgentSpec] | Mapping[str, AgentSpec]


def setup_for(game: str, options: Mapping[str, Any], agent_specs: Iterable[AgentSpec]) -> Setup:
    """The set-up that `options` ask for. Those not given come from the runs among the agents.

    A run with `transfer=true` gives way to the options and to the other runs, and so does
    `expert`'s network. A file that was exported from a run counts as that run.
    """
    found = [(spec, trained_for(spec)) for spec in agent_specs]
    runs = [(run, _transfers(spec, run)) for spec, setups in found for run in setups]
    if not runs:
        return make_setup(game, **options)
    remembered = {run: own for _, setups in found for run, own in setups.items()}
    asked = make_setup(game)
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


def trained_for(spec: AgentSpec) -> dict[str, Setup]:
    """The set-up of each run, and each exported file, that an agent needs."""
    setups = {run: run_setup(run) for run in run_folders(spec)}
    for name in model_files(spec):
        if is_onnx(name) and (card := card_in(read_onnx(file := Path(name).expanduser()), file)):
            setups[name] = card[0]
    return setups


def _transfers(spec: Any, run: str) -> bool:
    name, settings = split_settings(os.fspath(spec))
    if name == "expert" and settings.get("network") == run:
        return True  # as in `make_agent`, it plays whatever it fits
    if name != run:  # it may be a guide, which has settings of its own
        return any(_transfers(value, run) for value in settings.values() if isinstance(value, str))
    return settings.get("transfer", False) is not False


def run_folders(spec: AgentSpec) -> list[str]:
    """The runs that an agent needs: itself, or a setting such as `search:guide=runs/a`."""
    if not isinstance(spec, str | os.PathLike):
        return []
    name, settings = split_settings(os.fspath(spec))
    texts = (value for value in settings.values() if isinstance(value, str))
    guides = [run for text in texts for run in run_folders(text) if Path(run, CARD).is_file()]
    return [name, *guides] if is_run(name) else guides


def model_files(spec: AgentSpec) -> list[str]:
    """The paths of the models and statistics that an agent needs. A factory opens its own."""
    if not isinstance(spec, str | os.PathLike):
        return []
    name, settings = split_settings(os.fspath(spec))
    if name in BUILT_IN:
        texts = (value for value in settings.values() if isinstance(value, str))
        return [file for text in texts for file in model_files(text)]
    named = (name, f"{SB3_PREFIX}{settings.get('normalize', '')}") if model_file(name) else ()
    return [each.removeprefix(SB3_PREFIX) for each in named if model_file(each)]


def portable(spec: AgentSpec, setup: Setup) -> AgentSpec:
    """The agent in a form for other processes: a model goes without its env."""
    return spec if isinstance(spec, str | os.PathLike | Agent) else make_agent(spec, setup)


def modules_of(specs: Iterable[AgentSpec]) -> Iterator[str]:
    """The names of the modules that define the agents."""
    for spec in specs:
        if not isinstance(spec, str | os.PathLike):
            yield from _modules_in(spec)
            continue
        name, settings = split_settings(os.fspath(spec))
        if name.startswith(SB3_PREFIX) and (file := model_file(name)):
            from icegames.agents.players.models.sb3 import load_model  # this imports torch

            with contextlib.suppress(IceGamesError):  # making the agent will say what is wrong
                yield from _modules_in(load_model(file).policy)
        elif name == "search":
            yield from modules_of([str(settings.get("guide", ""))])
        elif ":" in (name := str(settings.get("policy", "")) if is_run(name) else name):
            yield name.partition(":")[0]


def _modules_in(agent: object) -> list[str]:
    """Those of all the classes and functions in an object, such as a model's own layers."""
    names = {type(agent).__module__}

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> None:
            if isinstance(part, type | types.FunctionType) and part.__module__:
                names.add(part.__module__)

    with contextlib.suppress(Exception):  # sending it will say what is wrong
        Finder(io.BytesIO()).dump(agent)
    return sorted(names)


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
    name = agent.__name__ if isinstance(agent, types.FunctionType) else getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__
