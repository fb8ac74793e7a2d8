"""The steps that every game shares, as helpers for the compiled loops."""

import functools
import sys
from types import ModuleType
from typing import Any, cast

from icegames.envs.core.compile import helper
from icegames.envs.core.dice import below
from icegames.envs.core.game import FORFEITED, NOT_OVER, OUT, PLAYING, Game
from icegames.envs.core.memory import Array, Record, blank_like, copy_into


@functools.cache
def steps_for(game: Game) -> Any:
    """The helpers below, for one game, in a module of their own.

    Numba's cache accepts an entry that closes over a module, but not one that closes over kernels.
    """

    @helper
    def settle(rules: Record, state: Record, dice: Record) -> None:
        """Roll until a player is to act or the game is over."""
        while state.chances:
            game.roll(rules, state, below(dice, state.chances))

    @helper
    def clear(rules: Record, state: Record) -> None:
        """Set up a new game, up to its first chance step or move."""
        copy_into(state, blank_like(state))
        game.start(rules, state)

    @helper
    def write_mask(rules: Record, state: Record, seat: int, mask: Array, legal: Array) -> None:
        for action in range(len(mask)):
            mask[action] = 0
        if state.ending == NOT_OVER and seat == state.player:
            for i in range(game.legal_actions(rules, state, legal)):
                mask[legal[i]] = 1
        else:
            mask[game.idle_action(rules, state, seat)] = 1  # an empty mask breaks most libraries

    @helper
    def standing(rules: Record, state: Record, seat: int) -> int:
        if state.ending == FORFEITED and seat == state.player:
            return OUT + 1
        return game.standing(rules, state, seat)

    @helper
    def rank(rules: Record, state: Record, seat: int) -> int:
        """One more than the number of players who did better; 0 while that may still change."""
        own = standing(rules, state, seat)
        if state.ending == NOT_OVER and own >= PLAYING:
            return 0
        better = 0
        for other in range(rules.players):
            better += standing(rules, state, other) < own
        return better + 1

    @helper
    def has_news(rules: Record, state: Record, payoffs: Array, standings: Array) -> bool:
        """Whether the game is over, or a payoff or standing differs from those given."""
        news: bool = state.ending != NOT_OVER
        for seat in range(rules.players):
            news |= game.payoff(rules, state, seat) != payoffs[seat]
            news |= game.standing(rules, state, seat) != standings[seat]
        return news

    steps = ModuleType(f"{__name__}.{cast(ModuleType, game).__name__}")
    steps.__file__ = __file__
    vars(steps).update({f.__name__: f for f in (settle, clear, write_mask, rank, has_news)})
    sys.modules[steps.__name__] = steps  # so that the cache key can name it
    return steps
