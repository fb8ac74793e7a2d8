"""Each seat's own experience on a batch, as a single-agent learner expects it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.batch import Batch, BatchStep
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array, OwnsArrays
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import require
from icegames.envs.core.game import PLAYING


class Transitions(NamedTuple):
    """The decisions whose results one step made known: at most one for each game and seat."""

    game: Array  # int64 [n]
    seat: Array  # int64 [n]
    observation: Array  # float32 [n, ...]: what the seat saw when it acted
    action_mask: Array  # int8 [n, actions]
    action: Array  # int64 [n]
    reward: Array  # float32 [n]: all that it was paid from then on, with any shaping
    next_observation: Array  # when it is next to act, or as its episode ended
    next_action_mask: Array  # only the do-nothing action, if its episode ended
    terminated: Array  # bool [n]: it has finished or is out, even if others play on
    truncated: Array  # bool [n]: time ran out while it was playing
    extras: dict[str, Array]  # what was given to `step` with the action


class TransitionCollector(OwnsArrays):
    """Steps a batch, and pairs each action with that seat's next observation and summed reward.

    It keeps a copy of one observation for each seat, so the batch may have `copy=False`.

    Args:
        batch: From now on, reset and step it only through this.
    """

    def __init__(self, batch: Batch) -> None:
        require(isinstance(batch, Batch), f"Expected a game's batch; got {brief(batch)}.")
        self.batch, view = batch, batch.setup.observer
        seats, self._games = (batch.games, batch.setup.players), np.arange(batch.games)
        self._observation = np.zeros((*seats, *view.shape), np.float32)
        self._mask = np.zeros((*seats, view.action_count), np.int8)
        self._action, self._reward = np.zeros(seats, np.int64), np.zeros(seats, np.float32)
        self._is_waiting = np.zeros(seats, bool)  # for the result of an action
        self._extras: dict[str, Array] | None = None
        self._step_count = -1

    def reset(
        self,
        seed: int | None = None,
        positions: Sequence[Mapping[str, Any] | Table] | Positions | None = None,
    ) -> BatchStep:
        """`Batch.reset`. Actions whose results are not yet known are dropped."""
        step = self.batch.reset(seed, positions)
        self._is_waiting[:], self._extras = False, None
        self._remember(step)
        return step

    def step(self, actions: Any, **extras: Any) -> tuple[BatchStep, Transitions]:
        """`Batch.step`, and the transitions that it completes, in new arrays.

        Args:
            actions: Integers, `[games]`.
            **extras: Arrays, `[games, ...]`, to keep with the actions, such as their log
                probabilities. Give the same ones at every step.
        """
        require(
            self._step_count == self.batch.step_count,
            "Call the collector's reset() first, and then step the batch only through it.",
        )
        # Both may be views of the batch's output, which the step overwrites if it has copy=False.
        given = {name: np.asarray(values).copy() for name, values in extras.items()}
        actions = self.batch.positions().whole_numbers(actions).copy()
        kept = self._room_for(given)
        movers = self._games, self.batch.positions().player
        step = self.batch.step(actions)
        self._extras = kept
        for name, values in given.items():
            kept[name][movers] = values
        self._action[movers], self._is_waiting[movers] = actions, True
        self._reward[movers] = 0
        self._reward += step.rewards
        transitions = self._completed(step, kept)
        self._remember(step)
        return step, transitions

    def _completed(self, step: BatchStep, extras: dict[str, Array]) -> Transitions:
        ended = step.terminated | step.truncated
        now, finals = self.batch.positions(), self.batch.finals()
        standings = now.scores().standings
        standings[ended] = finals.subset(ended).scores().standings
        terminated = (standings != PLAYING) | step.terminated[:, None]
        is_over = terminated | ended[:, None]
        is_next = step.player[:, None] == np.arange(standings.shape[1])
        game, seat = due = np.nonzero(self._is_waiting & (is_over | is_next))
        self._is_waiting[due] = False

        observation, mask = step.observation[game], step.action_mask[game]
        for games, which in ((finals, ended[game]), (now, is_over[due] & ~ended[game])):
            if which.any():
                observation[which], mask[which], _ = games.subset(game[which]).observed(seat[which])
        return Transitions(
            game=game,
            seat=seat,
            observation=self._observation[due],
            action_mask=self._mask[due],
            action=self._action[due],
            reward=self._reward[due],
            next_observation=observation,
            next_action_mask=mask,
            terminated=terminated[due],
            truncated=ended[game] & ~terminated[due],
            extras={name: values[due] for name, values in extras.items()},
        )

    def _remember(self, step: BatchStep) -> None:
        self._observation[self._games, step.player] = step.observation
        self._mask[self._games, step.player] = step.action_mask
        self._step_count = self.batch.step_count

    def _room_for(self, extras: dict[str, Array]) -> dict[str, Array]:
        """Arrays `[games, players, ...]` to keep these in, if they are like the earlier ones."""
        seats, kept = self._action.shape, self._extras
        for name, values in extras.items():
            if values.shape[:1] != seats[:1]:
                raise IceGamesError(
                    f"{name} needs an entry for each of {seats[0]} games; got shape {values.shape}."
                )
        if kept is None:
            return {name: np.zeros(seats + v.shape[1:], v.dtype) for name, v in extras.items()}
        forms = {name: (v.shape[1:], v.dtype) for name, v in extras.items()}
        if forms != {name: (v.shape[2:], v.dtype) for name, v in kept.items()}:
            raise IceGamesError(
                f"Give the same extras at every step, in the same shapes and dtypes: {list(kept)}."
            )
        return kept
