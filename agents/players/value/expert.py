"""The `expert` agent: search that is guided by a value network."""

import functools
import time
from typing import Any

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.value import ELIMINATED, FATES, FIRST, LAST_PLACE, OUTPUTS, REWARD
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.search.agent import (
    Analysis,
    Budget,
    after_preparing,
    checked_budget,
    in_view,
)
from icegames.agents.players.value.agent import ValueAgent
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.tree import ROOT, Node, Tree, grower_for
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

DEFAULT_SIMULATIONS = 200
_TREE_BYTES = 64 * 2**20  # pages that stay untouched cost nothing; a full tree stops growing
_EXPLORATION = 0.02  # of the range of the rewards
_CHUNK = 1024  # simulations between chances for Ctrl-C
_GLANCE = 0.001  # seconds between looks at the clock


class FateAnalysis(Analysis):
    """An `Analysis` that also tells how the game may end for the player, after each action."""

    _fates: Array  # `[actions, 6]`, as `ValueAgent.fate_chances` has them

    @property
    def place_chances(self) -> Array:
        """`[actions, 4]`: first, second, third and any later place."""
        return self._fates[:, : LAST_PLACE + 1]

    @property
    def finish_chances(self) -> Array:
        """The chance to take any place: to get across, or in a game with one winner to win."""
        chances: Array = self.place_chances.sum(axis=1)
        return chances

    @property
    def out_chances(self) -> Array:
        """The chance to be eaten, or in a game with one winner to lose."""
        return self._fates[:, ELIMINATED]


class ExpertAgent(ValueAgent):
    """Searches for `simulations` or `seconds` a move. `values` are the network's, with no search.

    With `simulations` it has no randomness: a position always gets the same move. `fallback`
    moves when preparing takes all the seconds.
    """

    weighs_cheaply = False

    def __init__(
        self,
        inputs: ValueInputs,
        setup: Setup,
        spec: ValueSpec,
        weights: Array,
        simulations: int | None = None,
        seconds: float | None = None,
        fallback: BatchAgent | None = None,
    ) -> None:
        super().__init__(inputs, setup, spec, weights)
        self._budget = checked_budget(simulations, seconds, DEFAULT_SIMULATIONS)
        self._fallback = fallback

    def seed(self, seed: int | None) -> None:
        if self._fallback is not None:
            self._fallback.seed(seed)

    @functools.cached_property
    def _tree(self) -> Tree:
        setup, rewards = self.setup, self.evaluator.rewards
        count = _TREE_BYTES // (Node.dtype.itemsize + 4 * OUTPUTS * setup.players)
        return Tree(
            Node.zeros(count),
            np.zeros((count, setup.players, OUTPUTS), np.float32),
            np.zeros(1, np.int64),
            setup.new_states(3),
            setup.new_action_list(),
            _EXPLORATION * float(rewards.max() - rewards.min()),
        )

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for i in range(len(positions)):
            budget = self._prepared(positions, i, self._budget)
            if budget is None and self._fallback is not None:
                actions[i] = self._fallback.choose(positions.subset(np.array([i])))[0]
                continue
            budget = budget or self._budget._replace(seconds=0)
            nodes, values = self._search(positions, i, budget, lists_all=False)
            actions[i] = nodes["action"][values[:, REWARD].argmax()]
        return actions

    def weigh(self, positions: Positions) -> Array:
        require(
            self._budget.seconds is None,
            "With seconds, expert's moves depend on the clock. Give it simulations.",
        )
        return super().weigh(positions)

    def analyse(
        self, env: Any, *, simulations: int | None = None, seconds: float | None = None
    ) -> FateAnalysis:
        """Rate every legal action in an environment or on a table, the best first.

        The search goes deepest after the moves that may be the best. A move that it does not
        consider, such as a retreat, gets the network's value, and never more than the best move.

        Args:
            env: One game, with a player to act.
            simulations: In place of the agent's own number, or of the default if the agent has
                `seconds`. So a position always gets the same answer.
            seconds: Search for this long, and give up that promise.
        """
        if simulations is None and seconds is None and self._budget.seconds is None:
            simulations = self._budget.simulations
        budget = checked_budget(simulations, seconds, DEFAULT_SIMULATIONS)
        positions, single = self._view(env)
        require(single, "analyse takes one game. Give it an environment or a table.")
        budget = self._prepared(positions, 0, budget) or budget._replace(seconds=0)
        nodes, values = self._search(positions, 0, budget, lists_all=True)
        values = values.astype(np.float64)
        best = values[values[: self._tree.nodes["shortlisted"][ROOT], REWARD].argmax()]
        values[values[:, REWARD] > best[REWARD]] = best
        order = np.argsort(-values[:, REWARD], kind="stable")
        kept, actions = in_view(nodes["action"][order].astype(np.int64), positions, env)
        values, visits = values[order[kept]], nodes["visits"][order[kept]].astype(np.int64)
        analysis = FateAnalysis(actions, values[:, REWARD], values[:, FIRST], visits + 1)
        analysis._fates = values[:, :FATES]
        return analysis

    def _prepared(self, positions: Positions, index: int, budget: Budget) -> Budget | None:
        if not hasattr(self.inputs, "prepare"):
            return budget
        states, memory = positions.states[positions.rows[index] :], self.evaluator.workspace
        prepare = self.inputs.prepare
        return after_preparing(budget, lambda piece: prepare(self.setup, states, piece, memory))

    def _search(
        self, positions: Positions, index: int, budget: Budget, lists_all: bool
    ) -> tuple[Array, Array]:
        """The root's children, and the mover's value after each. The next search reuses them."""
        tree, grow = self._tree, grower_for(self.setup.game, self.inputs)
        tree.states[0], tree.nodes[ROOT], tree.size[0] = (
            positions.states[positions.rows[index]],
            0,
            1,
        )
        grow(self.evaluator, tree, 0, lists_all)  # so that compiling is not on the clock
        began, done, step, root = time.perf_counter(), 0, 1, tree.nodes[ROOT]
        while step > 0:
            grow(self.evaluator, tree, step, lists_all)
            done += step
            step = min(budget.simulations - done, _CHUNK)
            if root["children"] == 1 and not lists_all:
                break
            if budget.seconds is not None:
                spent = max(time.perf_counter() - began, 1e-9)
                left = budget.seconds - spent
                fits = max(int(min(left, _GLANCE) * done / spent), 1)
                step = min(step, done, fits) if left > spent / done else 0
        children = slice(root["first_child"], root["first_child"] + root["children"])
        return tree.nodes[children], tree.values[children, root["seat"]]
