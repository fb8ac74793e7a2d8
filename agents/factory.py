"""From the name of an agent to the agent."""

import importlib
import inspect
import os
import re
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from icegames.agents.protocol import Agent, BatchAgent, OneAtATime, setup_of
from icegames.envs import GameEnv, Setup
from icegames.envs.core.dice import checked_seed
from icegames.envs.core.errors import IceGamesError, brief, unknown
from icegames.envs.core.validation import require

AgentSpec = str | os.PathLike[str] | Agent
Made = TypeVar("Made")

# Each is called as (setup, seed, **settings). They are imported on demand: some need torch.
BUILT_IN = {
    "random": "icegames.agents.baselines:random_agent",
    "walker": "icegames.agents.baselines:walker",
    "greedy": "icegames.agents.baselines:greedy",
    "search": "icegames.agents.search.agent:SearchAgent",
    "optimal": "icegames.agents.exact.agent:OptimalAgent",
    "pretrained": "icegames.agents.training.stored:pretrained_agent",
}
_RUN = "icegames.agents.training.stored:run_agent"
_FACTORY = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def make_agent(agent: AgentSpec, env: Any, seed: int | None = 0, **settings: Any) -> BatchAgent:
    """An agent for `env`: a built-in name, a run folder, `module:factory`, or your own object.

    Settings may also follow a name or a folder: `"search:simulations=600"`.
    """
    setup, seed = setup_of(env), checked_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        require(not settings, "Settings apply to agents given by name.")
        return _adopt(agent, setup, seed)
    name, written = split_settings(os.fspath(agent))
    settings = written | settings
    if name in BUILT_IN:
        return _call(name, _import(BUILT_IN[name]), setup, seed, **settings)
    if is_run(name):
        return _call(name, _import(_RUN), Path(name), setup, seed, **settings)
    if _FACTORY.fullmatch(name):
        factory = _import_users(name)
        if "seed" in inspect.signature(factory).parameters:
            settings["seed"] = seed
        env = GameEnv(setup)
        env.reset(seed=0)
        return _adopt(_call(name, factory, env, **settings), setup, seed)
    if os.sep in name or "/" in name:
        raise IceGamesError(f"There is no run folder at {brief(name, 200)}.")
    raise IceGamesError(f"{unknown('agent', name, BUILT_IN)} Or give a run or module:factory.")


def is_run(name: str) -> bool:
    return bool(name) and name not in BUILT_IN and os.path.exists(name)  # noqa: PTH110


def split_settings(spec: str) -> tuple[str, dict[str, Any]]:
    """`"search:simulations=600,guide=runs/a"` as its name and its settings."""
    found = re.fullmatch(r"(.+?):(\w+=.*)", spec)
    if not found or is_run(spec):
        return spec, {}
    settings = {}
    for setting in re.split(r",(?=\w+=)", found[2]):
        key, _, text = setting.partition("=")
        try:
            settings[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = text
    return found[1], settings


def _call(name: str, maker: Callable[..., Made], /, *args: Any, **settings: Any) -> Made:
    signature = inspect.signature(maker)
    try:
        signature.bind(*args, **settings)
    except TypeError as error:
        known = list(signature.parameters)[len(args) :]
        if known and (extra := settings.keys() - set(known)):
            raise unknown(f"setting of {brief(name)}:", min(extra), known) from None
        raise IceGamesError(f"Cannot make the agent {brief(name)}: {error}.") from None
    return maker(*args, **settings)


def _adopt(agent: object, setup: Setup, seed: int | None) -> BatchAgent:
    if isinstance(agent, BatchAgent):
        differences = agent.setup.differences(setup)
        require(not differences, f"That agent was made for {differences}.")
    elif isinstance(agent, Agent) and not isinstance(agent, type):
        agent = OneAtATime(setup, agent)
    else:
        raise IceGamesError(f"An agent is an object with an act(env) method; got {brief(agent)}.")
    agent.seed(seed)
    return agent


def _import(target: str) -> Callable[..., BatchAgent]:
    module, _, path = target.partition(":")
    found: Any = importlib.import_module(module)
    for name in path.split("."):
        found = getattr(found, name)
    return cast(Callable[..., BatchAgent], found)


def _import_users(target: str) -> Callable[..., Any]:
    # Installed commands do not search the current folder, where a user's agent usually is.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        factory: Callable[..., Any] = _import(target)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise IceGamesError(f"Cannot load the agent {brief(target)}. {problem}") from error
    require(callable(factory), f"{brief(target)} must be a function or class that takes the env.")
    return factory
