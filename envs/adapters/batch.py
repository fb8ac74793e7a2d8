"""Thousands of games stepped by one call, for any game."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from icegames.envs.adapters.games import Games, loaded
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.shaping import Shaped, Shaper
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array, OwnsArrays
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import positive, require
from icegames.envs.core.dice import Seeding, new_dice
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import RESTART, STAY
from icegames.envs.core.view_loops import CANVAS_SPACING, LISTED_ONES, BatchGames, Outputs, Tools
from icegames.envs.jit.compile import without_dispatch
from icegames.envs.jit.threads import WorkStealingPool, core_count

MAX_BYTES = 16 * 2**30
MAX_THREADS = 256
_GAMES_A_THREAD = 512  # with fewer, waking a thread costs more than it saves


class BatchStep(NamedTuple):
    """The first three are for the player now to act; the rest tell of the step just made."""

    observation: Array  # float32 [games, ...]
    action_mask: Array  # int8 [games, actions]
    player: Array  # int64 [games]
    rewards: Array  # float32 [games, players]
    terminated: Array  # bool [games]
    truncated: Array  # bool [games]
    ranks: Array  # int64 [games, players]; 0 unless the game just ended


def bytes_a_game(setup: Setup) -> int:
    """The memory that a batch keeps for each game, one step's arrays included."""
    view = setup.observer
    results = 4 * view.size + view.action_count + 8 * view.own_actions + 20 * setup.players + 10
    return 2 * setup.new_states(0).itemsize + view.blank.itemsize + 28 + 4 * LISTED_ONES + results


