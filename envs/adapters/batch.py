"""Thousands of games stepped by one call, for any game."""

from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.positions import Positions
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import positive, require
from icegames.envs.core.dice import Seeding, new_dice
from icegames.envs.core.loops import CANVAS_SPACING
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import RESTART
from icegames.envs.jit.threads import Crew, core_count

MAX_BYTES = 16 * 2**30
MAX_THREADS = 256
_GAMES_A_THREAD = 512  # with fewer, waking a thread costs more than it saves


class BatchStep(NamedTuple):
    """The first three are for the player now to act; the rest tell of the step just made."""

    observation: Array  # float32 [games, size]
    action_mask: Array  # int8 [games, actions]
    player: Array  # int64 [games]
    rewards: Array  # float32 [games, players]
    terminated: Array  # bool [games]
    truncated: Array  # bool [games]
    ranks: Array  # int64 [games, players]; 0 unless the game just ended


def bytes_a_game(setup: Setup) -> int:
    """The memory that a batch keeps for each game, one step's arrays included."""
    results = 4 * setup.observation_size + setup.action_count + 12 * setup.players + 10
    return 2 * setup.game.STATE.itemsize + setup.game.SHOWN.itemsize + 24 + results


class Batch:
    """Many games of one set-up. A game that ends restarts in the same step.

    With `copy=False` every step returns the same arrays. Only what changed is written into them,
    so they are read-only.
    """

    def __init__(
        self,
        setup: Setup,
        games: int,
        seed: int | None = None,
        copy: bool = True,
        threads: int | None = None,
    ) -> None:
        self.setup, self._fresh = setup, bool(copy)
        self._games = positive("The number of games", games, MAX_BYTES // bytes_a_game(setup))
        if threads is None:
            threads = max(1, min(core_count(), self.games // _GAMES_A_THREAD))
        self.threads = positive("threads", threads, MAX_THREADS)
        self.observation_space = setup.observation_space()
        self.action_space = setup.action_space()
        self.observation_parts = dict(setup.observation_parts)

        self._seeding = Seeding(seed)
        self._dice = new_dice(0, self.games)
        self._all = Positions(setup, setup.new_states(self.games))
        self._finals = setup.new_states(self.games)
        self._ended: Array | None = None
        self._crew = Crew(self.games, self.threads)
        count = CANVAS_SPACING * self._crew.threads if self._fresh else self.games
        self._kept = self._new_arrays(np.zeros, count)
        self._shown, self._spans = np.zeros(count, setup.game.SHOWN), np.zeros((count, 2), np.int32)
        self._lists = [setup.new_action_list() for _ in range(self._crew.threads)]

    @property
    def games(self) -> int:
        return self._games

    def __len__(self) -> int:
        return self.games

    def reset(self, seed: int | None = None) -> BatchStep:
        """Restart every game. Game i's dice depend on the seed and i alone."""
        self._seeding.reseed(self._dice, seed)
        return self._step(np.full(self.games, RESTART))

    def step(self, actions: Any) -> BatchStep:
        """Make one move in each game. If any action is bad, this raises and no game changes."""
        return self._step(self.positions().checked(actions))

    def final_observation(self, seat: int | Array) -> Array:
        """`[games, size]`: how the games that just ended looked from `seat`; zeros for the rest."""
        self.positions()
        require(seat is not None, "Give the seat to look from.")
        finals = Positions(self.setup, self._finals)
        seats, ended = finals.seats(seat), np.asarray(self._ended)
        observations = np.zeros((self.games, self.setup.observation_size), np.float32)
        observations[ended] = finals.subset(ended).observation(seats[ended])
        return observations

    def positions(self) -> Positions:
        """The games as agents take them."""
        require(self._ended is not None, "Call reset() before using the batch.")
        return self._all

    def _step(self, actions: Array) -> BatchStep:
        out = self._new_arrays(np.empty, self.games) if self._fresh else self._kept
        games = (self.setup.rules, self._all.states, self._dice, self._finals)
        canvases = (self._kept.observation, self._kept.action_mask, self._shown, self._spans)
        step_batch = self.setup.loops.step_batch
        self._crew.run(step_batch, self._lists, *games, *canvases, actions, self._fresh, *out)
        self._ended = out.terminated | out.truncated
        if self._fresh:
            return out
        observation = out.observation.view()
        observation.flags.writeable = False
        mask = out.action_mask.view()
        mask.flags.writeable = False
        return BatchStep(observation, mask, *out[2:])

    def _new_arrays(self, allocate: Any, games: int) -> BatchStep:
        players = self.setup.players
        return BatchStep(
            allocate((games, self.setup.observation_size), np.float32),
            allocate((games, self.setup.action_count), np.int8),
            allocate(games, np.int64),
            allocate((games, players), np.float32),
            allocate(games, bool),
            allocate(games, bool),
            allocate((games, players), np.int64),
        )
