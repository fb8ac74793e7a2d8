"""The steps that every game shares, as helpers for the compiled loops."""

import functools
import sys
from types import ModuleType
from typing import Any, cast

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below
from icegames.envs.core.game import FORFEITED, NOT_OVER, OUT, PLAYING, Game
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, blank_like, copy_into

# Orders in place of an action. Being negative, they are no game's action.
RESTART, LOOK = -1, -2


@functools.cache
def steps_for(game: Game) -> Any:
    """The helpers below, for one game, in a module of their own.

    Numba's cache accepts an entry that closes over a module, but not one that closes over kernels.
    """

    @helper
    def settle(rules: Struct, state: Struct, dice: Struct) -> None:
        """Roll until a player is to act or the game is over."""
        while state.chances:
            game.roll(rules, state, below(dice, state.chances))

    @helper
    def clear(rules: Struct, state: Struct) -> None:
        """Set up a new game, up to its first chance step or move."""
        copy_into(state, blank_like(state))
        game.start(rules, state)

    @helper
    def mark_legal(rules: Struct, state: Struct, seat: int, zeros: Array, legal: Array) -> int:
        """Set a mask's ones, and return how many there are. `legal` is left listing them."""
        count = 1
        if state.ending == NOT_OVER and seat == state.player:
            count = game.legal_actions(rules, state, legal)
        else:
            legal[0] = game.idle_action(rules, state, seat)  # an empty mask breaks most libraries
        for i in range(count):
            zeros[legal[i]] = 1
        return count

    @helper
    def standing(rules: Struct, state: Struct, seat: int) -> int:
        if state.ending == FORFEITED and seat == state.player:
            return OUT + 1
        return game.standing(rules, state, seat)

    @helper
    def rank(rules: Struct, state: Struct, seat: int) -> int:
        """One more than the number of players who did better; 0 while that may still change."""
        own = standing(rules, state, seat)
        if state.ending == NOT_OVER and own >= PLAYING:
            return 0
        better = 0
        for other in range(rules.players):
            better += standing(rules, state, other) < own
        return better + 1

    @helper
    def step(
        rules: Struct, state: Struct, dice: Struct, action: int, rewards: Array, ranks: Array
    ) -> None:
        """Make a move (or RESTART) and roll up to the next. Ranks are 0 unless that ends it."""
        if action == RESTART:
            clear(rules, state)
        for seat in range(rules.players):
            rewards[seat] = game.payoff(rules, state, seat)
        if action != RESTART:
            game.play(rules, state, action)
        settle(rules, state, dice)
        for seat in range(rules.players):
            # Both are rounded alike, so that no change is exactly 0.
            rewards[seat] = np.float32(game.payoff(rules, state, seat)) - rewards[seat]
            ranks[seat] = 0 if state.ending == NOT_OVER else rank(rules, state, seat)

    @helper
    def has_news(rules: Struct, state: Struct, payoffs: Array, standings: Array) -> bool:
        """Whether the game is over, or a payoff or standing differs from those given."""
        news: bool = state.ending != NOT_OVER
        for seat in range(rules.players):
            news |= game.payoff(rules, state, seat) != payoffs[seat]
            news |= game.standing(rules, state, seat) != standings[seat]
        return news

    steps = ModuleType(f"{__name__}.{cast(ModuleType, game).__name__}")
    steps.__file__ = __file__
    vars(steps).update({f.__name__: f for f in (settle, clear, mark_legal, rank, step, has_news)})
    sys.modules[steps.__name__] = steps  # so that the cache key can name it
    return steps
