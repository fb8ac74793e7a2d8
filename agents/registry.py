"""From the name of an agent to the agent, and the modules that each game supplies to agents."""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from icegames.agents import glacier, ice_dice
from icegames.agents.players import blind
from icegames.agents.players.baselines import Baseline
from icegames.agents.players.epsilon import EpsilonAgent
from icegames.agents.players.game_modules import GameModules, Solver, ValueFunction
from icegames.agents.players.memory import MemoryAgent, UsersMemory, remembers
from icegames.agents.players.mixture import Mixture
from icegames.agents.players.models.chat_server import server_agent
from icegames.agents.players.models.onnx import onnx_agent, value_network_in
from icegames.agents.players.policy import is_module, is_policy, is_sb3, policy_agent
from icegames.agents.players.protocol import (
    Agent,
    BatchAgent,
    OneAtATime,
    RatingAgent,
    render_mode_for,
    setup_of,
)
from icegames.agents.players.search.agent import SearchAgent
from icegames.agents.players.spec import CHAT_PREFIX, ONNX_SUFFIX, SB3_PREFIX, Kind, Spec
from icegames.agents.players.stored import import_users, pretrained_agent, run_agent, search_here
from icegames.agents.players.value.agent import ValueAgent
from icegames.agents.players.value.expert import ExpertAgent
from icegames.agents.players.value.shipped import checked_version, expert_folder
from icegames.agents.players.value.stored import read_value_network
from icegames.envs import GameEnv, Setup
from icegames.envs.adapters.wrappers import setup_inside
from icegames.envs.common.errors import IceGamesError, brief, require_torch, unknown
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import one_of, require
from icegames.envs.core.dice import checked_seed


class _Algorithm(Protocol):
    """An SB3 model."""

    def predict(self, observation: Any) -> Any: ...


AgentSpec = (
    str | os.PathLike[str] | Spec | Agent | _Algorithm | Callable[..., Any] | Mapping[Any, float]
)
Made = TypeVar("Made")

_GAME_MODULES = {"ice_dice-v0": ice_dice.MODULES, "glacier_collapse-v0": glacier.MODULES}


def modules_of(setup: Setup) -> GameModules:
    return _GAME_MODULES.get(setup.id, GameModules())


def solver_of(setup: Setup) -> Solver:
    if (solver := modules_of(setup).solver) is None:
        raise IceGamesError(
            f"{setup.id} cannot be solved: it has far too many positions, or no solver. "
            "Use the 'expert' agent, and `icegames evaluate` or `exploit --method learned`."
        )
    return solver


def can_solve(setup: Setup) -> bool:
    solver = modules_of(setup).solver
    return solver is not None and solver.solve_size(setup).refusal is None


def value_function_of(setup: Setup, version: int | None = None) -> ValueFunction:
    """The most accurate value function: the solver's, or else that version of `expert`'s."""
    if can_solve(setup):
        return solver_of(setup).value_function(setup)
    if isinstance(expert := _expert(setup, 0, version=version), ValueAgent):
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
    version: int | None = None,
) -> BatchAgent:
    inputs = modules_of(setup).value_inputs
    require(
        network is None or isinstance(network, str | os.PathLike),
        f"network is a td run, or its ONNX file; got {brief(network)}.",
    )
    require(
        network is None or version is None,
        "Give expert either a network or a version, which picks among the shipped networks.",
    )
    version = checked_version(version) if network is None else None
    place = expert_folder(inputs, setup, version) if network is None else Path(network)
    if place is None:
        return _search(setup, seed, simulations, seconds)
    if (named := parse(place)).kind is Kind.ONNX:
        spec, weights = value_network_in(named.file, inputs, setup)
    else:
        spec, weights = read_value_network(place, inputs, setup)
    fallback = _fallback(setup, seed)
    return ExpertAgent(inputs, setup, spec, weights, simulations, seconds, fallback, version)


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


def parse(agent: AgentSpec) -> Spec:
    """Whatever `make_agent` takes, with its kind, settings, files and modules."""
    return Spec.parse(agent, BUILT_IN)


def built_in(text: str) -> Spec:
    """A built-in agent, with any settings after its name, even if a user's run has its name."""
    spec = parse(text)
    one_of("agent", spec.name, tuple(BUILT_IN))
    return replace(spec, kind=Kind.BUILT_IN)


