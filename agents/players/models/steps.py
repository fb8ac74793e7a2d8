"""The steps from a view to an SB3 model's input, in place of the wrappers that it trained under."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize

from icegames.envs import IceGamesError
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import one_of, positive, require

Seen = Any  # observations `[games, ...]`, or a dict of such arrays
Memory = dict[object, Any]  # what each step, and the model, keeps for one seat of one game

_MAX_FRAMES = 1000


@dataclass(eq=False)
class Frames:
    """Frame stacking. Its dicts have an entry for each key of the observation, or for None."""

    count: int
    axes: dict[str | None, int | None]  # along which frames are joined; None for a new first one
    padding: dict[str | None, Any]  # the frame before the first; None repeats the first

    def __call__(self, seen: Seen, memories: Sequence[Memory]) -> Seen:
        stacks = {key: self._stacked(key, part, memories) for key, part in parts(seen).items()}
        return stacks.get(None, stacks)

    def _stacked(self, key: str | None, frames: Array, memories: Sequence[Memory]) -> Array:
        stacks, axis, padding = [], self.axes[key], self.padding[key]
        for frame, memory in zip(frames, memories, strict=True):
            blank = frame if padding is None else np.full_like(frame, padding)
            kept = memory.get((self, key), [blank] * self.count)
            kept = memory[self, key] = [*kept[1:], frame.copy()]
            stacks.append(np.stack(kept) if axis is None else np.concatenate(kept, axis))
        return np.stack(stacks)


class Cast:
    """To the dtypes of a space, as happens to whatever is written into a wrapper's own buffer."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._dtypes = {key: part.dtype for key, part in parts(space).items()}

    def __call__(self, seen: Seen, memories: Sequence[Memory]) -> Seen:
        cast = {k: part.astype(self._dtypes[k], copy=False) for k, part in parts(seen).items()}
        return cast.get(None, cast)


@dataclass
class Normalized:
    wrapper: VecNormalize  # it pickles without its env

    def __call__(self, seen: Seen, memories: Sequence[Memory]) -> Seen:
        return self.wrapper.normalize_obs(seen)


@dataclass
class Extracted:
    key: str

    def __call__(self, seen: Seen, memories: Sequence[Memory]) -> Seen:
        return seen[self.key]


@dataclass
class Transformed:
    wrapper: Any  # a Gymnasium `ObservationWrapper`, without its env

    def __call__(self, seen: Seen, memories: Sequence[Memory]) -> Seen:
        given, shown = parts(seen), []
        for row in zip(*given.values(), strict=True):
            one = dict(zip(given, row, strict=True))
            shown.append(parts(self.wrapper.observation(one.get(None, one))))
        stacks = {key: np.stack([one[key] for one in shown]) for key in shown[0]}
        return stacks.get(None, stacks)


Step = Callable[[Seen, Sequence[Memory]], Seen]


def parts(whole: Any) -> dict[str | None, Any]:
    """The entries of a dict or a `Dict` space. Anything else is the one entry None."""
    return dict(whole.items()) if hasattr(whole, "items") else {None: whole}


def named_steps(
    space: spaces.Space[Any], normalize: Any, frames: Any, padding: Any
) -> tuple[list[Step], spaces.Space[Any]]:
    """The steps that the user names for a model with this input, and the input of the first."""
    steps: list[Step] = []
    whole = space
    if frames is not None:
        stack, space = _named_stack(whole, frames, padding)
        steps += [stack, Cast(whole)]
    if normalize is not None:
        wrapper = _normalizer(normalize)
        stacked, alone, scaled = (
            {key: box.shape for key, box in parts(each).items()}
            for each in (whole, space, wrapper.observation_space)
        )
        require(scaled in (stacked, alone), "That VecNormalize is for other observations.")
        steps.insert(0 if scaled == alone else len(steps), Normalized(wrapper))
    return steps, space


def _named_stack(
    space: spaces.Space[Any], frames: Any, padding: Any
) -> tuple[Frames, spaces.Space[Any]]:
    """`VecFrameStack` or, with `padding`, Gymnasium's stack; and the space of one frame."""
    count, is_gymnasiums = positive("frames", frames, _MAX_FRAMES), padding is not None
    repeats = is_gymnasiums and one_of("padding", padding, ("reset", "zero")) == "reset"
    axes: dict[str | None, int | None] = {}
    single: dict[Any, Any] = {}
    for key, box in parts(space).items():
        shape = box.shape if isinstance(box, spaces.Box) else ()
        if is_gymnasiums and len(shape) > 1 and shape[0] == count:
            axes[key], shape = None, shape[1:]
        elif shape and shape[-1] % count == 0:  # also Gymnasium's stack of vectors, flattened
            axes[key], shape = -1, (*shape[:-1], shape[-1] // count)
        else:
            raise IceGamesError(
                f"That model's observations are no stack of {count} frames on their last axis. "
                "If Gymnasium's wrapper stacked them, give its padding too: padding=reset."
            )
        single[key] = spaces.Box(0, 1, shape, box.dtype)
    stack = Frames(count, axes, dict.fromkeys(axes, None if repeats else 0))
    return stack, single[None] if None in single else spaces.Dict(single)


def _normalizer(given: Any) -> VecNormalize:
    found = given
    if isinstance(given, str | Path):
        try:
            found = pickle.loads(Path(given).expanduser().read_bytes())
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"[:300]
            raise IceGamesError(f"Cannot load the statistics {brief(given)}. {problem}") from error
    if not isinstance(found, VecNormalize):
        raise IceGamesError(f"normalize is a VecNormalize or its saved file; got {brief(given)}.")
    return found
