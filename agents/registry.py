"""From the name of an agent to the agent, and the modules that each game supplies to agents."""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

import tomli

from icegames.agents import glacier, ice_dice
from icegames.agents.networks.stored import CARD
from icegames.agents.players import blind
from icegames.agents.players.baselines import Baseline
from icegames.agents.players.game_modules import GameModules, Solver, ValueFunction
from icegames.agents.players.memory import MemoryAgent, UsersMemory, remembers
from icegames.agents.players.models.kinds import SB3_PREFIX, is_sb3, model_file, refuse_other_files
from icegames.agents.players.models.onnx import onnx_agent, value_network_in
from icegames.agents.players.policy import is_module, is_policy, policy_agent
from icegames.agents.players.protocol import Agent, BatchAgent, OneAtATime, setup_of
from icegames.agents.players.search.agent import SearchAgent
from icegames.agents.players.stored import import_users, pretrained_agent, run_agent
from icegames.agents.players.value.agent import ValueAgent
from icegames.agents.players.value.expert import ExpertAgent
from icegames.agents.players.value.stored import expert_folder, read_value_network
from icegames.envs import GameEnv, Setup
from icegames.envs.adapters.wrappers import setup_inside
from icegames.envs.common.errors import IceGamesError, brief, unknown
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import require
from icegames.envs.core.dice import checked_seed


class _Algorithm(Protocol):
    """An SB3 model."""

    def predict(self, observation: Any) -> Any: ...


AgentSpec = str | os.PathLike[str] | Agent | _Algorithm | Callable[..., Any]
Made = TypeVar("Made")

_GAME_MODULES = {"ice_dice-v0": ice_dice.MODULES, "glacier_collapse-v0": glacier.MODULES}
_FACTORY = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_MAX_COLONS = 32


def modules_of(setup: Setup) -> GameModules:
    return _GAME_MODULES.get(setup.id, GameModules())


def solver_of(setup: Setup) -> Solver:
    if (solver := modules_of(setup).solver) is None:
        raise IceGamesError(
            f"{setup.id} cannot be solved: it has far too many positions, or no solver. "
            "Use the 'search' agent, and `icegames evaluate` or `exploit --method learned`."
        )
    return solver


def value_function_of(setup: Setup) -> ValueFunction:
    """The best judge of positions that there is for a set-up."""
    solver = modules_of(setup).solver
    if solver is not None and solver.solve_size(setup).refusal is None:
        return solver.value_function(setup)
    if isinstance(expert := _expert(setup, 0), ValueAgent):
        return expert.first_chances_and_values
    raise IceGamesError(
        f"Nothing can value the positions of {setup.in_words()}, so its luck cannot be taken out. "
        "Leave that option out, or give `adjust_luck` a value function of your own."
    )


def _heuristic(name: str, setup: Setup, seed: int | None) -> BatchAgent:
    heuristics = modules_of(setup).heuristics
    require(heuristics, f"{setup.id} has no {name!r}. Use 'random' or 'search'.")
    return Baseline(name, heuristics, setup, seed)


def _fallback(setup: Setup, seed: int | None) -> BatchAgent:
    return Baseline("walker", modules_of(setup).heuristics, setup, seed)


def _search(
    setup: Setup,
    seed: int | None,
    simulations: int | None = None,
    seconds: float | None = None,
    guide: AgentSpec | None = None,
) -> BatchAgent:
    adviser = None if guide is None else make_agent(guide, setup, seed)
    require(not isinstance(adviser, MemoryAgent), "An agent with memory cannot guide a search.")
    playouts = modules_of(setup).playouts or blind
    return SearchAgent(playouts, setup, seed, simulations, seconds, adviser, _fallback(setup, seed))


def _expert(
    setup: Setup,
    seed: int | None,
    simulations: int | None = None,
    seconds: float | None = None,
    network: StrPath | None = None,
) -> BatchAgent:
    inputs = modules_of(setup).value_inputs
    require(
        network is None or isinstance(network, str | os.PathLike),
        f"network is a td run, or its ONNX file; got {brief(network)}.",
    )
    place = expert_folder(inputs, setup) if network is None else Path(network)
    if place is None:
        return _search(setup, seed, simulations, seconds)
    file = model_file(str(place))
    spec, weights = (value_network_in if file else read_value_network)(file or place, inputs, setup)
    return ExpertAgent(inputs, setup, spec, weights, simulations, seconds, _fallback(setup, seed))


# Each is called as (setup, seed, **settings).
BUILT_IN: dict[str, Callable[..., BatchAgent]] = {
    "random": functools.partial(Baseline, "random", None),
    "walker": functools.partial(_heuristic, "walker"),
    "greedy": functools.partial(_heuristic, "greedy"),
    "search": _search,
    "optimal": lambda setup, seed: solver_of(setup).optimal_agent(setup, seed),
    "pretrained": pretrained_agent,
    "expert": _expert,
}


