"""Replaying many games side by side, which is far quicker than one table after another."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icegames.envs.adapters.positions import Positions, after
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import draw
from icegames.envs.core.setup import Setup

_NONE_LEFT = -1


class Steps(NamedTuple):
    """One roll or move in each of some games."""

    games: Array  # int64: their numbers
    before: Positions  # copies that never change
    taken: Array  # int64: the outcome where `before` waits for a roll, and else the action


def replay_together(
    setup: Setup, actions: Sequence[Sequence[int]], next_roll: Callable[[int, int], int]
) -> Iterator[Steps]:
    """Play each game's `actions` from the start. Nothing checks that they are legal.

    `next_roll` takes a game's number and its chance step's number of outcomes, and gives one.
    """
    left, games = list(map(iter, actions)), np.arange(len(actions))
    now = Positions(setup, Table(setup).states, np.zeros_like(games))
    while len(games):
        chances = now.chances
        pairs = zip(games.tolist(), chances.tolist(), strict=True)
        taken = np.array([next_roll(g, n) if n else next(left[g], _NONE_LEFT) for g, n in pairs])
        goes_on = taken != _NONE_LEFT
        yield Steps(games[goes_on], now.subset(goes_on), taken[goes_on])
        rolls, moves = chances > 0, goes_on & (chances == 0)
        rolled = after(now.subset(rolls), setup.loops.roll, taken[rolls])
        now = joined([rolled, after(now.subset(moves), setup.loops.play, taken[moves])])
        games = np.concatenate([games[rolls], games[moves]])


def joined(parts: Sequence[Positions]) -> Positions:
    """Copies of all their games, in order."""
    dtype = parts[0].states.dtype
    raw = [part.states.view(np.uint8).reshape(-1, dtype.itemsize)[part.rows] for part in parts]
    return Positions(parts[0].setup, np.concatenate(raw).reshape(-1).view(dtype))


def recover_rolls(setup: Setup, actions: Sequence[Sequence[int]], dice: Array) -> list[list[int]]:
    """The rolls of new games, from their actions and their streams as those were at the start."""
    rolls: list[list[int]] = [[] for _ in actions]
    streams = dice.copy().reshape(-1, 1)

    def next_roll(game: int, outcomes: int) -> int:
        rolls[game].append(draw(streams[game], outcomes))
        return rolls[game][-1]

    for _ in replay_together(setup, actions, next_roll):
        pass
    return rolls
