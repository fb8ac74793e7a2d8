"""Reading the wrappers of an SB3 model's env: each becomes a step, is left out, or is refused."""

import copy
import warnings
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import batch_space
from stable_baselines3.common import vec_env

from icegames.agents.players.models.steps import (
    Cast,
    Extracted,
    Frames,
    Normalized,
    Step,
    Transformed,
    parts,
)
from icegames.envs import IceGamesError, Setup
from icegames.envs.adapters.wrappers import is_harmless_to_models
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

_CHANGING = (gymnasium.ObservationWrapper, gymnasium.ActionWrapper, wrappers.FrameStackObservation)
_TRIAL_STEPS = 8
WAYS_ROUND = (
    "Do the same in a function for policy_agent. To play it on observations as they are, give "
    "model.policy."
)


def steps_of(env: Any) -> tuple[list[Step], gymnasium.Space[Any], Setup | None]:
    """From the inside of a model's env outwards: the steps, their first input, and its set-up."""
    steps: list[Step] = []
    while isinstance(env, vec_env.VecEnvWrapper):
        _warn_of_masks(env)
        steps[:0] = _vector_steps(env)
        env = env.venv
    if isinstance(env, vec_env.SubprocVecEnv) and not env.closed:
        require(
            not any(any(env.env_is_wrapped(kind)) for kind in _CHANGING),
            "That model's observations or actions pass through a wrapper in another process. "
            "Load the model with a DummyVecEnv of the same envs.",
        )
    if isinstance(env, vec_env.DummyVecEnv):
        steps[:0] = [Cast(env.observation_space)]
        env = env.envs[0]
    while isinstance(env, gymnasium.Wrapper):
        _warn_of_masks(env)
        steps[:0] = _single_steps(env)
        env = env.env
    setup = getattr(env, "setup", None)
    setup = setup if isinstance(setup, Setup) else None
    return steps, env.observation_space, setup


def _warn_of_masks(wrapper: object) -> None:
    if hasattr(type(wrapper), "action_masks"):
        warnings.warn(
            f"{type(wrapper).__name__} gave that model its masks in training. The model "
            "plays with the game's, so it may make moves that the wrapper forbade.",
            stacklevel=2,
        )


def _vector_steps(wrapper: Any) -> list[Step]:
    if _acts_as(wrapper, vec_env.VecNormalize):
        return [Normalized(wrapper)] if wrapper.norm_obs else []
    if _acts_as(wrapper, vec_env.VecExtractDictObs):
        return [Extracted(wrapper.key)]
    if _acts_as(wrapper, vec_env.VecFrameStack):
        whole = wrapper.stacked_obs
        stacks = parts(getattr(whole, "sub_stacked_observations", whole))
        axes = {key: stack.repeat_axis for key, stack in stacks.items()}
        stack = Frames(whole.n_stack, axes, dict.fromkeys(axes, 0))
        return [stack, Cast(wrapper.observation_space)]
    _require_harmless(wrapper, _VectorReplay, wrapper.venv)
    return []


def _single_steps(wrapper: Any) -> list[Step]:
    if _acts_as(wrapper, wrappers.FrameStackObservation):
        padding, repeats = parts(wrapper.padding_value), wrapper.padding_type == "reset"
        no_values = dict.fromkeys(padding)
        stack = Frames(wrapper.stack_size, no_values, no_values if repeats else padding)
        return [stack, Cast(wrapper.observation_space)]
    if not _acts_as(wrapper, gymnasium.ObservationWrapper):
        _require_harmless(wrapper, _Replay, wrapper.env)
        return []
    alone, examples = copy.copy(wrapper), _examples(wrapper.env.observation_space)
    alone.observation_space, alone.env = wrapper.observation_space, None
    if isinstance(alone, wrappers.NormalizeObservation):
        alone.update_running_mean = False
    try:
        shown = [copy.deepcopy(alone.observation(examples[i % 2])) for i in range(3)]
    except Exception as error:
        raise _refusal(wrapper, "reads more of its env than the observation") from error
    if not data_equivalence(shown[0], shown[2]):
        raise _refusal(wrapper, "shows one observation in different ways")
    return [Transformed(alone)]


