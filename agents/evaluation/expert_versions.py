"""Which version of `expert` plays in a match, and which judges its luck."""

import re
from pathlib import Path

from icegames.agents.players.epsilon import EpsilonAgent
from icegames.agents.players.search.agent import SearchAgent
from icegames.agents.players.spec import Kind, Spec
from icegames.agents.players.value.expert import ExpertAgent
from icegames.agents.players.value.shipped import FIRST_VERSION, expert_folder
from icegames.agents.registry import can_solve, modules_of
from icegames.envs import Setup

_NOTE = "expert is version {}."
_NOTE_IN_FILE = re.compile(rb'"note": ?"expert is version (\d{1,9})\."')
_BYTES_SEARCHED = 2**20  # a forfeit has a note of its own, so one record is too few


def version_of_object(thing: object) -> int | None:
    """For an agent that is `expert` or is guided by it, and for a method of such an agent."""
    agent = getattr(thing, "__self__", thing)
    if isinstance(agent, EpsilonAgent):
        return version_of_object(agent.agent)
    if isinstance(agent, SearchAgent):
        return version_of_object(agent.guide)
    return agent.version if isinstance(agent, ExpertAgent) else None


def version_of_player(spec: Spec, setup: Setup, default: int) -> int | None:
    """None if the agent uses no shipped network. What a user's factory makes is not known."""
    if spec.kind is Kind.OBJECT:
        return version_of_object(spec.given)
    expert = _expert_in(spec, setup)
    return None if expert is None else int(expert.settings.get("version", default))


def version_of_judge(adjust_luck: object, setup: Setup, default: int) -> int | None:
    """None if the luck stays in, or if the solver or another function judges it."""
    if adjust_luck is True:
        return None if can_solve(setup) else default
    return version_of_object(adjust_luck)


def takes_default(spec: Spec, setup: Setup) -> bool:
    """Whether the agent names `expert` and leaves its version open."""
    expert = _expert_in(spec, setup)
    return expert is not None and "version" not in expert.settings


def note_for(version: int) -> str:
    """For a record whose agents' names do not tell the version. Version 1 had no such note."""
    return "" if version == FIRST_VERSION else _NOTE.format(version)


def version_noted_in(records: Path) -> int | None:
    """The version behind `note_for` in a file of records. None if it has no games."""
    if not records.is_file():
        return None
    with records.open("rb") as file:
        start = file.read(_BYTES_SEARCHED)
    if found := _NOTE_IN_FILE.search(start):
        return int(found[1])
    return FIRST_VERSION if b'"rolls"' in start else None


def _expert_in(spec: Spec, setup: Setup) -> Spec | None:
    """The agent itself or its guide, if that is `expert` with a shipped network."""
    if spec.kind is not Kind.BUILT_IN:
        return None
    if spec.name != "expert":
        return _expert_in(spec.inner["guide"], setup) if "guide" in spec.inner else None
    ships = expert_folder(modules_of(setup).value_inputs, setup) is not None
    return spec if ships and "network" not in spec.settings else None
