"""The `expert` agent: search that is guided by a value network."""

import functools
from typing import Self

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.value import ELIMINATED, FATES, FIRST, LAST_PLACE, OUTPUTS, REWARD
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.search.budget import Budget, Clock, checked_budget
from icegames.agents.players.search.driver import Analysis, TreeAgent
from icegames.agents.players.value.agent import ValueAgent
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.lookahead import Evaluator
from icegames.agents.players.value.tree import ROOT, Node, Tree, grower_for
from icegames.envs import Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require
from icegames.envs.jit.compile import without_dispatch

DEFAULT_BUDGET = Budget(simulations=200)
_TREE_BYTES = 64 * 2**20  # pages that stay untouched cost nothing; a full tree stops growing
_EXPLORATION = 0.02  # of the range of the rewards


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

    def _select(self, rows: Array, actions: Array) -> Self:
        selected = super()._select(rows, actions)
        selected._fates = self._fates[rows]
        return selected


class ExpertAgent(TreeAgent[FateAnalysis], ValueAgent):
    """Searches for `simulations` or `seconds` a move. `values` are the network's, with no search.

    With `simulations` it has no randomness: a position always gets the same move. Its `analyse`
    goes deepest after the moves that may be the best. A move that it does not consider, such as a
    retreat, gets the network's value, and never more than the best move.

    Attributes:
        version: The version of the shipped networks that it uses; None with a user's network.
    """

    weighs_cheaply = False

    def __init__(
        self,
        inputs: ValueInputs,
        setup: Setup,
        spec: ValueSpec,
        weights: Array,
        simulations: int | None,
        seconds: float | None,
        fallback: BatchAgent,
        version: int | None,
    ) -> None:
        super().__init__(inputs, setup, spec, weights)
        self.version = version
        budget = checked_budget(simulations, seconds, DEFAULT_BUDGET)
        self._set_up(budget, budget if budget.seconds is None else DEFAULT_BUDGET, fallback)
        self.cannot_weigh = budget.seconds is not None

    def weigh(self, positions: Positions) -> Array:
        require(
            not self.cannot_weigh,
            "With seconds, expert's moves depend on the clock. Give it simulations.",
        )
        return super().weigh(positions)

    def _new_searcher(self) -> "_Expectimax":
        return _Expectimax(self.setup, self.inputs, self._new_evaluator(is_frozen=True))


class _Expectimax:
    """A `Searcher` that values its leaves with a network."""

    def __init__(self, setup: Setup, inputs: ValueInputs, evaluator: Evaluator) -> None:
        self._setup, self._inputs, self._workspace = setup, inputs, evaluator.workspace
        count = _TREE_BYTES // (Node.dtype.itemsize + 4 * OUTPUTS * setup.players)
        self._tree = Tree(
            Node.zeros(count),
            np.zeros((count, setup.players, OUTPUTS), np.float32),
            np.zeros(1, np.int64),
            setup.new_states(3),
            setup.new_action_list(),
            _EXPLORATION * float(evaluator.rewards.max() - evaluator.rewards.min()),
        )
        grow = without_dispatch(grower_for(setup.game, inputs), evaluator, self._tree, True, 0)
        self._grow = functools.partial(grow, evaluator, self._tree)

    def prepare(self, game: Table, piece: int) -> int:
        prepare = getattr(self._inputs, "prepare", None)
        return prepare(self._setup, game.states, piece, self._workspace) if prepare else 0

    def choose(self, game: Table, clock: Clock, key: int) -> int:
        nodes, values = self._search(game, clock, lists_all=False)
        return int(nodes["action"][values[:, REWARD].argmax()])

    def analyse(self, game: Table, clock: Clock, key: int) -> FateAnalysis:
        nodes, values = self._search(game, clock, lists_all=True)
        values = values.astype(np.float64)
        best = values[values[: self._tree.nodes["shortlisted"][ROOT], REWARD].argmax()]
        values[values[:, REWARD] > best[REWARD]] = best
        actions, visits = nodes["action"].astype(np.int64), nodes["visits"].astype(np.int64)
        analysis = FateAnalysis(actions, values[:, REWARD], values[:, FIRST], visits + 1)
        analysis._fates = values[:, :FATES]
        return analysis

    def _search(self, game: Table, clock: Clock, lists_all: bool) -> tuple[Array, Array]:
        """The root's children, and the mover's value after each. The next search reuses both."""
        tree, grow = self._tree, functools.partial(self._grow, lists_all)
        tree.states[0], tree.nodes[ROOT], tree.size[0] = game.states[0], 0, 1
        grow(1)
        clock.simulations -= 1
        root = tree.nodes[ROOT]
        if clock.simulations and (lists_all or root["children"] > 1):
            clock.spend(grow)
        children = slice(root["first_child"], root["first_child"] + root["children"])
        return tree.nodes[children], tree.values[children, root["seat"]]
