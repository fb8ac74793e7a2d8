"""What agents know about one game beyond its rules. A game without a playbook still works."""

import functools
import importlib
import threading
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from icegames.envs import Setup, Table
from icegames.envs.core.memory import Array, Struct

_FOLDERS = {
    "icegames.envs.ice_dice.game": "icegames.agents.playbooks.ice_dice",
    "icegames.envs.glacier.game": "icegames.agents.playbooks.glacier",
}


class Playbook(Hashable, Protocol):
    """A module. Its `rate_` kernels give each of `legal[:count]` a rating; the highest is best."""

    def notes_shape(self, setup: Setup) -> tuple[int, int]:
        """The size of the float32 array in which the kernels keep their working."""

    def rate_as_walker(
        self, rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...

    def rate_as_greedy(
        self, rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...


class Playouts(Hashable, Protocol):
    """What search knows of a game: the module `playout` beside its playbook."""

    def rate_for_search(
        self, rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None:
        """The log-odds that each action is the best; minus infinity prunes it. One must stay."""

    def pick(
        self,
        rules: Struct,
        state: Struct,
        legal: Array,
        count: int,
        ratings: Array,
        notes: Array,
        dice: Struct,
    ) -> int:
        """A cheap, sensible action for a playout. `ratings` is scratch space."""

    def appraise(
        self, rules: Struct, state: Struct, payoffs: Array, firsts: Array, notes: Array
    ) -> bool:
        """Whether a playout may stop here. If so, gives each seat's payoff and chance of first."""


class Sketch(NamedTuple):
    """Where a move goes on the board: to a `square`, on a grid `point`, or nowhere."""

    square: list[int] | None = None
    pushed_from: list[int] | None = None  # if it moves another player's token
    survival: float | None = None  # the chance to live through it, if that is in doubt
    point: list[int] | None = None
    turns: int = 0
    units: Sequence[list[int]] = ()
    sinks: Sequence[list[int]] = ()


class Commentary(Protocol):
    """A game for people: the module `commentary`. `after` is just after, and may await a roll."""

    TITLE: str
    RULES_IN_BRIEF: tuple[str, ...]

    def sketch(self, before: Table, action: int, after: Table) -> Sketch: ...

    def tell_move(self, before: Table, action: int, after: Table) -> list[str]: ...

    def tell_roll(self, before: Table, outcome: int, after: Table) -> list[str]: ...


def chapter(setup: Setup, name: str) -> Any:
    """A module of the game's folder, or None. Each is apart so that it compiles only if used."""
    folder = _FOLDERS.get(setup.module)
    return folder and importlib.import_module(f"{folder}.{name}")


def playbook_for(setup: Setup) -> Playbook | None:
    return cast(Playbook | None, chapter(setup, "playbook"))


def playouts_for(setup: Setup) -> Playouts | None:
    return cast(Playouts | None, chapter(setup, "playout"))


def commentary_for(setup: Setup) -> Commentary:
    return cast(Commentary, chapter(setup, "commentary"))


def notes_for(setup: Setup) -> Array:
    """This thread's notes. They only save work, so all agents of a set-up can share them."""
    playbook = playbook_for(setup)
    shape = (0, 0) if playbook is None else playbook.notes_shape(setup)
    return _notes(shape, setup.fingerprint, threading.get_ident())


@functools.lru_cache(maxsize=16)
def _notes(shape: tuple[int, int], fingerprint: bytes, thread: int) -> Array:
    return np.zeros(shape, np.float32)