def make_agent(agent: AgentSpec, env: Any, seed: int | None = 0, **settings: Any) -> BatchAgent:
    """Make an agent.

    Args:
        agent: A built-in name, a run folder, an ONNX file, `sb3:FILE`, `chat:MODEL` or
            `module:factory`. Or an object: your own agent, an SB3 model, or what `policy_agent`
            takes. Or a dict of agents and weights, which draws one for each seat of each game.
        env: Any env, batch, table or set-up. Your own agent is shown its view, and can render it:
            as text, unless its `render_mode` is "rgb_array".
        seed: For the agent's own randomness. An object is reseeded too.
        **settings: The agent's. They may also follow a name: `"search:simulations=600"`.
            A built-in agent or a run also takes `epsilon`, its share of random moves.
    """
    spec = Spec.parse(agent, BUILT_IN, settings)
    if spec.kind is Kind.MIXTURE:
        require(not settings, "A mixture takes no settings. Give them to its agents.")
        members = [make_agent(member, env, seed) for member in spec.inner.values()]
        mixture = Mixture(setup_inside(env), members, list(spec.settings.values()))
        mixture.seed(checked_seed(seed))
        return mixture
    # Our own agents read the game itself, so what a wrapper shows does not matter to them.
    setup = setup_inside(env) if spec.kind in (Kind.BUILT_IN, Kind.RUN) else setup_of(env)
    name, seed, settings = spec.name, checked_seed(seed), {**spec.settings, **settings}
    inputs = modules_of(setup).value_inputs
    match spec.kind:
        case Kind.OBJECT:
            return _rendering_like(env, _adopt(spec.given, setup, seed, **settings))
        case Kind.BUILT_IN | Kind.RUN:
            is_run, epsilon = spec.kind is Kind.RUN, settings.pop("epsilon", None)
            maker = functools.partial(run_agent, inputs, Path(name)) if is_run else BUILT_IN[name]
            made = _call(name, maker, setup.plain, seed, **settings)
            return made if epsilon is None else EpsilonAgent(cast(RatingAgent, made), epsilon, seed)
        case Kind.ONNX:
            return _call(name, onnx_agent, inputs, spec.file, setup, seed, **settings)
        case Kind.SB3:
            return _sb3_agent(name, spec.file, setup, seed, settings)
        case Kind.CHAT:
            model = name.removeprefix(CHAT_PREFIX)
            return _call(name, server_agent, model, setup, seed, **settings)
        case Kind.FACTORY if not name.startswith(SB3_PREFIX) or _has_module("sb3"):
            # A user's module may be called sb3.
            return _rendering_like(env, _from_factory(name, env, seed, settings))
    raise IceGamesError(_why_unknown(spec))


def _rendering_like(env: Any, agent: BatchAgent) -> BatchAgent:
    if isinstance(agent, OneAtATime) and (mode := render_mode_for(env)) != "ansi":
        agent.render_as(mode)
    return agent


def _has_module(name: str) -> bool:
    search_here()
    return name in sys.modules or find_spec(name) is not None


def _why_unknown(spec: Spec) -> str:
    name, shown = spec.name, brief(spec.path, 200)
    if name.startswith(SB3_PREFIX):
        return f"There is no file at {shown}. Give its whole name."
    if os.path.isfile(name):  # noqa: PTH113
        if name.lower().endswith(".zip"):
            return (
                f"SB3 loads {shown} by unpickling, which can run any code. If you trust the file, "
                f"give it as {SB3_PREFIX}{name}."
            )
        return (
            f"{shown} is a file, but not an .onnx file. Give a run folder, {SB3_PREFIX}FILE for an "
            "SB3 model, or a module:factory that loads it."
        )
    if name.lower().endswith((".zip", ONNX_SUFFIX, ".pt", ".pth")):
        return f"There is no file at {shown}."
    if os.sep in name or "/" in name:
        return f"There is no run folder at {shown}."
    return f"{unknown('agent', name, BUILT_IN)} Or give a run or module:factory."


def _sb3_agent(
    name: str, model: object, setup: Setup, seed: int | None, settings: dict[str, Any]
) -> BatchAgent:
    require_torch("An SB3 model")
    from icegames.agents.players.models.sb3 import model_agent

    return _call(name, model_agent, model, setup, seed, **settings)


def _from_factory(name: str, like: Any, seed: int | None, settings: dict[str, Any]) -> BatchAgent:
    factory, setup = import_users(name, "agent"), setup_of(like)
    if _is_model(factory):
        return _adopt(factory, setup, seed, **settings)
    problem = f"{brief(name)} must be a function or class that takes the env."
    require(callable(factory), problem)
    env = GameEnv(setup, render_mode_for(like))
    env.reset(seed=0)
    try:
        if "seed" in inspect.signature(factory).parameters:
            settings["seed"] = seed
        made = _call(name, factory, env, **settings)
    except Exception as error:
        # A name such as math:sqrt is a mistake. Errors in a user's own code keep their traceback.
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
