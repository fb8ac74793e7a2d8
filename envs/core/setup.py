"""A game together with one choice of its options."""

import functools
import hashlib
import importlib
import math
import threading
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import validated
from icegames.envs.core.game import Game
from icegames.envs.core.loops import Loops, loops_for


class Setup:
    """A game and its checked options. It never changes, so everything may share one."""

    def __init__(self, module: str, options: Mapping[str, Any]) -> None:
        self.game = cast(Game, importlib.import_module(module))
        self.options = validated(self.game.Options, options, "option")
        self.name = self.game.NAME
        self.id = f"{self.name}-v{self.game.VERSION}"
        self.players = self.options.players
        self.rules = self.game.build_rules(self.options)
        self.fingerprint = hashlib.sha256(self.id.encode() + self.rules.tobytes()).digest()
        self.loops: Loops = loops_for(self.game)
        self.action_count = self.game.action_count(self.options)
        self.observation_parts: dict[str, tuple[slice, tuple[int, ...]]] = {}
        self.observation_size = 0
        for part, shape in self.game.observation_shapes(self.options).items():
            start = self.observation_size
            self.observation_size += math.prod(shape)
            self.observation_parts[part] = (slice(start, self.observation_size), shape)

    @property
    def module(self) -> str:
        return self.game.__name__

    def option_values(self) -> dict[str, Any]:
        """Every option, JSON-ready, with the contents of any file in place of its path."""
        return self.options.model_dump()

    def in_words(self) -> str:
        """The game, and the options that are not the defaults."""
        defaults = Setup(self.module, {}).option_values()
        changes = [f"{k}={_short(v)}" for k, v in self.option_values().items() if v != defaults[k]]
        return f"{self.name} with {', '.join(changes)}" if changes else self.name

    def with_options(self, **changes: Any) -> "Setup":
        return Setup(self.module, self.option_values() | changes)

    def differences(self, other: "Setup", ignoring: tuple[str, ...] = ()) -> str:
        """In words, how this differs from `other` as a task; "" if it does not."""
        if self.id != other.id:
            return f"{self.id}, not {other.id}"
        if self.options == other.options:
            return ""
        ours, theirs = self.option_values(), other.option_values()
        names = [
            name
            for name in ours
            if ours[name] != theirs[name] and name not in (*ignoring, *self.options.incidental)
        ]
        # A shipped name and a file with the same contents are the same task.
        names = [n for n in names if not self._plays_alike(n, theirs[n])]
        return "; ".join(f"{n}={brief(ours[n], 40)}, not {brief(theirs[n], 40)}" for n in names)

    def _plays_alike(self, option: str, value: object) -> bool:
        try:
            return self.with_options(**{option: value}).fingerprint == self.fingerprint
        except IceGamesError:
            return False

    def new_states(self, count: int) -> Array:
        return np.zeros(count, self.game.STATE)

    def new_action_list(self) -> Array:
        """Room for `legal_actions`, with a spare slot so that it may write before it counts."""
        return np.zeros(self.action_count + 1, np.int64)

    def workspace(self) -> Array:
        """This thread's float32 scratch array for the game's geometry. It only saves work."""
        shape = getattr(self.game, "workspace_shape", lambda _: (0, 0))(self)
        return _workspace(shape, self.fingerprint, threading.get_ident())

    def vector_space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.observation_size,), np.float32)

    def observation_space(self) -> spaces.Dict:
        mask = spaces.Box(0, 1, (self.action_count,), np.int8)
        return spaces.Dict({"observation": self.vector_space(), "action_mask": mask})

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(self.action_count)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.module, self.option_values())  # modules do not pickle

    def __deepcopy__(self, memo: object) -> "Setup":
        return self

    def __repr__(self) -> str:
        return f"Setup({self.id}, {self.option_values()})"


@functools.lru_cache(maxsize=16)
def _workspace(shape: tuple[int, int], fingerprint: bytes, thread: int) -> Array:
    return np.zeros(shape, np.float32)


def _short(value: object) -> str:
    """A long value, such as a board's rows, gets a few digits that tell it from others."""
    text = str(value)
    return text if len(text) <= 30 else f"(own {hashlib.sha256(text.encode()).hexdigest()[:4]})"
