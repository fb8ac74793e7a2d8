"""A user's function or torch module as an agent. Torch is imported only if they have done so."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from icegames.agents.players.memory import UsersMemory, remembers
from icegames.agents.players.protocol import BatchAgent, setup_of
from icegames.agents.players.scoring import PolicyAgent, masked
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import positive, require
from icegames.envs.core.dice import checked_seed

_MAX_BATCH = 2**20


def policy_agent(
    function: Callable[..., Any],
    env: Any,
    view: str | None = None,
    *,
    seed: int | None = 0,
    sample: bool = False,
    batch_sizes: Sequence[int] | None = None,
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
        batch_sizes: The only numbers of games that `function` is ever given, such as
            `(128, 2048)`, since a jitted function is compiled anew for each. Spare rows are copies.
    """
    require(
        is_policy(function),
        f"A policy is a torch module or function(observations, masks); got {brief(function)}.",
    )
    setup, seed = setup_of(env).with_view(view), checked_seed(seed)
    name = str(getattr(function, "__name__", type(function).__name__))
    call = functools.partial(_call, setup.view)
    if batch_sizes is not None:
        is_list = isinstance(batch_sizes, list | tuple) and batch_sizes
        require(is_list, f"batch_sizes is a list of numbers; got {brief(batch_sizes)}.")
        sizes = sorted(positive("A batch size", size, _MAX_BATCH) for size in batch_sizes)
        call = functools.partial(_call_padded, sizes, call)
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


def _call_padded(
    sizes: list[int], call: Callable[..., Any], function: Any, observations: Array, masks: Array
) -> Array:
    parts = []
    for first in range(0, len(masks), sizes[-1]):
        count = min(len(masks) - first, sizes[-1])
        size = next(size for size in sizes if size >= count)
        rows = first + np.minimum(np.arange(size), count - 1)
        parts.append(masked(call(function, observations[rows], masks[rows]), masks[rows])[:count])
    return np.concatenate(parts)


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
