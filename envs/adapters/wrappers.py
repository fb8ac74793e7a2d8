"""What users' wrappers and subclasses change, so that no caller drops that in silence."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from icegames.envs.adapters.parallel import ParallelGameEnv
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import require
from icegames.envs.core.setup import Setup

# The members through which PettingZoo, Gymnasium and SB3 play a game.
_METHODS = ("observe", "action_masks", "last", "step", "step_async", "step_wait", "reset")
_PROPERTIES = ("rewards", "terminations", "truncations", "infos", "agent_selection")

# These only pass calls on, check them or count. They go by name, since importing SB3 loads torch.
_HARMLESS = {
    "pettingzoo": {
        *("AECEnv", "ParallelEnv", "BaseWrapper", "BaseParallelWrapper"),
        *("OrderEnforcingWrapper", "AssertOutOfBoundsWrapper", "TerminateIllegalWrapper"),
        *("parallel_to_aec_wrapper", "turn_based_aec_to_parallel_wrapper"),
    },
    "gymnasium": {
        *("Env", "Wrapper", "VectorEnv", "VectorWrapper", "OrderEnforcing", "PassiveEnvChecker"),
        *("RecordEpisodeStatistics", "Autoreset", "DictInfoToList"),
    },
    "stable_baselines3": {"VecEnv", "VecEnvWrapper", "Monitor", "VecMonitor", "VecCheckNan"},
}
# A model can do without these too, since they change no observation or action.
_ALSO_FOR_MODELS = ("RewardWrapper", "TimeLimit", "RecordVideo", "VecVideoRecorder")


def setup_inside(env: Any) -> Setup:
    """The set-up of an env, batch or table, whatever its wrappers do."""
    if isinstance(env, Setup):
        return env
    setup = getattr(getattr(env, "unwrapped", env), "setup", None)
    if not isinstance(setup, Setup):
        raise IceGamesError(f"Expected an icegames environment or batch; got {brief(env)}.")
    return setup


def refuse_changes(env: Any) -> None:
    """Raise if games that are played from the set-up alone could differ from those of `env`."""
    for layer in _layers(env):
        if members := _overridden(layer):
            bare = "env.setup" if getattr(env, "unwrapped", env) is env else "env.unwrapped.setup"
            raise IceGamesError(
                f"{type(layer).__name__} overrides {' and '.join(members)}, but only the game and "
                f"its options are taken from an env here. Pass {bare} to do without it. To keep "
                "it, step the env in a loop of your own, where built-in agents can act(env)."
            )


def is_harmless_to_models(wrapper: Any) -> bool:
    """Whether a Gymnasium or SB3 wrapper is known to leave observations and actions as they are."""
    members = _overridden_by(type(wrapper), _ALSO_FOR_MODELS)  # type: ignore[arg-type]
    return not any(name.startswith(("step", "reset")) for name in members)


def wrapped_mask(env: Any) -> Array | None:
    """bool `[games, actions]`: the mask that wrappers or a subclass show, if one may change it."""
    changing = [layer for layer in _layers(env) if _overridden(layer)]
    if not changing:
        return None
    count = setup_inside(env).observer.action_count
    aec = next((layer for layer in _layers(env) if isinstance(layer, AECEnv)), None)
    space = env.action_space(aec.agent_selection) if aec else getattr(env, "action_space", None)
    renumbers = gymnasium.ActionWrapper | gymnasium.vector.VectorActionWrapper
    require(
        getattr(space, "n", count) == count and not any(isinstance(c, renumbers) for c in changing),
        "A wrapper changes what this env's actions mean, and agents know only the game's. "
        "Ask the agent about env.unwrapped, and convert its action.",
    )
    if aec:
        seen, _, _, _, info = aec.last()
        shown = (part for part in (seen, info) if isinstance(part, Mapping))
        mask = next((part["action_mask"] for part in shown if "action_mask" in part), None)
    else:
        masking = (layer for layer in changing if "action_masks" in _overridden(layer))
        mask = next((layer.action_masks() for layer in masking), None)
    return None if mask is None else np.asarray(mask, bool).reshape(-1, count)


def _layers(env: Any) -> Iterator[Any]:
    """From the outermost wrapper to the game's own env."""
    while env is not None:
        yield env
        if isinstance(env, ParallelGameEnv):
            env = env._env
        elif getattr(env, "unwrapped", env) is env:
            return
        else:
            own = getattr(env, "__dict__", {})
            env = next((own[n] for n in ("env", "aec_env", "venv") if n in own), env.unwrapped)


def _overridden(layer: Any) -> tuple[str, ...]:
    by_class = _overridden_by(type(layer))  # type: ignore[arg-type]
    return by_class or tuple(name for name in _METHODS if name in getattr(layer, "__dict__", ()))


@functools.lru_cache(maxsize=256)
def _overridden_by(kind: type, also_harmless: tuple[str, ...] = ()) -> tuple[str, ...]:
    def is_harmless(base: type) -> bool:
        library = base.__module__.partition(".")[0]
        names = (*_HARMLESS[library], *also_harmless) if library in _HARMLESS else ()
        return library == "icegames" or base.__name__ in names

    others = [vars(base) for base in kind.__mro__ if not is_harmless(base)]
    return tuple(name for name in _METHODS + _PROPERTIES if any(name in own for own in others))
