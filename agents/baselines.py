"""`random`, `walker` and `greedy`: each rates the legal actions and picks among the best."""

import functools
from collections.abc import Callable

import numpy as np

from icegames.agents.playbooks import Playbook, notes_for, playbook_for
from icegames.agents.protocol import BatchAgent
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.core.compile import entry, helper
from icegames.envs.core.dice import below, new_dice
from icegames.envs.core.game import Game
from icegames.envs.core.memory import Array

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
def _decide(i: int, legal: Array, count: int, dice: Array, actions: Array, chances: Array) -> None:
    if len(chances):
        for k in range(count):
            chances[i, legal[k]] = 1 / count
    else:
        actions[i] = legal[below(dice[0], count)]


@functools.cache
def _loop_for(game: Game, playbook: Playbook | None, name: str) -> Callable[..., None]:
    """A loop that fills `chances` if that has rows, and otherwise `actions`."""
    if playbook is None:

        def as_random(
            rules: Array,
            states: Array,
            rows: Array,
            legal: Array,
            ratings: Array,
            notes: Array,
            dice: Array,
            actions: Array,
            chances: Array,
        ) -> None:
            for i in range(len(rows)):
                count = game.legal_actions(rules[0], states[rows[i]], legal)
                _decide(i, legal, count, dice, actions, chances)

        return entry(as_random)

    is_walker = name == "walker"

    def as_baseline(
        rules: Array,
        states: Array,
        rows: Array,
        legal: Array,
        ratings: Array,
        notes: Array,
        dice: Array,
        actions: Array,
        chances: Array,
    ) -> None:
        for i in range(len(rows)):
            count = game.legal_actions(rules[0], states[rows[i]], legal)
            if is_walker:
                playbook.rate_as_walker(rules[0], states[rows[i]], legal, count, ratings, notes)
            else:
                playbook.rate_as_greedy(rules[0], states[rows[i]], legal, count, ratings, notes)
            _decide(i, legal, keep_best(legal, count, ratings), dice, actions, chances)

    as_baseline.__name__ = f"as_{name}"
    return entry(as_baseline)


class Baseline(BatchAgent):
    def __init__(self, name: str, setup: Setup, seed: int | None) -> None:
        super().__init__(setup)
        self.name = name
        if self._playbook() is None and name != "random":
            raise IceGamesError(f"{setup.id} has no {name!r}. Use 'random' or 'search'.")
        self._legal, self._ratings = setup.new_action_list(), np.zeros(setup.action_count)
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._dice = new_dice(seed, 1, AGENT_DICE)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        self._run(positions, actions, np.zeros((0, 0)))
        return actions

    def weigh(self, positions: Positions) -> Array:
        chances = np.zeros((len(positions), self.setup.action_count))
        self._run(positions, np.zeros(0, np.int64), chances)
        return chances

    def _playbook(self) -> Playbook | None:
        return None if self.name == "random" else playbook_for(self.setup)

    def _run(self, positions: Positions, actions: Array, chances: Array) -> None:
        loop = _loop_for(self.setup.game, self._playbook(), self.name)
        games = (self.setup.rules, positions.states, positions.rows)
        loop(
            *games, self._legal, self._ratings, notes_for(self.setup), self._dice, actions, chances
        )


random_agent = functools.partial(Baseline, "random")
walker = functools.partial(Baseline, "walker")
greedy = functools.partial(Baseline, "greedy")
