"""The memory of one search, and the calls between the compiled loop and a guide."""

import importlib

import numpy as np

from icegames.agents.players.game_modules import Playouts
from icegames.agents.players.protocol import BatchAgent, game_probabilities
from icegames.agents.players.search.simulate import simulator_for
from icegames.agents.players.search.tree import NO_NODE, ROOT, Node, Tree
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require
from icegames.envs.core.dice import Dice

MAX_NODES = 2**20  # 40 MB if all are used; a full tree stops growing and the search goes on
_EXPLORATION = 1.0
_PATIENCE = 4
_GUIDED_PATIENCE = 32  # a guide is slow, so it is asked only about nodes that matter
_NO_ADVICE = np.zeros(0)
_NO_ARMS = np.zeros(0, np.int64)
_WORKING = np.ones(1, np.int64)


class Searcher:
    """Grows one tree at a time, in memory that it reuses."""

    def __init__(self, setup: Setup, playouts: Playouts, guide: BatchAgent | None) -> None:
        self.setup, self.playouts, self.guide = setup, playouts, guide
        self.nodes = Node.zeros(MAX_NODES)  # pages that stay untouched cost nothing
        self._states, self._trees = setup.new_states(2), Tree.zeros(1)
        self._scratch = (
            Dice.zeros(1),
            setup.new_action_list(),
            np.zeros(setup.action_count),
            np.zeros((2, setup.players)),
        )

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (self.setup, self.playouts.__name__, self.guide)

    @property
    def payoff_range(self) -> float:
        tree = self._trees[0]
        return max(float(tree["highest"] - tree["lowest"]), 1e-9)

    def start(self, positions: Positions, index: int, key: int, prunes: bool) -> Array:
        """Begin on one of `positions`, and return the root's children, the likeliest first."""
        self._states[:] = positions.states[positions.rows[index]]
        self._trees[0] = self.nodes[ROOT] = 0
        tree, guided = self._trees[0], self.guide is not None
        tree["nodes_used"], tree["waiting"], tree["key"], tree["prunes_root"] = 1, ROOT, key, prunes
        tree["guided"], tree["patience"] = guided, _GUIDED_PATIENCE if guided else _PATIENCE
        tree["exploration"], tree["lowest"], tree["highest"] = _EXPLORATION, np.inf, -np.inf
        self.simulate(_NO_ARMS, 0)
        return 1 + np.arange(self.nodes["children"][ROOT], dtype=np.int64)

    def simulate(self, arms: Array, count: int) -> None:
        """Run `count` simulations, trying each of `arms` in turn."""
        loop, tree = simulator_for(self.setup.game, self.playouts), self._trees[0]
        memory = (self.setup.rules, self._states, self._trees, self.nodes, *self._scratch)
        until = int(tree["simulations"]) + count
        while tree["waiting"] != NO_NODE or tree["simulations"] < until:
            loop(*memory, self.setup.workspace(), self._advice(), arms, until)

    def _advice(self) -> Array:
        if self.guide is None or self._trees["waiting"][0] == NO_NODE:
            return _NO_ADVICE
        probabilities = np.array(
            game_probabilities(self.guide, Positions(self.setup, self._states, _WORKING)), float
        )
        require(
            probabilities.shape == (1, self.setup.action_count)
            and ((probabilities >= 0) & (probabilities <= 1.001)).all(),
            f"A guide must give all {self.setup.action_count} actions a chance from 0 to 1.",
        )
        advice: Array = probabilities[0]
        return advice


def _unpickled(setup: Setup, playouts: str, guide: BatchAgent | None) -> Searcher:
    """Nothing else outlives a move."""
    return Searcher(setup, importlib.import_module(playouts), guide)