def _acts_as(wrapper: object, kind: type) -> bool:
    methods = ("reset", "step", "step_async", "step_wait")
    return isinstance(wrapper, kind) and all(
        getattr(type(wrapper), name, None) is getattr(kind, name, None) for name in methods
    )


def _require_harmless(wrapper: Any, replay_kind: Any, inner: Any) -> None:
    """Try a copy of an unknown wrapper on made-up steps. It must pass on all but the rewards."""
    if is_harmless_to_models(wrapper):
        return
    # `deepcopy` fails on a `VecEnvWrapper`, so its attributes are copied into a blank object. One
    # of them, `class_attributes`, holds its class's members, which are shared instead.
    replay, twin = replay_kind(inner), object.__new__(type(wrapper))
    members = vars(wrapper).get("class_attributes")
    try:
        shared = {id(wrapper): twin, id(inner): replay, id(members): members}
        vars(twin).update(copy.deepcopy(vars(wrapper), shared))
        shown = [copy.deepcopy(replay.observation_in(twin.reset()))]
        shown += [copy.deepcopy(twin.step(copy.copy(action))[0]) for action in replay.actions]
    except Exception as error:
        if wrapper.observation_space != inner.observation_space:
            raise _refusal(wrapper, "changes observations") from error
        warnings.warn(
            f"Cannot tell whether {type(wrapper).__name__} changes what the model sees "
            f"({type(error).__name__}: {error}). The model plays without it.",
            stacklevel=2,
        )
        return
    if not np.array_equal(replay.taken, replay.actions):
        raise _refusal(wrapper, "changes actions")
    if not data_equivalence(shown, replay.observations, exact=True):
        raise _refusal(wrapper, "changes observations")


def _refusal(wrapper: object, problem: str) -> IceGamesError:
    name = type(wrapper).__name__
    return IceGamesError(f"That model's env has a {name}, which {problem}. {WAYS_ROUND}")


def _examples(space: gymnasium.Space[Any]) -> list[Any]:
    space = copy.deepcopy(space)
    space.seed(0)
    return [space.sample() for _ in range(_TRIAL_STEPS + 1)]


class _Script:
    """Takes the place of a wrapper's env: it gives fixed observations, and notes the actions."""

    def prepare(self, observations: gymnasium.Space[Any], actions: gymnasium.Space[Any]) -> None:
        self.observations, self.actions = _examples(observations), _examples(actions)[1:]
        self.taken: list[Any] = []

    def current(self) -> Any:
        return copy.deepcopy(self.observations[len(self.taken) % len(self.observations)])


class _Replay(_Script, gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.prepare(env.observation_space, env.action_space)
        self._info = {"action_mask": np.ones(env.action_space.n, np.int8), "seat": 0, "rank": 0}

    def observation_in(self, started: Any) -> Any:
        return started[0]

    def reset(self, **settings: Any) -> Any:
        return self.current(), dict(self._info)

    def step(self, action: Any) -> Any:
        self.taken.append(action)
        return self.current(), 0.0, False, False, dict(self._info)


class _VectorReplay(_Script, vec_env.VecEnvWrapper):
    def __init__(self, venv: Any) -> None:
        super().__init__(venv)
        self.prepare(
            *(batch_space(s, self.num_envs) for s in (venv.observation_space, venv.action_space))
        )

    def observation_in(self, started: Any) -> Any:
        return started

    def reset(self) -> Any:
        return self.current()

    def step_async(self, actions: Array) -> None:
        self.taken.append(actions)

    def step_wait(self) -> Any:
        count = self.num_envs
        infos: list[dict[str, Any]] = [{} for _ in range(count)]
        return self.current(), np.zeros(count, np.float32), np.zeros(count, bool), infos
