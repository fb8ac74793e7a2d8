"""A game together with one choice of its options."""

import functools
import hashlib
import importlib
import math
import numbers
import threading
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import one_of, validated
from icegames.envs.core.game import Game
from icegames.envs.core.loops import Loops
from icegames.envs.core.observer import Observer

# What a learner is shown and paid, with the defaults. These are no part of the game.
LEARNING_AIDS = {"view": "plain", "shaping": 0.0, "gamma": 0.99}


class Setup:
    """A game and its checked options, from `make_setup`. It never changes, so it may be shared.

    Attributes:
        id: The versioned name, such as "ice_dice-v0".
        name: The name without the version.
        players: The number of seats.
        view: How positions are shown: "plain", "compact", "planes" or "moves".
        shaping: The weight of the potential in environments' rewards; 0 for none.
        gamma: The discount that shaping assumes for each of a seat's own decisions.
    """

    def __init__(self, module: str, options: Mapping[str, Any]) -> None:
        self.game = cast(Game, importlib.import_module(module))
        own = {name: value for name, value in options.items() if name not in LEARNING_AIDS}
        self.options = validated(self.game.Options, own, "option")
        self.name = self.game.NAME
        self.id = f"{self.name}-v{self.game.VERSION}"
        self.players = self.options.players
        self.rules = self.game.build_rules(self.options)
        self.fingerprint = hashlib.sha256(self.id.encode() + self.rules.tobytes()).digest()
        self.loops = Loops(self.game)
        self.action_count = self.game.action_count(self.options)  # the game's, whatever the view
        self.has_potential = hasattr(self.game, "potential")
        self._workspace_shapes: dict[int, tuple[int, int]] = {}
        self._observers: dict[str, Observer] = {}
        self._set_aids(**{name: options.get(name, value) for name, value in LEARNING_AIDS.items()})

    def _set_aids(self, view: str, shaping: float, gamma: float) -> None:
        self.view = one_of("view", view, tuple(self.game.VIEWS))
        if view not in self._observers:
            self._observers[view] = Observer(self.game, self.options, view)
        self.observer = self._observers[view]
        self.shaping, self.gamma = _number("shaping", shaping), _number("gamma", gamma)
        if not 0 <= gamma <= 1:
            raise IceGamesError(f"gamma is from 0 to 1; got {brief(gamma)}.")
        if shaping and not self.has_potential:
            raise IceGamesError(f"{self.id} has no potential for shaping.")

    @property
    def module(self) -> str:
        return self.game.__name__

    @property
    def aids(self) -> dict[str, Any]:
        return {"view": self.view, "shaping": self.shaping, "gamma": self.gamma}

    @property
    def plain(self) -> "Setup":
        """The same game with the plain view, whose actions are the game's own, and no shaping."""
        return self if self.aids == LEARNING_AIDS else self.with_options(**LEARNING_AIDS)

    def option_values(self) -> dict[str, Any]:
        """The game's options, JSON-ready, with the contents of any file in place of its path."""
        return self.options.stored()

    def in_words(self) -> str:
        """The game, and the options that are not the defaults."""
        defaults = Setup(self.module, {}).options.model_dump()
        changes = [f"{k}={_short(v)}" for k, v in self.option_values().items() if v != defaults[k]]
        return f"{self.name} with {', '.join(changes)}" if changes else self.name

    def with_options(self, **changes: Any) -> "Setup":
        """A set-up like this one, with some options, or the view, shaping or gamma, changed."""
        if changes.keys() - LEARNING_AIDS.keys():
            return Setup(
                self.module, self.options.changed(self.option_values() | self.aids, changes)
            )
        twin = object.__new__(Setup)  # the rules stay the same, so they are shared
        vars(twin).update(vars(self))
        twin._set_aids(**self.aids | changes)
        return twin

    def with_view(self, view: str | None) -> "Setup":
        return self if view is None or view == self.view else self.with_options(view=view)

    def differences(self, other: "Setup", ignoring: tuple[str, ...] = ()) -> str:
        """In words, how this differs from `other` as a task; "" if it does not."""
        if self.id != other.id:
            return f"{self.id}, not {other.id}"
        if self.options == other.options:
            return ""
        ours, theirs = self.options.model_dump(), other.options.model_dump()
        found = []
        for name, value in ours.items():
            if name in (*ignoring, *self.options.incidental) or value == theirs[name]:
                continue
            instead = self.options.replaces.get(name)
            if instead and theirs[name] is None:
                found.append(
                    f"{name}={brief(value, 40)}, not {instead}={brief(theirs[instead], 40)}"
                )
            # A shipped name and a file with the same contents are the same task.
            elif not (instead and value is None) and not self._plays_alike(name, theirs[name]):
                found.append(f"{name}={brief(value, 40)}, not {brief(theirs[name], 40)}")
        return "; ".join(found)

    def _plays_alike(self, option: str, value: object) -> bool:
        try:
            return self.with_options(**{option: value}).fingerprint == self.fingerprint
        except IceGamesError:
            return False

    def new_states(self, count: int) -> Array:
        return self.game.State.zeros(count, self.options.squares)

    def new_action_list(self) -> Array:
        """Room for `legal_actions`, with a spare slot so that it may write before it counts."""
        return np.zeros(self.action_count + 1, np.int64)

    def workspace(self, games: int = 1) -> Array:
        """This thread's scratch array for the game's geometry. What it keeps only saves work."""
        kept = _kept_workspace(self.fingerprint, threading.get_ident())
        if not kept or len(kept[0]) < self._workspace_shape(games)[0]:
            kept[:] = [self.new_workspace(games=games)]
        return kept[0]

    def new_workspace(self, most_rows: int = 2**62, games: int = 1) -> Array:
        if kind := getattr(self.game, "Workspace", None):
            return cast(Array, kind.zeros(1, self.options.squares))
        rows, columns = self._workspace_shape(games)
        return np.zeros((min(rows, most_rows), columns), np.float32)

    def _workspace_shape(self, games: int) -> tuple[int, int]:
        games = 1 << (games - 1).bit_length()  # so that a growing batch seldom loses its maps
        if games not in self._workspace_shapes:
            shape = getattr(self.game, "workspace_shape", lambda *_: (0, 0))
            self._workspace_shapes[games] = shape(self.options, games)
        return self._workspace_shapes[games]

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.module, self.option_values() | self.aids)  # modules do not pickle

    def __deepcopy__(self, memo: object) -> "Setup":
        return self

    def __repr__(self) -> str:
        return f"Setup({self.id}, {self.option_values()})"


@functools.lru_cache(maxsize=16)
def _kept_workspace(fingerprint: bytes, thread: int) -> list[Array]:
    return []


def _number(name: str, value: Any) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value)):
        raise IceGamesError(f"{name} is a number; got {brief(value)}.")
    return float(value)


def _short(value: object) -> str:
    """A long value, such as a board's rows, gets a few digits that tell it from others."""
    text = str(value)
    return text if len(text) <= 30 else f"(own {hashlib.sha256(text.encode()).hexdigest()[:4]})"
