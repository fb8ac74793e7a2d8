"""Compiled loops over the rules of any game. Each is compiled when it is first called.

`rules` is a length-1 array, `rows` picks games from `states`, and `legal` is scratch space from
`Setup.new_action_list`.
"""

import functools
from typing import Any

from icegames.envs.common.arrays import Array
from icegames.envs.core import steps
from icegames.envs.core.dice import below
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import wipe


@functools.cache
class Loops:
    def __init__(self, game: Game) -> None:
        optional: Any = game

        def clear(rules: Array, states: Array) -> None:
            steps.clear(game, rules[0], states[0])

        def resume(rules: Array, states: Array) -> None:
            for i in range(len(states)):
                game.resume(rules[0], states[i])

        def roll(rules: Array, states: Array, outcomes: Array) -> None:
            for i in range(len(states)):
                game.roll(rules[0], states[i], outcomes[i])

        def play(rules: Array, states: Array, actions: Array) -> None:
            """Make a move in each game, and stop before any roll."""
            for i in range(len(states)):
                game.play(rules[0], states[i], actions[i])

        def first_illegal(rules: Array, states: Array, rows: Array, actions: Array, n: int) -> int:
            for i in range(len(rows)):
                state, action = states[rows[i]], actions[i]
                if state.ending != NOT_OVER or state.chances or action < 0 or action >= n:
                    return i
                if not game.is_legal(rules[0], state, action):
                    return i
            return -1

        def advance(rules: Array, states: Array, dice: Array, rows: Array, actions: Array) -> None:
            for i in range(len(rows)):
                steps.advance(game, rules[0], states[rows[i]], dice[rows[i]], actions[i])

        def write_masks(
            rules: Array, states: Array, rows: Array, seats: Array, masks: Array, legal: Array
        ) -> None:
            for i in range(len(rows)):
                wipe(masks[i])
                state = states[rows[i]]
                steps.mark_legal(
                    game, rules[0], state, steps.seat_or_player(state, seats[i]), masks[i], legal
                )

        def score(
            rules: Array, states: Array, rows: Array, payoffs: Array, standings: Array, ranks: Array
        ) -> None:
            for i in range(len(rows)):
                for seat in range(rules[0].players):
                    payoffs[i, seat] = steps.payoff(game, rules[0], states[rows[i]], seat)
                    standings[i, seat] = game.standing(rules[0], states[rows[i]], seat)
                    ranks[i, seat] = steps.rank(game, rules[0], states[rows[i]], seat)

        def potentials(
            rules: Array, states: Array, rows: Array, seats: Array, workspace: Array, out: Array
        ) -> None:
            for i in range(len(rows)):
                out[i] = optional.potential(rules[0], states[rows[i]], seats[i], workspace)

        def write_key(rules: Array, states: Array, out: Array) -> Any:
            return optional.write_key(rules[0], states[0], out)

        def play_out(
            first: int, last: int, legal: Array, rules: Array, states: Array, dice: Array
        ) -> int:
            """Finish a range of games with random moves, and return how many moves that took."""
            moves = 0
            for i in range(first, last):
                state, stream = states[i], dice[i]
                while state.ending == NOT_OVER:
                    count = game.legal_actions(rules[0], state, legal)
                    game.play(rules[0], state, legal[below(stream, count)])
                    steps.settle(game, rules[0], state, stream)
                    moves += 1
            return moves

        self.clear, self.resume, self.advance = entry(clear), entry(resume), entry(advance)
        self.roll, self.play, self.play_out = entry(roll), entry(play), entry(play_out)
        self.first_illegal, self.write_masks = entry(first_illegal), entry(write_masks)
        self.score, self.potentials = entry(score), entry(potentials)
        self.write_key = entry(write_key)
