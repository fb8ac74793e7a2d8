"""Reading states without changing them: many at a time, or one with little overhead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from icegames.envs.common.arrays import Array, snapshot
from icegames.envs.core.game import KEY_WORDS
from icegames.envs.core.setup import Setup
from icegames.envs.jit.compile import without_dispatch

ONLY_ROW = np.zeros(1, np.int64)


class Scores(NamedTuple):
    """Each is `[games, players]`."""

    payoffs: Array  # all reward earned so far
    standings: Array  # a place, PLAYING or OUT
    ranks: Array  # 0 until known


def scores_of(setup: Setup, states: Array, rows: Array) -> Scores:
    shape = (len(rows), setup.players)
    scores = Scores(np.empty(shape), np.empty(shape, np.int64), np.empty(shape, np.int64))
    setup.loops.score(setup.rules, states, rows, *scores)
    return scores


def scorer_of(setup: Setup, states: Array) -> Callable[[], Scores]:
    """A quick `scores_of` for one game. Each call rewrites the same `[players]` arrays."""
    scores = scores_of(setup, states, ONLY_ROW)
    arrays, own = (setup.rules, states, ONLY_ROW, *scores), Scores(*(part[0] for part in scores))
    kernel = without_dispatch(setup.loops.score, *arrays)

    def score() -> Scores:
        kernel(*arrays)
        return own

    return score


class Reader:
    """Reads a length-1 array of states. Its kernels skip Numba's type checks, which cost the most.

    It has scratch arrays, so each thread needs its own: use `reader_for`.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._observer = setup, setup.observer
        self._tools = setup.observer.new_tools(setup.workspace())
        self._seats, self._number = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._actions = np.zeros((1, setup.observer.own_actions), np.int64)
        self._mask = np.zeros((1, setup.observer.action_count), np.int8)
        self._key = np.zeros(KEY_WORDS, np.int64)
        self._code: dict[object, Callable[..., int]] = {}

    def observation(self, states: Array, seat: int | None) -> Array:
        observer, out = self._observer, np.empty((1, self._observer.size), np.float32)
        self._seats[0] = -1 if seat is None else seat
        tools = (self._seats, self._tools, observer.blank, out, self._mask, self._actions)
        self._call(observer.loops.observe, self._setup.rules, states, ONLY_ROW, *tools)
        return out.reshape(observer.shape)

    def action_mask(self, states: Array) -> Array:
        if self._observer.own_actions:
            self.observation(states, None)
        else:
            self._write_mask(states, -1)
        mask: Array = self._mask[0].copy()
        return mask

    def observed(self, states: Array, seat: int) -> tuple[Array, Array]:
        """A seat's observation and mask."""
        observation = self.observation(states, seat)
        if not self._observer.own_actions:
            self._write_mask(states, seat)
        return observation, self._mask[0].copy()

    def game_actions(self, states: Array) -> Array:
        """The game's action for each of the view's own. It is stale after the next call."""
        self.observation(states, None)
        actions: Array = self._actions[0]
        return actions

    def key(self, states: Array) -> bytes:
        count = self._call(self._setup.loops.write_key, self._setup.rules, states, self._key)
        return self._key[:count].tobytes()

    def stepped(self, states: Array, step: Callable[..., None], number: int) -> Array:
        """A copy of `states` after a legal action or outcome. `step` is `loops.play` or `roll`."""
        states, self._number[0] = snapshot(states), number
        self._call(step, self._setup.rules, states, self._number)
        return states

    def _write_mask(self, states: Array, seat: int) -> None:
        self._seats[0], setup = seat, self._setup
        arrays = (ONLY_ROW, self._seats, self._mask, self._tools.legal)
        self._call(setup.loops.write_masks, setup.rules, states, *arrays)

    def _call(self, kernel: Callable[..., object], *arguments: object) -> int:
        if kernel not in self._code:
            self._code[kernel] = without_dispatch(kernel, *arguments)  # type: ignore[assignment]
        return self._code[kernel](*arguments)


def reader_for(setup: Setup) -> Reader:
    kept = setup.observer.of_thread
    if not hasattr(kept, "reader"):
        kept.reader = Reader(setup)
    reader: Reader = kept.reader
    return reader
