"""What agents know about one game beyond its rules. A game without a playbook still works."""

import functools
import importlib
import threading
from collections.abc import Hashable
from typing import Protocol, cast

import numpy as np

from icegames.envs import Setup
from icegames.envs.core.memory import Array, Record

_PLAYBOOKS = {
    "icegames.envs.ice_dice.game": "icegames.agents.playbooks.ice_dice.playbook",
    "icegames.envs.glacier.game": "icegames.agents.playbooks.glacier.playbook",
}


class Playbook(Hashable, Protocol):
    """A module. Its `rate_` kernels give each of `legal[:count]` a rating; the highest is best."""

    def notes_shape(self, setup: Setup) -> tuple[int, int]:
        """The size of the float32 array in which the kernels keep their working."""

    def rate_as_walker(
        self, rules: Record, state: Record, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...

    def rate_as_greedy(
        self, rules: Record, state: Record, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...


class Playouts(Hashable, Protocol):
    """What search knows of a game: the module `playout` beside its playbook."""

    def rate_for_search(
        self, rules: Record, state: Record, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None:
        """The log-odds that each action is the best; minus infinity prunes it. One must stay."""

    def pick(
        self,
        rules: Record,
        state: Record,
        legal: Array,
        count: int,
        ratings: Array,
        notes: Array,
        dice: Record,
    ) -> int:
        """A cheap, sensible action for a playout. `ratings` is scratch space."""

    def appraise(
        self, rules: Record, state: Record, payoffs: Array, firsts: Array, notes: Array
    ) -> bool:
        """Whether a playout may stop here. If so, gives each seat's payoff and chance of first."""


def playbook_for(setup: Setup) -> Playbook | None:
    module = _PLAYBOOKS.get(setup.module)
    return None if module is None else cast(Playbook, importlib.import_module(module))


def notes_for(setup: Setup) -> Array:
    """This thread's notes. They only save work, so all agents of a set-up can share them."""
    playbook = playbook_for(setup)
    shape = (0, 0) if playbook is None else playbook.notes_shape(setup)
    return _notes(shape, setup.fingerprint, threading.get_ident())


@functools.lru_cache(maxsize=16)
def _notes(shape: tuple[int, int], fingerprint: bytes, thread: int) -> Array:
    return np.zeros(shape, np.float32)


def playouts_for(setup: Setup) -> Playouts | None:
    # Apart from the playbook, so that a change to either does not recompile the other's users.
    module = _PLAYBOOKS.get(setup.module)
    if module is None:
        return None
    return cast(Playouts, importlib.import_module(module.removesuffix("playbook") + "playout"))
