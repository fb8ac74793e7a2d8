"""What agents know about one game beyond its rules. A game without a playbook still works."""

import importlib
from collections.abc import Hashable
from typing import Protocol, cast

from icegames.envs import Setup
from icegames.envs.core.memory import Array, Record

_PLAYBOOKS = {
    "icegames.envs.ice_dice.game": "icegames.agents.playbooks.ice_dice.playbook",
    "icegames.envs.glacier.game": "icegames.agents.playbooks.glacier.playbook",
}


class Playbook(Hashable, Protocol):
    """A module. Its `rate_` kernels give each of `legal[:count]` a rating; the highest is best."""

    def new_notes(self, setup: Setup) -> Array:
        """A 2-D float32 array in which the kernels keep their working. One for each thread."""

    def rate_as_walker(
        self, rules: Record, state: Record, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...

    def rate_as_greedy(
        self, rules: Record, state: Record, legal: Array, count: int, ratings: Array, notes: Array
    ) -> None: ...


def playbook_for(setup: Setup) -> Playbook | None:
    module = _PLAYBOOKS.get(setup.module)
    return None if module is None else cast(Playbook, importlib.import_module(module))