def make_agent(agent: AgentSpec, env: Any, seed: int | None = 0, **settings: Any) -> BatchAgent:
    """Make an agent.

    Args:
        agent: A built-in name, a run folder, an ONNX file, `sb3:FILE` or `module:factory`. Or an
            object: your own agent, an SB3 model, or what `policy_agent` takes.
        env: Any env, batch, table or set-up. Your own agent is shown its view.
        seed: For the agent's own randomness. An object is reseeded too.
        **settings: The agent's. They may also follow a name: `"search:simulations=600"`.
    """
    setup, seed = _setup_for(agent, env), checked_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        return _adopt(agent, setup, seed, **settings)
    name, written = split_settings(os.fspath(agent))
    settings = written | settings
    inputs = modules_of(setup).value_inputs
    if file := model_file(name):
        if name.startswith(SB3_PREFIX):
            return _sb3_agent(name, file, setup, seed, settings)
        return _call(name, onnx_agent, inputs, file, setup, seed, **settings)
    if is_run(name):
        return _call(name, run_agent, inputs, Path(name), setup.plain, seed, **settings)
    if name in BUILT_IN:
        return _call(name, BUILT_IN[name], setup.plain, seed, **settings)
    refuse_other_files(name, bool(_FACTORY.fullmatch(name)))
    if _FACTORY.fullmatch(name):
        return _from_factory(name, setup, seed, settings)
    if os.sep in name or "/" in name:
        raise IceGamesError(f"There is no run folder at {brief(name, 200)}.")
    raise IceGamesError(f"{unknown('agent', name, BUILT_IN)} Or give a run or module:factory.")


def _setup_for(agent: AgentSpec, env: Any) -> Setup:
    """Our own agents read the game itself, so what a wrapper shows does not matter to them."""
    name = split_settings(os.fspath(agent))[0] if isinstance(agent, str | os.PathLike) else ""
    is_ours = name in BUILT_IN or os.path.isdir(name)  # noqa: PTH112
    return setup_inside(env) if is_ours else setup_of(env)


def _sb3_agent(
    name: str, model: object, setup: Setup, seed: int | None, settings: dict[str, Any]
) -> BatchAgent:
    from icegames.agents.players.models.sb3 import model_agent  # this imports torch

    return _call(name, model_agent, model, setup, seed, **settings)


def is_run(name: str) -> bool:
    if name == "expert":  # runs had this name before the agent did
        return Path(name, CARD).is_file()
    return name not in BUILT_IN and os.path.isdir(name)  # noqa: PTH112


def split_settings(spec: str) -> tuple[str, dict[str, Any]]:
    """`"search:simulations=600,guide=runs/a"` as its name and its settings."""
    require(spec.count(":") <= _MAX_COLONS, f"The agent {brief(spec)} nests too many others.")
    found = re.fullmatch(r"(.+?):(\w+=.*)", spec)
    if not found or is_run(spec) or model_file(spec):
        return spec, {}
    settings = {}
    for setting in re.split(r",(?=\w+=)", found[2]):
        key, _, text = setting.partition("=")
        try:
            settings[key] = tomli.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            settings[key] = text
    return found[1], settings


def _from_factory(
    name: str, setup: Setup, seed: int | None, settings: dict[str, Any]
) -> BatchAgent:
    factory = import_users(name, "agent")
    if _is_model(factory):
        return _adopt(factory, setup, seed, **settings)
    problem = f"{brief(name)} must be a function or class that takes the env."
    require(callable(factory), problem)
    env = GameEnv(setup)
    env.reset(seed=0)
    try:
        if "seed" in inspect.signature(factory).parameters:
            settings["seed"] = seed
        made = _call(name, factory, env, **settings)
    except Exception as error:
        # The traceback of a user's own code is theirs to read.
        if re.split("[.:]", name)[0] in sys.stdlib_module_names:
            raise IceGamesError(problem) from error
        raise
    return _adopt(made, setup, seed)


def _is_model(thing: object) -> bool:
    """Whether what `module:name` gives is a model itself, and no factory."""
    if not inspect.isfunction(thing):
        return is_sb3(thing) or is_module(thing)
    needed = [p.name for p in inspect.signature(thing).parameters.values() if p.default is p.empty]
    return len(needed) == 2 and "mask" in needed[1] and needed[0] != "env"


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


def _adopt(agent: object, setup: Setup, seed: int | None, /, **settings: Any) -> BatchAgent:
    if not isinstance(agent, Agent):
        if is_sb3(agent):
            return _sb3_agent(type(agent).__name__, agent, setup, seed, settings)
        if is_policy(agent):
            return _call("policy", policy_agent, agent, setup, seed=seed, **settings)
    require(not settings, "Settings apply to models, and to agents given by name.")
    if isinstance(agent, BatchAgent):
        differences = agent.setup.differences(setup)
        require(not differences, f"That agent was made for {differences}.")
        if not isinstance(agent, MemoryAgent) and remembers(agent):
            agent = UsersMemory(agent.setup, agent)
    elif isinstance(agent, Agent) and not isinstance(agent, type):
        agent = (UsersMemory if remembers(agent) else OneAtATime)(setup, agent)
    else:
        raise IceGamesError(
            "An agent is an object with an act(env) method, an SB3 model, a torch module or a "
            f"function(observations, masks); got {brief(agent)}."
        )
    agent.seed(seed)
    return agent
