"""Many games at once, as agents see them (`Positions`) and as they are played (`Games`)."""

from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import RESTART


class Scores(NamedTuple):
    """Each is `[games, players]`."""

    payoffs: Array  # all reward earned so far
    standings: Array  # a place, PLAYING or OUT
    ranks: Array  # 0 until known


class Positions:
    """A view of the games `rows` of `states`. It holds no dice, and is stale once they move."""

    def __init__(self, setup: Setup, states: Array, rows: Array | None = None) -> None:
        self.setup, self.states = setup, states
        self.rows: Array = np.arange(len(states)) if rows is None else rows

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, which: Array | slice) -> "Positions":
        return Positions(self.setup, self.states, np.ascontiguousarray(self.rows[which]))

    def table(self, index: int) -> Table:
        """A copy of one game."""
        row = self.rows[index]
        return Table(self.setup, self.states[row : row + 1])

    @property
    def player(self) -> Array:
        """Who is to act in each game."""
        players: Array = self.states["player"][self.rows]
        return players

    @property
    def ending(self) -> Array:
        endings: Array = self.states["ending"][self.rows]
        return endings

    def observation(self, seat: int | Array | None = None) -> Array:
        """float32 `[games, size]`, seen from a seat, a seat a game, or by the player to act."""
        setup = self.setup
        zeros = np.zeros((len(self), setup.observation_size), np.float32)
        shown = np.zeros(1, setup.game.SHOWN)
        setup.loops.observe(setup.rules, self.states, self.rows, self.seats(seat), zeros, shown)
        return zeros

    def action_mask(self, seat: int | Array | None = None) -> Array:
        """int8 `[games, actions]`."""
        setup, seats = self.setup, self.seats(seat)
        masks = np.empty((len(self), setup.action_count), np.int8)
        legal = setup.new_action_list()
        setup.loops.write_masks(setup.rules, self.states, self.rows, seats, masks, legal)
        return masks

    def scores(self) -> Scores:
        shape = (len(self), self.setup.players)
        scores = Scores(np.empty(shape), np.empty(shape, np.int64), np.empty(shape, np.int64))
        self.setup.loops.score(self.setup.rules, self.states, self.rows, *scores)
        return scores

    def checked(self, actions: Any) -> Array:
        """`actions` as an int64 array of our own, if there is a legal one for each game."""
        array = self.whole_numbers(actions)
        own, setup = array.astype(np.int64), self.setup
        index = setup.loops.first_illegal(
            setup.rules, self.states, self.rows, own, setup.action_count
        )
        if index >= 0:
            problem = self.table(index).problem_with(int(array[index]))
            raise IllegalActionError(f"Game {self.rows[index]}: {problem}", int(self.rows[index]))
        return own

    def whole_numbers(self, actions: Any) -> Array:
        """`actions` as an integer array, if there is one for each game."""
        try:
            array = np.asarray(actions)
        except (ValueError, TypeError, RuntimeError):
            raise IllegalActionError(f"Actions must be an array; got {brief(actions)}.") from None
        if array.shape != (len(self),):
            raise IllegalActionError(
                f"Give one action for each game, in shape ({len(self)},); got {array.shape}."
            )
        if array.dtype.kind not in "iu" and len(self):
            items = actions if isinstance(actions, list | tuple) else array.tolist()
            index = next((i for i, item in enumerate(items) if type(item) is not int), 0)
            raise IllegalActionError(
                f"Game {self.rows[index]}: actions must have an integer dtype, not {array.dtype}; "
                f"got {brief(items[index])}.",
                int(self.rows[index]),
            )
        return array

    def seats(self, seat: int | Array | None) -> Array:
        if seat is None:
            return self.player
        seats = np.asarray(seat)
        if (
            seats.dtype.kind not in "iu"
            or seats.shape not in ((), (len(self),))
            or ((seats < 0) | (seats >= self.setup.players)).any()
        ):
            raise IceGamesError(
                f"Give a seat from 0 to {self.setup.players - 1}, or one for each of the "
                f"{len(self)} games; got {brief(seat)}."
            )
        return np.full(len(self), seats, np.int64)


class Games:
    """Games and their dice, one stream each. Any of them can be moved, and none restarts itself."""

    def __init__(self, setup: Setup, dice: Array) -> None:
        self.setup, self.dice = setup, dice
        self.states = setup.new_states(len(dice))
        self.restart(self.positions())

    def positions(self, rows: Array | None = None) -> Positions:
        """Some of the games (a list of indices or a Boolean mask), or all of them."""
        everything = Positions(self.setup, self.states)
        return everything if rows is None else everything.subset(rows)

    def unfinished(self) -> Positions:
        return self.positions(self.states["ending"] == NOT_OVER)

    def play(self, games: Positions, actions: Any) -> None:
        """Make one move in each of `games`, or raise and make none."""
        self._advance(games, games.checked(actions))

    def restart(self, games: Positions) -> None:
        self._advance(games, np.full(len(games), RESTART))

    def _advance(self, games: Positions, actions: Array) -> None:
        if games.states is not self.states:
            raise ValueError("These positions belong to other games.")
        self.setup.loops.advance(self.setup.rules, self.states, self.dice, games.rows, actions)
