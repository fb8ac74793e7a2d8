"""The `search` agent: its budget, and how it shares that among the moves at the root."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.players.baselines import AGENT_DICE
from icegames.agents.players.game_modules import Playouts
from icegames.agents.players.protocol import BatchAgent, RatingAgent
from icegames.agents.players.search.searcher import Searcher
from icegames.envs import Positions, Setup
from icegames.envs.adapters.wrappers import wrapped_mask
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require, whole_number
from icegames.envs.core.dice import checked_seed

DEFAULT_SIMULATIONS = 3000
MAX_SIMULATIONS = 10_000_000
MAX_SECONDS = 600

_CHUNK = 4096  # simulations between chances for Ctrl-C
_GLANCE = 0.001  # seconds between looks at the clock
_NO_PIECE = 2**40
_TRUST = 2.0  # how much a prior counts beside one simulation, in ranges of the payoff


class Analysis(NamedTuple):
    """Every legal action, the best first, as the player to act sees it."""

    actions: Array  # int64 [legal actions], like the others
    values: Array  # the expected total reward of the game
    first_chances: Array  # the probability of first place
    simulations: Array


def in_view(actions: Array, game: Positions, env: Any) -> tuple[Array, Array]:
    """Which of the game's own `actions` an env's view and wrappers offer, and their numbers."""
    kept, offered = np.arange(len(actions)), actions
    if game.setup.observer.own_actions:
        kept, offered = np.nonzero(actions[:, None] == game.observed().actions[0])
    mask = wrapped_mask(env)
    allowed = slice(None) if mask is None else mask[0, offered]
    return kept[allowed], offered[allowed]


class Budget(NamedTuple):
    simulations: int
    seconds: float | None


def checked_budget(simulations: Any, seconds: Any, default: int = DEFAULT_SIMULATIONS) -> Budget:
    if seconds is None:
        count = default if simulations is None else whole_number(simulations) or 0
        require(
            1 <= count <= MAX_SIMULATIONS,
            f"simulations is a whole number from 1 to {MAX_SIMULATIONS:,}; "
            f"got {brief(simulations)}.",
        )
        return Budget(count, None)
    require(simulations is None, "Give search simulations or seconds, not both.")
    is_number = isinstance(seconds, float | np.floating) or whole_number(seconds) is not None
    require(
        is_number and 0 < seconds <= MAX_SECONDS,
        f"seconds is a number above 0 and up to {MAX_SECONDS}; got {brief(seconds)}.",
    )
    return Budget(MAX_SIMULATIONS, float(seconds))


def after_preparing(budget: Budget, prepare: Callable[[int], int] | None) -> Budget | None:
    """What is left of a budget once `prepare` has no piece left to do. None if time ran out first.

    The pieces are kept, so a later move goes on from there.
    """
    if budget.seconds is None or prepare is None:
        return budget
    prepare(_NO_PIECE)  # so that compiling is not on the clock
    deadline, piece = time.perf_counter() + budget.seconds, 0
    while piece := prepare(piece):
        if time.perf_counter() > deadline:
            return None
    return budget._replace(seconds=max(deadline - time.perf_counter(), 0))


class SearchAgent(RatingAgent):
    """Searches for `simulations` or `seconds` a move.

    `guide` is an agent that suggests moves. `fallback` moves when preparing takes all the seconds.
    """

    def __init__(
        self,
        playouts: Playouts,
        setup: Setup,
        seed: int | None = 0,
        simulations: int | None = None,
        seconds: float | None = None,
        guide: BatchAgent | None = None,
        fallback: BatchAgent | None = None,
    ) -> None:
        super().__init__(setup)
        self._budget = checked_budget(simulations, seconds)
        self._searcher, self._fallback = Searcher(setup, playouts, guide), fallback
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=(AGENT_DICE,))
        self._random = np.random.default_rng(sequence)
        if self._fallback is not None:
            self._fallback.seed(seed)

    def choose(self, positions: Positions) -> Array:
        return np.array([self._choose(positions, i) for i in range(len(positions))], np.int64)

    def analyse(
        self, env: Any, *, simulations: int | None = None, seconds: float | None = None
    ) -> Analysis:
        """Rate every legal action in an environment or on a table, with equal effort on each.

        Args:
            env: One game. The result holds the actions of its view.
            simulations, seconds: The budget, if not the agent's. Each action gets one at least,
                even if that takes longer.
        """
        is_given = simulations is not None or seconds is not None
        budget = checked_budget(simulations, seconds) if is_given else self._budget
        positions, single = self._view(env)
        require(single, "analyse takes one game. Give it an environment or a table.")
        budget = self._prepared(positions, budget) or budget._replace(seconds=0)
        arms = self._searcher.start(positions, 0, self._key(), prunes=False)
        self._spend(arms, budget, 1)
        nodes = self._searcher.nodes[arms]
        nodes = nodes[np.argsort(-nodes["payoff"] / nodes["visits"], kind="stable")]
        kept, actions = in_view(nodes["action"].astype(np.int64), positions, env)
        nodes, visits = nodes[kept], nodes["visits"][kept].astype(np.int64)
        return Analysis(actions, nodes["payoff"] / visits, nodes["first"] / visits, visits)

    def rate(self, positions: Positions) -> Array:
        rated = np.full((len(positions), self.setup.action_count), -np.inf)
        for i, row in enumerate(rated):
            analysis = self.analyse(positions.table(i))
            row[analysis.actions] = analysis.values
        return rated

    def _key(self) -> int:
        return int(self._random.integers(2**62))

    def _prepared(self, game: Positions, budget: Budget) -> Budget | None:
        prepare, row = getattr(self._searcher.playouts, "prepare", None), game.rows[0]
        return after_preparing(
            budget, prepare and functools.partial(prepare, self.setup, game.states[row:])
        )

    def _choose(self, positions: Positions, index: int) -> int:
        """Sequential halving: try the moves equally, drop the worse half, and repeat."""
        game, searcher = positions.subset(np.array([index])), self._searcher
        budget = self._prepared(game, self._budget)
        if budget is None and self._fallback is not None:
            return int(self._fallback.choose(game)[0])
        budget = budget or self._budget._replace(seconds=0)
        arms = searcher.start(positions, index, self._key(), prunes=True)
        arms = arms[: max(budget.simulations // 4, 1)]
        while len(arms) > 1:
            budget = self._spend(arms, budget, math.ceil(math.log2(len(arms))))
            nodes = searcher.nodes[arms]
            trust = _TRUST * searcher.payoff_range * np.log(nodes["prior"])
            scores = (nodes["payoff"] + trust) / nodes["visits"]
            arms = arms[np.argsort(-scores, kind="stable")[: (len(arms) + 1) // 2]]
            if budget.simulations < len(arms):
                break
        return int(searcher.nodes["action"][arms[0]])

    def _spend(self, arms: Array, budget: Budget, shares: int) -> Budget:
        """Spend one of `shares` equal parts of a budget evenly on `arms`. Returns what is left."""
        began, tries = time.perf_counter(), 0
        wanted = max(budget.simulations // shares // len(arms), 1)
        step = 1 if budget.seconds is not None else max(_CHUNK // len(arms), 1)
        while tries < wanted:
            step = min(step, wanted - tries)
            self._searcher.simulate(arms, step * len(arms))
            tries += step
            if budget.seconds is not None:
                spent = max(time.perf_counter() - began, 1e-9)
                left = budget.seconds / shares - spent
                if left < spent / tries:
                    break
                step = max(int(min(left, _GLANCE) * tries / spent), 1)
        seconds = None if budget.seconds is None else budget.seconds + began - time.perf_counter()
        return Budget(budget.simulations - tries * len(arms), seconds)
