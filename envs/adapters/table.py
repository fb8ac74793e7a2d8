"""One game with no dice of its own: the caller decides every roll."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.validation import require, whole_number
from icegames.envs.core.game import NOT_OVER, Position
from icegames.envs.core.setup import Setup
from icegames.envs.jit.memory import copy_records
from icegames.envs.render.scene import Scene

_ONLY_ROW = np.zeros(1, np.int64)


class Table:
    """For planners, replays and tests. Chance steps wait until `roll` resolves them."""

    def __init__(self, setup: Setup, states: Array | None = None) -> None:
        self.setup = setup
        if states is None:
            self.states = setup.new_states(1)
            setup.loops.clear(setup.rules, self.states)
        else:
            self.states = copy_records(states)

    def copy(self) -> "Table":
        return Table(self.setup, self.states)

    @property
    def chances(self) -> int:
        """How many equally likely outcomes the pending chance step has; 0 if none is pending."""
        return int(self.states["chances"][0])

    @property
    def player(self) -> int:
        return int(self.states["player"][0])

    @property
    def is_over(self) -> bool:
        return bool(self.states["ending"][0] != NOT_OVER)

    def roll(self, outcome: int) -> None:
        """Resolve the pending chance step. A die's outcome is its face minus 1."""
        require(self.chances, "No chance step is pending.")
        number = whole_number(outcome)
        require(
            number is not None and 0 <= number < self.chances,
            f"This chance step has outcomes 0 to {self.chances - 1}; got {brief(outcome)}.",
        )
        self.setup.loops.roll(self.setup.rules, self.states, number)

    def legal_actions(self) -> list[int]:
        if self.chances or self.is_over:
            return []
        setup, seats = self.setup, np.full(1, self.player)
        mask = np.empty((1, setup.action_count), np.int8)
        setup.loops.write_masks(
            setup.rules, self.states, _ONLY_ROW, seats, mask, setup.new_action_list()
        )
        actions: list[int] = np.flatnonzero(mask).tolist()
        return actions

    def play(self, action: int) -> None:
        if problem := self.problem_with(action):
            raise IllegalActionError(problem)
        self.setup.loops.play(self.setup.rules, self.states, int(action))

    def problem_with(self, action: object) -> str | None:
        """Why `action` cannot be played now, or None if it can."""
        number, setup = whole_number(action), self.setup
        if number is None or not 0 <= number < setup.action_count:
            last = setup.action_count - 1
            return f"An action is an integer from 0 to {last}; got {brief(action)}."
        if self.is_over:
            return "The game is over."
        if self.chances:
            return "A chance step is pending. Call roll() first."
        if number in self.legal_actions():
            return None
        rule = setup.game.objection(setup.options, self.position(), number)
        return f"player_{self.player} cannot {self.describe(number)} (action {number}): {rule}."

    def describe(self, action: int) -> str:
        """An action of the player to act, in words."""
        require(
            not self.is_over and whole_number(action) in range(self.setup.action_count),
            f"{brief(action)} is not an action in this position.",
        )
        return self.setup.game.describe(self.setup.options, self.position(), int(action))

    def payoffs(self) -> list[float]:
        """All the reward that each seat has earned so far."""
        return self._score()[0]

    def standings(self) -> list[int]:
        return self._score()[1]

    def ranks(self) -> list[int]:
        """1 for the best, with ties sharing a rank; 0 until known."""
        return self._score()[2]

    def position(self) -> Position:
        require(not self.chances, "A chance step is pending. Call roll() first.")
        setup = self.setup
        return {"game": setup.id, **setup.game.to_position(setup.options, self.states[0])}

    def load(self, position: Mapping[str, Any]) -> None:
        """Play on from a position. A bad one raises and changes nothing."""
        setup = self.setup
        if not isinstance(position, Mapping):
            raise IceGamesError(f"A position is a dict; got {brief(position)}.")
        game, phase = position.get("game"), position.get("phase")
        require(
            isinstance(game, str) and game == setup.id,
            f"This position's 'game' is {brief(game)}, and it must be {setup.id!r}.",
        )
        require(
            position.get("outcome") is None and not (isinstance(phase, str) and phase == "over"),
            "This position's game is finished, so there is nothing to play on from.",
        )
        states = setup.new_states(1)
        setup.game.from_position(setup.options, position, states[0])
        setup.loops.resume(setup.rules, states)
        self.states = states

    def scene(self) -> Scene:
        scene: Scene = self.setup.game.scene(self.setup.options, self.position())
        return scene

    def _score(self) -> tuple[list[float], list[int], list[int]]:
        shape = (1, self.setup.players)
        payoffs, standings, ranks = np.empty(shape), np.empty(shape, int), np.empty(shape, int)
        self.setup.loops.score(self.setup.rules, self.states, _ONLY_ROW, payoffs, standings, ranks)
        return payoffs[0].tolist(), standings[0].tolist(), ranks[0].tolist()
