"""Many games in play: the one engine under the batch, the one-seat envs and evaluation."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array, OwnsArrays
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.locks import Lock
from icegames.envs.common.validation import require
from icegames.envs.core.game import FORFEITED, NOT_OVER
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import RESTART, STAY


class Games(OwnsArrays):
    """Games and their dice, one stream each. Any of them can be moved, and none restarts itself.

    Actions are the game's own, whatever the view.
    """

    def __init__(self, setup: Setup, dice: Array, start: bool = True) -> None:
        self.setup, self.dice = setup, dice
        self.states, self.lock = setup.new_states(len(dice)), Lock()
        if start:
            self.restart(self.positions())

    def positions(self, rows: Array | None = None) -> Positions:
        """Some of the games (a list of indices or a Boolean mask), or all of them."""
        everything = Positions(self.setup, self.states, lock=self.lock)
        return everything if rows is None else everything.subset(rows)

    def unfinished(self) -> Positions:
        return self.positions(self.states["ending"] == NOT_OVER)

    def play(self, games: Positions, actions: Any) -> None:
        """Make one move in each of `games`, or raise and make none."""
        with self.lock:
            self._advance(games, games.checked(actions))

    def restart(self, games: Positions) -> None:
        self._advance(games, np.full(len(games), RESTART))

    def load(self, row: int, table: Table) -> None:
        """Put a table's game in one row, and roll if it is at a chance step."""
        with self.lock:
            self.states[row] = table.states[0]
            self._advance(self.positions(np.array([row])), np.array([STAY]))

    def _advance(self, games: Positions, actions: Array) -> None:
        if games.states is not self.states:
            raise ValueError("These positions belong to other games.")
        with self.lock:
            self.setup.loops.advance(self.setup.rules, self.states, self.dice, games.rows, actions)


def forfeit(games: Positions) -> None:
    """End each game against the player to act. Its scores then rank them last and fine them."""
    with games.lock:
        games.states["ending"][games.rows] = FORFEITED


def forfeit_for(game: Positions, action: int, on_illegal: str) -> None:
    """Say which rule a masked action breaks in one game: raise, or warn and forfeit."""
    problem = str(game.table(0).problem_with(action))
    if on_illegal == "raise":
        raise IllegalActionError(problem)
    warnings.warn(f"{problem} They forfeit the game.", stacklevel=4)
    forfeit(game)


def loaded(setup: Setup, position: Mapping[str, Any] | Table) -> Table:
    """A checked position, or a table, to play on from."""
    if isinstance(position, Table):
        same = position.setup is setup or position.setup.fingerprint == setup.fingerprint
        require(same, "That table has another game or other options.")
        require(not position.is_over, "That table's game is finished.")
        return position
    table = Table(setup)
    table.load(position)
    return table


def position_option(setup: Setup, options: Mapping[str, Any] | None) -> Table | None:
    """The position among `reset`'s options, checked; None if there is none."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise IceGamesError(f"reset's options are a dict; got {brief(options)}.")
    for name in options.keys() - {"position"}:
        message = f"reset() ignores the unknown option {brief(name)}; it knows only 'position'."
        warnings.warn(message, stacklevel=3)
    if "position" not in options:
        return None
    return loaded(setup, options["position"])
