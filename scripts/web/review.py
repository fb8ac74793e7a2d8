"""Looking back on a game: how each player's prospects went, the mistakes, and the luck."""

import math
import time
import weakref
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from icegames.envs import Positions, Table
from icegames.envs.adapters.records import replay
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require
from icegames.scripts.web.open_game import OpenGame
from icegames.scripts.web.plies import Ply
from icegames.scripts.web.rating import rater_for, source_of
from icegames.scripts.web.views import Json, moves

_MISTAKES = 5
_SMALLEST_MISTAKE = 0.002  # in expected reward
_MAX_CHANCES = 400  # a chance step with more outcomes counts as "rest", and not as luck


class _PlyReview(NamedTuple):
    """What the review found of one ply."""

    cost: float  # the expected reward that the mover gave away
    luck: Array  # `[players]`: the reward that its rolls added
    prospects: Array  # from `_prospects`, after the ply


_REVIEWED: weakref.WeakKeyDictionary[Table, _PlyReview] = weakref.WeakKeyDictionary()


def review(game: OpenGame, patience: float = math.inf) -> Json:
    """If that takes over `patience` seconds, only how far it got. Asked again, it goes on."""
    history, deadline = game.history, time.monotonic() + patience
    require(played := len(history) - 1, "No move has been made yet.")
    for at, (before, ply) in enumerate(pairwise(history), 1):
        if ply.table not in _REVIEWED:
            _REVIEWED[ply.table] = _review_ply(before.table, ply)
            if time.monotonic() > deadline:
                return {"reviewed": at, "last": played}
    costs, luck, later = zip(*(_REVIEWED[ply.table] for ply in history[1:]), strict=True)
    firsts, rewards = np.stack([_prospects(history[0].table), *later], axis=1)
    movers = [ply.table.player for ply in history[:-1]]
    skill = 0 - np.bincount(movers, costs, game.setup.players)
    worst = sorted(range(played), key=lambda at: -costs[at])[:_MISTAKES]
    return {
        **source_of(game.setup),
        "last": played,
        "curves": [list(enumerate(curve)) for curve in firsts.T.tolist()],
        "rewards": [list(enumerate(curve)) for curve in rewards.T.tolist()],
        "mistakes": [
            _mistake(game, at, costs[at]) for at in worst if costs[at] > _SMALLEST_MISTAKE
        ],
        "players": _shares(rewards[0], np.sum(luck, axis=0), skill, rewards[-1]),
    }


def _review_ply(before: Table, ply: Ply) -> _PlyReview:
    """A roll's luck is the value after it, less the mean value over all its outcomes."""
    assert ply.action is not None
    luck, rolls = np.zeros(before.setup.players), iter(ply.rolls)
    for step in replay(before.copy(), [ply.action], lambda _: next(rolls)):
        if step.roll is not None and step.before.chances <= _MAX_CHANCES:
            rewards = [_reward_after(step.before, roll) for roll in range(step.before.chances)]
            luck += rewards[step.roll] - np.mean(rewards, axis=0)
    return _PlyReview(rater_for(before.setup).cost(before, ply.action), luck, _prospects(ply.table))


def _reward_after(table: Table, roll: int) -> Array:
    after = table.copy()
    after.roll(roll)
    _, rewards = _prospects(after)
    return np.asarray(rewards)


def _prospects(table: Table) -> Array:
    """`[2, players]`: each seat's probability of first place, and its expected reward."""
    if table.is_over:
        return np.array([np.equal(table.standings(), 1), table.payoffs()])
    return np.array(rater_for(table.setup).values(Positions(table.setup, table.states)))[:, 0]


def _mistake(game: OpenGame, at: int, cost: float) -> Json:
    """`cost` is in expected reward, and `loss` in the probability of first place."""
    table, action = game.table_at(at), game.history[at + 1].action
    assert action is not None
    best = next(iter(ratings := rater_for(game.setup).rate(table)))
    loss = ratings[best].place_chances[0] - ratings[action].place_chances[0]
    words: Json = {"played": table.describe(action), "better": table.describe(best)}
    words["moves"] = moves(table, [action, best])
    return {"at": at, "seat": table.player, "cost": cost, "loss": loss, **words}


def _shares(start: Array, luck: Array, skill: Array, result: Array) -> list[Json]:
    """For each seat, parts that add up to its result.

    The `rest` is what the others' moves did, with any error of the estimates.
    """
    parts = {"start": start, "luck": luck, "skill": skill}
    parts |= {"rest": result - start - luck - skill, "result": result}
    return [{name: float(part[seat]) for name, part in parts.items()} for seat in range(len(start))]
