"""What a network is shown: the plain observation, or a description of each legal move."""

import functools
from collections.abc import Callable, Hashable
from typing import NamedTuple, Protocol, cast

import numpy as np
from gymnasium import spaces

from icegames.envs.adapters.positions import Positions
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.validation import one_of
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.core.setup import Setup
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import Struct


class Features(Hashable, Protocol):
    """The `features` module beside a game's playbook."""

    CODES: int  # how many of a move's first numbers are codes to look up

    def move_shape(self, setup: Setup) -> tuple[int, int]: ...

    def code_table(self, setup: Setup) -> Array: ...

    def nearness(self, rules: Struct, state: Struct, seat: int, workspace: Array) -> float: ...

    def describe_moves(
        self,
        rules: Struct,
        state: Struct,
        seat: int,
        legal: Array,
        count: int,
        out: Array,
        codes: Array,
        workspace: Array,
    ) -> int: ...


def features_for(setup: Setup) -> Features | None:
    return cast(Features | None, getattr(setup.game, "move_features", None))


class Sight(NamedTuple):
    """A network chooses among slots, each of which stands for an action."""

    observation: Array  # float32 [games, ...]
    mask: Array  # bool [games, slots]
    actions: Array | None = None  # [games, slots]; None if the slots are the actions themselves

    def actions_for(self, slots: Array) -> Array:
        return slots if self.actions is None else self.actions[np.arange(len(slots)), slots]


class PlainView:
    """The environment's own observation and actions."""

    name = "plain"

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.space, self.slots = setup.vector_space(), setup.action_count

    def look(self, positions: Positions, seats: Array) -> Sight:
        return Sight(positions.observation(seats), positions.action_mask(seats).view(bool))


class MoveView:
    """`[slots, numbers]`: a row for each legal move, ending in a 1. Unused rows are zeros.

    The columns that the space bounds hold codes, for a network to look up.
    """

    name = "moves"

    def __init__(self, setup: Setup) -> None:
        features = features_for(setup)
        if features is None:
            raise IceGamesError(f"{setup.id} cannot describe its moves. Use the 'plain' view.")
        self.setup, self._table = setup, features.code_table(setup)
        self.slots, numbers = features.move_shape(setup)
        high = np.full((self.slots, numbers + 1), np.inf, np.float32)
        low = -high
        low[:, : features.CODES], high[:, : features.CODES] = 0, self._table.max(initial=1)
        self.space = spaces.Box(low, high)

    def look(self, positions: Positions, seats: Array) -> Sight:
        setup, count = self.setup, len(positions)
        moves = np.zeros((count, *self.space.shape), np.float32)
        actions = np.full((count, self.slots), -1)
        games = (setup.rules, positions.states, positions.rows, positions.seats(seats))
        describe = _describer(setup.game, features_for(setup))
        describe(*games, setup.new_action_list(), self._table, setup.workspace(), moves, actions)
        return Sight(moves, moves[:, :, -1] > 0, actions)


View = PlainView | MoveView


def make_view(name: str, setup: Setup) -> View:
    return (
        MoveView(setup) if one_of("view", name, ("plain", "moves")) == "moves" else PlainView(setup)
    )


def nearness(positions: Positions, seats: Array) -> Array:
    """How much of the task a seat has done, from about 0 to 1: the potential for shaping."""
    setup, values = positions.setup, np.zeros(len(positions))
    if features := features_for(setup):
        games = (setup.rules, positions.states, positions.rows, positions.seats(seats))
        _gauge(features)(*games, setup.workspace(), values)
    return values


@functools.cache
def _describer(game: Game, features: Features) -> Callable[..., None]:
    @entry
    def describe(
        rules: Array,
        states: Array,
        rows: Array,
        seats: Array,
        legal: Array,
        codes: Array,
        workspace: Array,
        moves: Array,
        actions: Array,
    ) -> None:
        for i in range(len(rows)):
            rule, state, seat = rules[0], states[rows[i]], seats[i]
            acting = state.ending == NOT_OVER and state.player == seat
            count = game.legal_actions(rule, state, legal) if acting else 0
            count = features.describe_moves(
                rule, state, seat, legal, count, moves[i], codes, workspace
            )
            for slot in range(count):
                actions[i, slot] = legal[slot]
            for slot in range(max(count, 1)):
                moves[i, slot, -1] = 1

    return describe


@functools.cache
def _gauge(features: Features) -> Callable[..., None]:
    @entry
    def gauge(
        rules: Array, states: Array, rows: Array, seats: Array, workspace: Array, values: Array
    ) -> None:
        for i in range(len(rows)):
            values[i] = features.nearness(rules[0], states[rows[i]], seats[i], workspace)

    return gauge
