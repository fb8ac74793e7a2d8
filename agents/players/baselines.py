"""`random`, `walker` and `greedy`: each rates the legal actions and picks among the best."""

import functools
from collections.abc import Callable

import numpy as np

from icegames.agents.players import blind
from icegames.agents.players.game_modules import TIE, Heuristics
from icegames.agents.players.protocol import RatingAgent
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below, new_dice
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.modules import PicklesModules

AGENT_DICE = 1  # `new_dice`'s purpose: with the same seed, an agent's draws differ from a game's


@helper
def keep_best(legal: Array, count: int, ratings: Array) -> int:
    """Move the best-rated actions to the front of `legal`, and return how many there are."""
    best, kept = ratings[0], 0
    for i in range(count):
        best = max(best, ratings[i])
    for i in range(count):
        legal[kept] = legal[i]
        kept += ratings[i] >= best - TIE
    return kept


@functools.cache
def _loop_for(game: Game, heuristics: Heuristics) -> Callable[..., None]:
    @entry
    def decide(
        rules: Array,
        states: Array,
        rows: Array,
        is_walker: bool,
        lists: tuple[Array, Array, Array],
        dice: Array,
        actions: Array,
        rated: Array,
    ) -> None:
        """Fill `rated` if that has rows, and otherwise `actions`."""
        legal, ratings, workspace = lists
        for i in range(len(rows)):
            state = states[rows[i]]
            if state.ending != NOT_OVER or state.chances:  # heuristics assume a player to act
                continue
            count = game.legal_actions(rules[0], state, legal)
            if is_walker:
                heuristics.rate_as_walker(rules[0], state, legal, count, ratings, workspace)
            else:
                heuristics.rate_as_greedy(rules[0], state, legal, count, ratings, workspace)
            if len(rated):
                for k in range(count):
                    rated[i, legal[k]] = ratings[k]
            else:
                actions[i] = legal[below(dice[0], keep_best(legal, count, ratings))]

    return decide


class Baseline(RatingAgent, PicklesModules):
    """`walker` or `greedy` by the game's `heuristics`, or without them `random`."""

    weighs_cheaply = True

    def __init__(
        self, name: str, heuristics: Heuristics | None, setup: Setup, seed: int | None
    ) -> None:
        super().__init__(setup)
        self.name, self._heuristics = name, heuristics or blind
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        # Threads share these unguarded. At worst two of them draw the same random number.
        self._dice = new_dice(seed, 1, AGENT_DICE)

    def choose(self, positions: Positions) -> Array:
        actions = np.zeros(len(positions), np.int64)
        self._run(positions, actions, np.zeros((0, 0)))
        return actions

    def rate(self, positions: Positions) -> Array:
        rated = np.full((len(positions), self.setup.action_count), -np.inf)
        self._run(positions, np.zeros(0, np.int64), rated)
        return rated

    def weigh(self, positions: Positions) -> Array:
        rated = self.rate(positions)
        best = rated >= rated.max(axis=1, keepdims=True) - TIE
        probabilities: Array = best / best.sum(axis=1, keepdims=True)
        return probabilities

    def break_ties(self, best: Array) -> Array:
        self._dice["counter"] += 1  # so that the next draws differ
        noise = np.random.default_rng(self._dice["counter"]).random(best.shape)
        return super().break_ties(best * (1 + noise))

    def _run(self, positions: Positions, actions: Array, rated: Array) -> None:
        setup, loop = self.setup, _loop_for(self.setup.game, self._heuristics)
        workspace = setup.workspace(len(positions))
        lists = setup.new_action_list(), np.empty(setup.action_count), workspace
        positions.run(loop, self.name == "walker", lists, self._dice, actions, rated)