class Batch(Shaped, OwnsArrays):
    """Many games of one set-up, from a game's `batch`. A game that ends restarts in the same step.

    With `copy=False` every step returns the same arrays. Only what changed is written into them,
    so they are read-only.

    Attributes:
        observation_space, action_space: Those of one game.
        observation_parts: Each part's slice and shape.
        true_rewards: float32 `[games, players]`: the last step's rewards without shaping.
    """

    def __init__(
        self,
        setup: Setup,
        games: int,
        seed: int | None = None,
        copy: bool = True,
        threads: int | None = None,
    ) -> None:
        self.setup, self._fresh, view = setup, bool(copy), setup.observer
        count = positive("The number of games", games, MAX_BYTES // bytes_a_game(setup))
        if threads is None:
            threads = max(1, min(core_count(), count // _GAMES_A_THREAD))
        self.threads = positive("threads", threads, MAX_THREADS)
        self.observation_space, self.action_space = view.observation_space(), view.action_space()
        self.observation_parts = dict(view.parts)
        self.true_rewards = np.zeros((count, setup.players), np.float32)

        self._seeding, self._shaper = Seeding(seed), Shaper(count, setup.players)
        self._games = Games(setup, new_dice(0, count), start=False)
        self._all = self._games.positions()
        self._finals = Positions(setup, setup.new_states(count), lock=self._games.lock)
        self._offered = np.zeros((count, view.own_actions), np.int64)
        self._ended: Array | None = None
        self._pool = WorkStealingPool(count, self.threads)
        self._canvases = view.new_canvases(CANVAS_SPACING * self._pool.threads if copy else count)
        self._kept = None if copy else self._new_outputs(*self._canvases[:2])
        self._linked: tuple[Any, list[Tools]] | None = None
        self._was_shaped = False
        self.step_count = 0  # resets too

    @property
    def games(self) -> int:
        return len(self._all)

    def __len__(self) -> int:
        return self.games

    def reset(
        self,
        seed: int | None = None,
        positions: Sequence[Mapping[str, Any] | Table] | Positions | None = None,
    ) -> BatchStep:
        """Restart every game.

        Args:
            seed: Game i's dice depend on this and i alone. Without one, the dice go on.
            positions: A position or table for each game to play on from. Later games start anew.
        """
        starts = [] if positions is None else [t.states.tobytes() for t in self._tables(positions)]
        self._seeding.reseed(self._games.dice, seed)
        self._shaper.forget()
        with self._games.lock:
            if starts:
                self._games.states.view(np.uint8)[:] = np.frombuffer(b"".join(starts), np.uint8)
            return self._step(np.full(self.games, STAY if starts else RESTART))

    def step(self, actions: Any) -> BatchStep:
        """Make one move in each game. If any action is bad, this raises and no game changes.

        Args:
            actions: Integers, `[games]`: an action for whoever is to act in each game.
        """
        games = self.positions()
        with games.lock:
            moves = games.checked(games.game_actions(actions, self._offered))
            if not self.setup.shaping:
                return self._step(moves)
            if not self._was_shaped:
                self._shaper.forget()
            self._shaper.note_decisions(games)
            step = self._step(moves)
        ended, self._was_shaped = step.terminated | step.truncated, True
        terms = np.empty(step.rewards.shape)
        terms[ended] = self._shaper.terms(self._finals.subset(ended), self.setup)
        terms[~ended] = self._shaper.terms(games.subset(~ended), self.setup)
        return step._replace(rewards=(step.rewards + terms).astype(np.float32))

    def final_observation(self, seat: int | Array) -> Array:
        """float32 `[games, ...]`: how the games that just ended looked; zeros for the rest.

        Args:
            seat: The seat to look from, or an array with one for each game.
        """
        self.positions()
        require(seat is not None, "Give the seat to look from.")
        seats, ended = self._finals.seats(seat), np.asarray(self._ended)
        observations = np.zeros((self.games, *self.setup.observer.shape), np.float32)
        observations[ended] = self._finals.subset(ended).observation(seats[ended])
        return observations

    def positions(self) -> Positions:
        """The games as agents and planners take them."""
        require(self._ended is not None, "Call reset() before using the batch.")
        return self._all

    def finals(self) -> Positions:
        """Each game as it last ended. Only those that the last step ended mean anything."""
        return self._finals

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_linked": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        super().__setstate__(saved)
        self._all = self._games.positions()  # shared arrays may have been copied apart
        if self._kept:
            self._kept = self._new_outputs(*self._canvases[:2])

    def _tables(self, positions: Any) -> Iterator[Table]:
        require(
            isinstance(positions, Positions | list | tuple) and len(positions) == self.games,
            f"Give a list of {self.games} positions, one for each game; got {brief(positions)}.",
        )
        for i in range(self.games):
            given = positions.table(i) if isinstance(positions, Positions) else positions[i]
            yield loaded(self.setup, given)

    def _step(self, actions: Array) -> BatchStep:
        setup, view, count = self.setup, self.setup.observer, self.games
        out = self._kept or self._new_outputs(
            np.empty((count, view.size), np.float32), np.empty((count, view.action_count), np.int8)
        )
        own = (self._games.states, self._games.dice, self._finals.states, self._offered)
        shared = (BatchGames(setup.rules, *own), self._canvases, actions, self._fresh, out)
        if self._linked is None:
            threads = range(self._pool.threads)
            tools = [view.new_tools(setup.new_workspace(games=count)) for _ in threads]
            example = (self._pool.new_claims(), 0, tools[0], *shared)
            self._linked = without_dispatch(view.loops.step_batch, *example), tools
        self._pool.run(*self._linked, *shared)
        self._ended, self.true_rewards = out.terminated | out.truncated, out.rewards
        self._was_shaped, self.step_count = False, self.step_count + 1
        observation, mask = out.observation.reshape(count, *view.shape), out.action_mask.view()
        observation.flags.writeable = mask.flags.writeable = self._fresh
        return BatchStep(observation, mask, *out[2:])

    def _new_outputs(self, observations: Array, masks: Array) -> Outputs:
        games, players = self.games, self.setup.players
        return Outputs(
            observations,
            masks,
            np.empty(games, np.int64),
            np.empty((games, players), np.float32),
            np.empty(games, bool),
            np.empty(games, bool),
            np.empty((games, players), np.int64),
        )
