"""Compiled loops over the kernels of any game. Each is compiled when it is first called.

`rules` is a length-1 array, `rows` picks games from `states`, and `legal` is scratch space from
`Setup.new_action_list`.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below
from icegames.envs.core.game import NOT_OVER, TERMINATED, TRUNCATED, Game
from icegames.envs.core.steps import LOOK, RESTART, steps_for
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import blank_like, copy_into, copy_row, prefetch, wipe
from icegames.envs.jit.threads import take_chunk, wait_for_all

# What `take_turn` returns in place of the next player.
ILLEGAL, EVENTFUL = -1, -2

CANVAS_SPACING = 8  # keeps the threads' canvases out of each other's cache lines


@dataclass(frozen=True)
class Loops:
    clear: Callable[..., None]
    resume: Callable[..., None]
    roll: Callable[..., None]
    play: Callable[..., None]
    first_illegal: Callable[..., int]
    advance: Callable[..., None]
    write_masks: Callable[..., None]
    observe: Callable[..., None]
    score: Callable[..., None]
    take_turn: Callable[..., int]
    step_batch: Callable[..., bool]
    play_out: Callable[..., int]


@functools.cache
def loops_for(game: Game) -> Loops:
    steps = steps_for(game)

    @entry
    def clear(rules: Array, states: Array) -> None:
        steps.clear(rules[0], states[0])

    @entry
    def resume(rules: Array, states: Array) -> None:
        for i in range(len(states)):
            game.resume(rules[0], states[i])

    @entry
    def roll(rules: Array, states: Array, outcome: int) -> None:
        game.roll(rules[0], states[0], outcome)

    @entry
    def play(rules: Array, states: Array, action: int) -> None:
        game.play(rules[0], states[0], action)

    @entry
    def first_illegal(rules: Array, states: Array, rows: Array, actions: Array, size: int) -> int:
        for i in range(len(rows)):
            state, action = states[rows[i]], actions[i]
            if state.ending != NOT_OVER or action < 0 or action >= size:
                return i
            if not game.is_legal(rules[0], state, action):
                return i
        return -1

    @entry
    def advance(rules: Array, states: Array, dice: Array, rows: Array, actions: Array) -> None:
        """Make a move (or RESTART) in each game, and roll up to the next one."""
        for i in range(len(rows)):
            state = states[rows[i]]
            if actions[i] == RESTART:
                steps.clear(rules[0], state)
            else:
                game.play(rules[0], state, actions[i])
            steps.settle(rules[0], state, dice[rows[i]])

    @entry
    def write_masks(
        rules: Array, states: Array, rows: Array, seats: Array, masks: Array, legal: Array
    ) -> None:
        for i in range(len(rows)):
            wipe(masks[i])
            steps.mark_legal(rules[0], states[rows[i]], seats[i], masks[i], legal)

    @entry
    def observe(
        rules: Array, states: Array, rows: Array, seats: Array, zeros: Array, shown: Array
    ) -> None:
        for i in range(len(rows)):
            game.observe(rules[0], states[rows[i]], seats[i], zeros[i], blank_like(shown[0]))

    @entry
    def score(
        rules: Array, states: Array, rows: Array, payoffs: Array, standings: Array, ranks: Array
    ) -> None:
        for i in range(len(rows)):
            for seat in range(rules[0].players):
                payoffs[i, seat] = game.payoff(rules[0], states[rows[i]], seat)
                standings[i, seat] = game.standing(rules[0], states[rows[i]], seat)
                ranks[i, seat] = steps.rank(rules[0], states[rows[i]], seat)

    @entry
    def take_turn(
        rules: Array,
        states: Array,
        dice: Array,
        shown: Array,
        observation: Array,
        mask: Array,
        legal: Array,
        payoffs: Array,
        standings: Array,
        action: int,
    ) -> int:
        """All of one AEC step. EVENTFUL says that the game ended or somebody's lot changed."""
        rule, state = rules[0], states[0]
        if action >= 0 and not mask[action]:
            return ILLEGAL
        if action == RESTART:
            steps.clear(rule, state)
        elif action != LOOK:
            game.play(rule, state, action)
        steps.settle(rule, state, dice[0])
        player: int = state.player
        game.observe(rule, state, player, observation, shown[0])
        wipe(mask)
        steps.mark_legal(rule, state, player, mask, legal)
        return EVENTFUL if steps.has_news(rule, state, payoffs, standings) else player

    @entry
    def step_batch(
        claims: Array,
        hand: int,
        legal: Array,
        rules: Array,
        states: Array,
        dice: Array,
        finals: Array,
        canvases: Array,
        mask_canvases: Array,
        shown: Array,
        spans: Array,
        actions: Array,
        fresh: bool,
        observations: Array,
        masks: Array,
        players: Array,
        rewards: Array,
        terminated: Array,
        truncated: Array,
        ranks: Array,
    ) -> bool:
        """All of one batch step, for a `Crew`.

        Only what changed is drawn on a canvas: `shown` describes it, and a mask's ones lie between
        its two `spans`. The canvases are the results themselves, unless those are `fresh`. Then
        each thread draws on one that stays in its cache, and copies it.
        """
        rule = rules[0]
        first, last = take_chunk(claims, hand, 0)
        while first < last:
            for i in range(first, last):
                ahead = min(i + 2, last - 1)
                prefetch(states[ahead])
                state = states[i]
                steps.step(rule, state, dice[i], actions[i], rewards[i], ranks[i])
                terminated[i] = state.ending == TERMINATED
                truncated[i] = state.ending == TRUNCATED
                if state.ending != NOT_OVER:
                    copy_into(finals[i], state)
                    steps.clear(rule, state)
                    steps.settle(rule, state, dice[i])
                players[i] = state.player
                at = hand * CANVAS_SPACING if fresh else i
                prefetch(shown[at if fresh else ahead])
                game.observe(rule, state, state.player, canvases[at], shown[at])
                wipe(mask_canvases[at, spans[at, 0] : spans[at, 1]])
                count = steps.mark_legal(rule, state, state.player, mask_canvases[at], legal)
                spans[at, 0], spans[at, 1] = legal[0], legal[count - 1] + 1
                if fresh:
                    copy_row(observations[i], canvases[at])
                    copy_row(masks[i], mask_canvases[at])
            first, last = take_chunk(claims, hand, last - first)
        return wait_for_all(claims, hand)

    @entry
    def play_out(
        first: int, last: int, legal: Array, rules: Array, states: Array, dice: Array
    ) -> int:
        """Finish a range of games with random moves, and return how many moves that took."""
        rule, moves = rules[0], 0
        for i in range(first, last):
            state, stream = states[i], dice[i]
            while state.ending == NOT_OVER:
                count = game.legal_actions(rule, state, legal)
                game.play(rule, state, legal[below(stream, count)])
                steps.settle(rule, state, stream)
                moves += 1
        return moves

    return Loops(
        clear,
        resume,
        roll,
        play,
        first_illegal,
        advance,
        write_masks,
        observe,
        score,
        take_turn,
        step_batch,
        play_out,
    )
