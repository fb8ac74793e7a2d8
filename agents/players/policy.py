"""A user's function or torch module as an agent. Torch is imported only if they have done so."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from icegames.agents.players.memory import UsersMemory, remembers
from icegames.agents.players.protocol import BatchAgent, setup_of
from icegames.agents.players.scoring import PolicyAgent
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require
from icegames.envs.core.dice import checked_seed


def policy_agent(
    function: Callable[..., Any],
    env: Any,
    view: str | None = None,
    *,
    seed: int | None = 0,
    sample: bool = False,
) -> BatchAgent:
    """An agent that plays the legal action to which `function` gives the highest score.

    Args:
        function: From float32 observations `[games, ...]` and bool masks `[games, actions]` to
            scores `[games, actions]`. A torch module is given tensors, in evaluation mode, and
            need not take the masks. Of a tuple, the scores are the first item.
        env: Any env or set-up, for its game and options.
        view: The one that `function` is shown, if not that of `env`.
        seed: For `sample`.
        sample: Draw each move from the softmax of the scores.
    """
    require(
        is_policy(function),
        f"A policy is a torch module or function(observations, masks); got {brief(function)}.",
    )
    setup, seed = setup_of(env).with_view(view), checked_seed(seed)
    name = str(getattr(function, "__name__", type(function).__name__))
    call = functools.partial(_call, setup.view)
    agent = PolicyAgent(setup, function, seed, sample, call=call, label="UsersPolicy", name=name)
    if not remembers(function):
        return agent
    with_memory = UsersMemory(setup, agent)
    with_memory.seed(seed)
    return with_memory


def _call(view: str, function: Callable[..., Any], observations: Array, masks: Array) -> Any:
    try:
        if not is_module(function):
            return function(observations, masks)
        from icegames.agents.players.network import module_scores  # this imports torch

        return module_scores(function, observations, masks)
    except Exception as error:
        error.add_note(f"It was shown the {view} view, in shape {observations.shape}.")
        raise


def is_module(thing: object) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


def is_sb3(thing: object) -> bool:
    library = sys.modules.get("stable_baselines3")
    return library is not None and isinstance(
        thing, (library.common.base_class.BaseAlgorithm, library.common.policies.BasePolicy)
    )


def is_policy(thing: Any) -> bool:
    if is_module(thing):
        return True
    try:
        inspect.signature(thing).bind("observations", "masks")
    except (TypeError, ValueError):
        return False
    return not isinstance(thing, type)
