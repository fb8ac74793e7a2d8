"""What `search` and `expert` share: a budget, a fallback and `analyse`, over any kind of tree."""

from abc import abstractmethod
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from icegames.agents.players.protocol import BatchAgent, RatingAgent
from icegames.agents.players.scratch import ScratchPool
from icegames.agents.players.search.budget import Budget, Clock, checked_budget
from icegames.envs import Positions, Table
from icegames.envs.adapters.wrappers import wrapped_mask
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

_PAST_THE_LAST_PIECE = 2**40


class Analysis(NamedTuple):
    """Every legal action, the best first, as the player to act sees it."""

    actions: Array  # int64 [legal actions], like the others
    values: Array  # the expected total reward of the game
    first_chances: Array  # the probability of first place
    simulations: Array

    def _select(self, rows: Array, actions: Array) -> Self:
        """Some of its rows, with new numbers for their actions."""
        return type(self)(actions, *(column[rows] for column in self[1:]))


Found = TypeVar("Found", bound=Analysis, covariant=True)


class Searcher(Protocol[Found]):
    """Grows one tree at a time, in memory that it reuses. Actions are the game's own.

    It compiles its kernels when it is made, so that no clock counts that. If it draws random
    numbers, they follow from `key`.
    """

    def prepare(self, game: Table, piece: int) -> int:
        """As `Playouts.prepare`. It returns 0 if the game has nothing to prepare."""

    def choose(self, game: Table, clock: Clock, key: int) -> int:
        """The best action that it finds."""

    def analyse(self, game: Table, clock: Clock, key: int) -> Found:
        """Every legal action, in any order."""


class TreeAgent(RatingAgent, Generic[Found]):
    """Searches a tree for each move. A subclass makes the `Searcher`, and calls `_set_up`."""

    def _set_up(self, budget: Budget, analysis_budget: Budget, fallback: BatchAgent) -> None:
        """`fallback` moves when preparing takes all of the budget's seconds."""
        self._budget, self._analysis_budget, self._fallback = budget, analysis_budget, fallback
        self._searchers: ScratchPool[Searcher[Found]] = ScratchPool()

    @abstractmethod
    def _new_searcher(self) -> Searcher[Found]: ...

    def _next_key(self) -> int:
        return 0

    def seed(self, seed: int | None) -> None:
        self._fallback.seed(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        with self._searchers.borrow(self._new_searcher) as searcher:
            for i in range(len(positions)):
                game = positions.table(i)
                clock, is_prepared = _begin(searcher, game, self._budget)
                if is_prepared:
                    actions[i] = searcher.choose(game, clock, self._next_key())
                else:
                    actions[i] = self._fallback.act(game)
        return actions

    def analyse(
        self, env: Any, *, simulations: int | None = None, seconds: float | None = None
    ) -> Found:
        """Rate every legal action in an environment or on a table, the best first.

        Args:
            env: One game, with a player to act. The result holds the actions of its view.
            simulations, seconds: The budget, if not the agent's. Each action is tried once at
                least, even if that takes longer. An `expert` that was made with `seconds` counts
                simulations unless it is given `seconds` here, so that its answer can be repeated.
        """
        budget = checked_budget(simulations, seconds, self._analysis_budget)
        positions, single = self._view(env)
        require(single, "analyse takes one game. Give it an environment or a table.")
        game = positions.table(0)
        with self._searchers.borrow(self._new_searcher) as searcher:
            found = searcher.analyse(game, _begin(searcher, game, budget)[0], self._next_key())
        rows = np.argsort(-found.values, kind="stable")
        actions = found.actions[rows]
        if positions.setup.observer.own_actions:
            offered, actions = np.nonzero(actions[:, None] == positions.observed().actions[0])
            rows = rows[offered]
        if (mask := wrapped_mask(env)) is not None:
            rows, actions = rows[mask[0, actions]], actions[mask[0, actions]]
        return found._select(rows, actions)


def _begin(searcher: Searcher[Analysis], game: Table, budget: Budget) -> tuple[Clock, bool]:
    """Start a move's clock, and tell whether the game's slow preparations fit within it.

    They are kept, so a later move goes on from there. Without `seconds` they are left to the
    search, which does only those that it needs.
    """
    require(not game.chances and not game.is_over, "Nobody is to act in this game.")
    if budget.seconds is None:
        return Clock(budget), True
    searcher.prepare(game, _PAST_THE_LAST_PIECE)  # only to compile it
    clock, piece = Clock(budget), 0
    while piece := searcher.prepare(game, piece):
        if clock.is_late:
            return clock, False
    return clock, True
