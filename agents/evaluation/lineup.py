"""Who plays, under which names, and with which options."""

import types
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from icegames.agents.networks.onnx_files import card_in, read_onnx
from icegames.agents.networks.stored import run_setup
from icegames.agents.players.mixture import are_weights
from icegames.agents.players.protocol import Agent, OneAtATime
from icegames.agents.players.spec import Kind, Spec
from icegames.agents.registry import AgentSpec, make_agent, parse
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
    found = [(spec, trained_for(spec)) for spec in map(parse, agent_specs)]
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


def trained_for(agent: AgentSpec) -> dict[str, Setup]:
    """The set-up of each run, and each exported file, that an agent needs."""
    spec = parse(agent)
    setups = {run: run_setup(run) for run in spec.runs()}
    for model in spec.files():
        if model.kind is Kind.ONNX and (card := card_in(read_onnx(model.file), model.file)):
            setups[model.path] = card[0]
    return setups


def _transfers(spec: Spec, run: str) -> bool:
    """Whether the agent lets `run` play other options than it was trained with."""
    return any(
        (part.name == run and part.settings.get("transfer", False) is not False)
        or (part.name == "expert" and part.settings.get("network") == run)
        for part in spec.parts()
    )


def portable(spec: Spec, setup: Setup) -> Spec:
    """The agent in a form for other processes: a model goes without its env."""
    if spec.kind is Kind.MIXTURE:
        return replace(spec, inner={key: portable(s, setup) for key, s in spec.inner.items()})
    is_model = spec.kind is Kind.OBJECT and not isinstance(spec.given, Agent)
    return parse(make_agent(spec, setup)) if is_model else spec


def named(agents: Agents) -> dict[str, Spec]:
    """The agents under distinct names: a second `walker` is `walker #2`."""
    require(
        isinstance(agents, Sequence | Mapping) and not isinstance(agents, str) and len(agents),
        f"Give a list of agents, or a dict of names and agents; got {brief(agents)}.",
    )
    if isinstance(agents, Mapping):
        require(
            not are_weights(list(agents.values())),
            "Here a dict holds agents by name. Put a mixture in a list, or under a name.",
        )
        pairs = [(name, parse(agent)) for name, agent in agents.items()]
    else:
        pairs = [(_name(spec), spec) for spec in map(parse, agents)]
    entries: dict[str, Spec] = {}
    for given, spec in pairs:
        name = plain = str(given).encode(errors="replace").decode()
        count = 1
        while name in entries:
            count += 1
            name = f"{plain} #{count}"
        entries[name] = spec
    return entries


def _name(spec: Spec) -> str:
    if spec.kind is Kind.MIXTURE:
        return spec.as_sum(_name)
    if spec.kind is not Kind.OBJECT:
        return spec.label
    agent = spec.given.agent if isinstance(spec.given, OneAtATime) else spec.given
    name = agent.__name__ if isinstance(agent, types.FunctionType) else getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__
