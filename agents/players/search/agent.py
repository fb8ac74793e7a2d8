"""The `search` agent: Monte Carlo tree search, with sequential halving among the root's moves."""

import functools
import math
from collections.abc import Callable

import numpy as np

from icegames.agents.players.baselines import AGENT_DICE
from icegames.agents.players.game_modules import Playouts
from icegames.agents.players.protocol import BatchAgent, game_probabilities
from icegames.agents.players.search.budget import Budget, Clock, checked_budget
from icegames.agents.players.search.driver import Analysis, TreeAgent
from icegames.agents.players.search.simulate import simulator_for
from icegames.agents.players.search.tree import NO_NODE, ROOT, Node, Tree
from icegames.envs import IceGamesError, Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice, checked_seed
from icegames.envs.jit.compile import without_dispatch
from icegames.envs.jit.modules import PicklesModules

DEFAULT_BUDGET = Budget(simulations=3000)
MAX_NODES = 2**20  # 40 MB if all are used; a full tree stops growing and the search goes on

_EXPLORATION = 1.0
_PRIOR_WEIGHT = 2.0  # of a root move's log prior beside its total payoff, in ranges of the payoff
_EXPAND_AFTER = 4  # visits
_GUIDED_EXPAND_AFTER = 32  # a guide is slow, so it is asked only about nodes that matter
_NO_ADVICE = np.zeros(0)
_NO_ARMS = np.zeros(0, np.int64)


class SearchAgent(TreeAgent[Analysis], PicklesModules):
    """Searches for `simulations` or `seconds` a move. `guide` is an agent that suggests moves.

    Its `analyse` spends equal effort on each action.
    """

    def __init__(
        self,
        playouts: Playouts,
        setup: Setup,
        seed: int | None,
        simulations: int | None,
        seconds: float | None,
        guide: BatchAgent | None,
        fallback: BatchAgent,
    ) -> None:
        super().__init__(setup)
        budget = checked_budget(simulations, seconds, DEFAULT_BUDGET)
        self._set_up(budget, budget, fallback)
        self._playouts, self.guide = playouts, guide
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        super().seed(seed)
        sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=(AGENT_DICE,))
        self._random = np.random.default_rng(sequence)

    def rate(self, positions: Positions) -> Array:
        rated = np.full((len(positions), self.setup.action_count), -np.inf)
        for i, row in enumerate(rated):
            analysis = self.analyse(positions.table(i))
            row[analysis.actions] = analysis.values
        return rated

    def _new_searcher(self) -> "_MonteCarlo":
        return _MonteCarlo(self.setup, self._playouts, self.guide)

    def _next_key(self) -> int:
        return int(self._random.integers(2**62))


class _MonteCarlo:
    """A `Searcher` that plays games out. The root's children are called its arms."""

    def __init__(self, setup: Setup, playouts: Playouts, guide: BatchAgent | None) -> None:
        self._setup, self._playouts, self._guide = setup, playouts, guide
        self._nodes = Node.zeros(MAX_NODES)  # pages that stay untouched cost nothing
        self._states, trees = setup.new_states(2), Tree.zeros(1)  # the root's and a working state
        self._tree = trees[0]
        scratch = (
            setup.new_action_list(),
            np.zeros(setup.action_count),
            np.zeros((2, setup.players)),
        )
        memory = setup.rules, self._states, trees, self._nodes, Dice.zeros(1), *scratch
        example = *memory, setup.workspace(), _NO_ADVICE, _NO_ARMS, 0
        kernel = without_dispatch(simulator_for(setup.game, playouts), *example)
        self._run: Callable[[Array, Array, Array, int], None] = functools.partial(kernel, *memory)

    def prepare(self, game: Table, piece: int) -> int:
        prepare = getattr(self._playouts, "prepare", None)
        return prepare(self._setup, game.states, piece) if prepare else 0

    def choose(self, game: Table, clock: Clock, key: int) -> int:
        """Sequential halving: try the moves equally, drop the worse half, and repeat."""
        arms = self._start(game, key, prunes=True)[: max(clock.simulations // 4, 1)]
        while len(arms) > 1:
            halvings = math.ceil(math.log2(len(arms)))
            clock.spend(functools.partial(self._simulate, arms), len(arms), halvings)
            nodes = self._nodes[arms]
            payoff_range = max(float(self._tree["highest"] - self._tree["lowest"]), 1e-9)
            bonus = _PRIOR_WEIGHT * payoff_range * np.log(nodes["prior"])
            scores = (nodes["payoff"] + bonus) / nodes["visits"]
            arms = arms[np.argsort(-scores, kind="stable")[: (len(arms) + 1) // 2]]
            if clock.simulations < len(arms) or clock.is_late:
                break
        return int(self._nodes["action"][arms[0]])

    def analyse(self, game: Table, clock: Clock, key: int) -> Analysis:
        arms = self._start(game, key, prunes=False)
        clock.spend(functools.partial(self._simulate, arms), len(arms))
        nodes = self._nodes[arms]
        actions, visits = nodes["action"].astype(np.int64), nodes["visits"].astype(np.int64)
        return Analysis(actions, nodes["payoff"] / visits, nodes["first"] / visits, visits)

    def _start(self, game: Table, key: int, prunes: bool) -> Array:
        """Begin a new tree, and return its arms, the likeliest first."""
        tree, guided = self._tree, self._guide is not None
        self._states[:], self._nodes[ROOT] = game.states, 0
        tree["nodes_used"], tree["simulations"], tree["waiting"] = 1, 0, ROOT
        tree["key"], tree["prunes_root"] = key, prunes
        tree["guided"] = guided
        tree["expand_after"] = _GUIDED_EXPAND_AFTER if guided else _EXPAND_AFTER
        tree["exploration"], tree["lowest"], tree["highest"] = _EXPLORATION, np.inf, -np.inf
        self._simulate(_NO_ARMS, 0)
        return 1 + np.arange(self._nodes["children"][ROOT], dtype=np.int64)

    def _simulate(self, arms: Array, count: int) -> None:
        """Run `count` simulations, trying each of `arms` in turn."""
        tree, until = self._tree, int(self._tree["simulations"]) + count
        while tree["waiting"] != NO_NODE or tree["simulations"] < until:
            self._run(self._setup.workspace(), self._advice(), arms, until)

    def _advice(self) -> Array:
        """The guide's probabilities in the working state, if a node is waiting for them."""
        if self._guide is None or self._tree["waiting"] == NO_NODE:
            return _NO_ADVICE
        count, working = self._setup.action_count, Positions(self._setup, self._states[1:])
        advice = np.array(game_probabilities(self._guide, working), float)
        if advice.shape != (1, count) or not ((advice >= 0) & (advice <= 1.001)).all():
            raise IceGamesError(f"A guide must give all {count} actions a chance from 0 to 1.")
        return advice.ravel()
