"""`random`, `walker` and `greedy`: each rates the legal actions and picks among the best."""

import functools
from collections.abc import Callable

import numpy as np

from icegames.agents.players.knowledge import Heuristics
from icegames.agents.players.protocol import BatchAgent
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below, new_dice
from icegames.envs.core.game import Game
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.modules import PicklesModules

AGENT_DICE = 1  # the purpose of an agent's stream, which keeps it apart from a game's
_TIE = 1e-6


@helper
def keep_best(legal: Array, count: int, ratings: Array) -> int:
    """Move the best-rated actions to the front of `legal`, and return how many there are."""
    best, kept = ratings[0], 0
    for i in range(count):
        best = max(best, ratings[i])
    for i in range(count):
        legal[kept] = legal[i]
        kept += ratings[i] >= best - _TIE
    return kept


@helper
def _decide(
    i: int, legal: Array, count: int, dice: Array, actions: Array, probabilities: Array
) -> None:
    if len(probabilities):
        for k in range(count):
            probabilities[i, legal[k]] = 1 / count
    else:
        actions[i] = legal[below(dice[0], count)]


@functools.cache
def _loop_for(game: Game, heuristics: Heuristics | None, name: str) -> Callable[..., None]:
    """A loop that fills `probabilities` if that has rows, and otherwise `actions`."""
    if heuristics is None:

        def as_random(
            rules: Array,
            states: Array,
            rows: Array,
            legal: Array,
            ratings: Array,
            workspace: Array,
            dice: Array,
            actions: Array,
            probabilities: Array,
        ) -> None:
            for i in range(len(rows)):
                count = game.legal_actions(rules[0], states[rows[i]], legal)
                _decide(i, legal, count, dice, actions, probabilities)

        return entry(as_random)

    is_walker = name == "walker"

    def as_baseline(
        rules: Array,
        states: Array,
        rows: Array,
        legal: Array,
        ratings: Array,
        workspace: Array,
        dice: Array,
        actions: Array,
        probabilities: Array,
    ) -> None:
        for i in range(len(rows)):
            count = game.legal_actions(rules[0], states[rows[i]], legal)
            if is_walker:
                heuristics.rate_as_walker(
                    rules[0], states[rows[i]], legal, count, ratings, workspace
                )
            else:
                heuristics.rate_as_greedy(
                    rules[0], states[rows[i]], legal, count, ratings, workspace
                )
            _decide(i, legal, keep_best(legal, count, ratings), dice, actions, probabilities)

    as_baseline.__name__ = f"as_{name}"
    return entry(as_baseline)


class Baseline(BatchAgent, PicklesModules):
    """`walker` or `greedy` by the game's `heuristics`, or without them `random`."""

    weighs_cheaply = True

    def __init__(
        self, name: str, heuristics: Heuristics | None, setup: Setup, seed: int | None
    ) -> None:
        super().__init__(setup)
        self.name, self._heuristics = name, heuristics
        self._legal, self._ratings = setup.new_action_list(), np.zeros(setup.action_count)
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._dice = new_dice(seed, 1, AGENT_DICE)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        self._run(positions, actions, np.zeros((0, 0)))
        return actions

    def weigh(self, positions: Positions) -> Array:
        probabilities = np.zeros((len(positions), self.setup.action_count))
        self._run(positions, np.zeros(0, np.int64), probabilities)
        return probabilities

    def _run(self, positions: Positions, actions: Array, probabilities: Array) -> None:
        loop = _loop_for(self.setup.game, self._heuristics, self.name)
        games = (self.setup.rules, positions.states, positions.rows)
        loop(
            *games,
            self._legal,
            self._ratings,
            self.setup.workspace(),
            self._dice,
            actions,
            probabilities,
        )
