"""Many games at once, as agents see them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array, OwnsArrays, snapshot
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.locks import Lock
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.reading import Scores, scores_of
from icegames.envs.core.setup import Setup
from icegames.envs.core.views import NO_ACTION
from icegames.envs.jit.memory import take_records


class Observed(NamedTuple):
    observation: Array  # float32 [games, ...]
    mask: Array  # int8 [games, actions]
    actions: Array  # [games, actions]: the game's action for each; no columns if they are the same

    def game_actions(self, actions: Array) -> Array:
        return self.actions[np.arange(len(actions)), actions] if self.actions.size else actions


class Afterstates(NamedTuple):
    """One entry for each legal move of each game, in that order."""

    positions: "Positions"  # just after the move, and before any roll
    game: Array  # int64: the index of the game that the move was made in
    action: Array  # int64


class Positions(OwnsArrays):
    """Many games without their dice. Those of an env or a batch change as its games move.

    A `seat` is one seat, an int array with one for each game, or None for `player`. A `view` is by
    default that of the env, and so are the actions.
    """

    def __init__(
        self,
        setup: Setup,
        states: Array,
        rows: Array | None = None,
        lock: Lock | None = None,
        moves_unlocked: bool = False,
    ) -> None:
        self.setup, self.states = setup, states
        self.lock, self._moves_unlocked = lock or Lock(), moves_unlocked  # see `steady_states`
        self.rows: Array = np.arange(len(states)) if rows is None else rows

    def __len__(self) -> int:
        return len(self.rows)

    def steady_states(self) -> Array:
        """`states` that no other thread moves while the caller holds `lock`.

        Kernels check no bounds, so one that met a half-made move could crash the process. A batch
        holds the lock as it steps. For an AEC env that would be too slow, so it `moves_unlocked`
        and keeps the GIL instead. Its one state is copied here.
        """
        return snapshot(self.states) if self._moves_unlocked else self.states

    def run(self, kernel: Callable[..., Any], *arguments: object) -> Any:
        """Call `kernel(rules, states, rows, *arguments)`, which must only read the states."""
        with self.lock:
            return kernel(self.setup.rules, self.steady_states(), self.rows, *arguments)

    def subset(self, which: Array | slice) -> "Positions":
        """Some of the games, by indices, a Boolean mask or a slice."""
        return self._share(self.setup, np.ascontiguousarray(self.rows[which]))

    def with_view(self, view: str | None) -> "Positions":
        """The same games in another view."""
        setup = self.setup.with_view(view)
        return self if setup is self.setup else self._share(setup, self.rows)

    def table(self, index: int) -> Table:
        """A copy of one game."""
        row = self.rows[index]
        with self.lock:
            return Table(self.setup, self.states[row : row + 1])

    @property
    def player(self) -> Array:
        """int64 `[games]`: the seat that is to act, or whose roll is pending."""
        return self._field("player")

    @property
    def chances(self) -> Array:
        """int64 `[games]`: the outcomes of the pending chance step; 0 if none is pending."""
        return self._field("chances")

    @property
    def board(self) -> Array:
        """int64 `[games]`: an index in `boards`, a generated board's seed, or 0 for the only board.

        It is -1 before the draw, and for a generated board that was loaded from a position dict.
        """
        return self._field("board_number")

    @property
    def is_over(self) -> Array:
        """bool `[games]`."""
        over: Array = self.ending != NOT_OVER
        return over

    @property
    def ending(self) -> Array:
        return self._field("ending")

    def observation(self, seat: int | Array | None = None, view: str | None = None) -> Array:
        """float32 `[games, ...]`: what `seat` sees."""
        return self.with_view(view)._draw(self.seats(seat)).observation

    def action_mask(self, seat: int | Array | None = None, view: str | None = None) -> Array:
        """int8 `[games, actions]`. A seat that is not to act has one do-nothing action."""
        games, seats = self.with_view(view), self.seats(seat)
        return games._draw(seats).mask if games.setup.observer.own_actions else self._mask(seats)

    def observed(self, seat: int | Array | None = None) -> Observed:
        seats = self.seats(seat)
        seen = self._draw(seats)
        if self.setup.observer.own_actions:
            return seen
        return Observed(seen.observation, self._mask(seats), seen.actions)

    def payoffs(self) -> Array:
        """float64 `[games, players]`: all the reward earned so far, without shaping."""
        return self.scores().payoffs

    def scores(self) -> Scores:
        with self.lock:
            return scores_of(self.setup, self.steady_states(), self.rows)

    def potentials(self, seats: Array) -> Array:
        setup, values = self.setup, np.empty(len(self))
        self.run(setup.loops.potentials, self.seats(seats), setup.workspace(len(self)), values)
        return values

    def afterstates(self) -> Afterstates:
        """The result of every legal move, as new games. One with nobody to act gives none."""
        with self.lock:
            now = Positions(self.setup, self.steady_states(), self.rows)
            seen = now.observed() if self.setup.observer.own_actions else None
            mask = seen.mask if seen else now.action_mask()
            mask[now.is_over | (now.chances > 0)] = 0
            game, action = np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])
            moves = seen.actions[game, action] if seen else action
            return Afterstates(after(now.subset(game), self.setup.loops.play, moves), game, action)

    def game_actions(self, actions: Any, offered: Array | None = None) -> Array:
        """Actions of the view as the game's own. `offered` is `observed().actions`, if at hand."""
        count = self.setup.observer.own_actions
        array = self.whole_numbers(actions)
        if not count or not len(self):
            return array
        offered = self.observed().actions if offered is None else offered
        inside = (array >= 0) & (array < count)
        moves = np.where(inside, offered[np.arange(len(self)), array * inside], NO_ACTION)
        if moves[index := int(moves.argmin())] == NO_ACTION:
            raise self._refusal(index, int(array[index]))
        return moves

    def checked(self, actions: Any) -> Array:
        """The game's own `actions` as a new int64 array, if there is a legal one for each game."""
        array = self.whole_numbers(actions)
        own, setup = array.astype(np.int64), self.setup
        if (index := self.run(setup.loops.first_illegal, own, setup.action_count)) >= 0:
            raise self.with_view("plain")._refusal(index, int(array[index]))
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

    def _share(self, setup: Setup, rows: Array) -> "Positions":
        return Positions(setup, self.states, rows, self.lock, self._moves_unlocked)

    def _field(self, name: str) -> Array:
        with self.lock:
            values: Array = self.states[name][self.rows]
        return values

    def _mask(self, seats: Array) -> Array:
        """Of the game's own actions."""
        setup, masks = self.setup, np.empty((len(self), self.setup.action_count), np.int8)
        self.run(setup.loops.write_masks, seats, masks, setup.new_action_list())
        return masks

    def _draw(self, seats: Array) -> Observed:
        """The mask has no columns unless the view has actions of its own."""
        setup, observer, count = self.setup, self.setup.observer, len(self)
        out = np.empty((count, observer.size), np.float32)
        masks = np.empty((count, observer.own_actions), np.int8)
        actions = np.empty(masks.shape, np.int64)
        tools = observer.new_tools(setup.workspace(len(self)))
        self.run(observer.loops.observe, seats, tools, observer.blank, out, masks, actions)
        return Observed(out.reshape(count, *observer.shape), masks, actions)

    def _refusal(self, index: int, action: int) -> IllegalActionError:
        row = int(self.rows[index])
        return IllegalActionError(f"Game {row}: {self.table(index).problem_with(action)}", row)


def after(games: Positions, step: Callable[..., None], numbers: Array) -> Positions:
    """Copies of `games`, each after one move or roll. Nothing checks that it is legal.

    Args:
        games: They are left as they were.
        step: The set-up's `loops.play` or `loops.roll`.
        numbers: Integers, `[games]`: the game's own actions, or the outcomes.
    """
    with games.lock:
        states = take_records(games.steady_states(), games.rows)
    step(games.setup.rules, states, numbers.astype(np.int64))
    return Positions(games.setup, states)
