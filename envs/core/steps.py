"""The steps that every game shares, as helpers for the compiled loops.

They take the game's module as an argument, which Numba resolves while compiling.
"""

import numpy as np

from icegames.envs.core.dice import Dice, below
from icegames.envs.core.game import (
    FORFEIT_REWARD,
    FORFEITED,
    NOT_OVER,
    OUT,
    PLAYING,
    Game,
    Rules,
    State,
)
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into
from icegames.envs.jit.structs import Floats, Ints

# In place of an action: start a new game, or leave it as it is. No game's action is negative.
RESTART, STAY = -1, -2


@helper
def settle(game: Game, rules: Rules, state: State, dice: Dice) -> None:
    """Roll until a player is to act or the game is over."""
    while state.chances:
        game.roll(rules, state, below(dice, state.chances))


@helper
def clear(game: Game, rules: Rules, state: State) -> None:
    """Set up a new game, up to its first chance step or move."""
    copy_into(state, blank_like(state))
    game.start(rules, state)


@helper
def advance(game: Game, rules: Rules, state: State, dice: Dice, action: int) -> None:
    """Make a move (or RESTART, or STAY), and roll up to the next."""
    if action == RESTART:
        clear(game, rules, state)
    elif action != STAY:
        game.play(rules, state, action)
    settle(game, rules, state, dice)


@helper
def seat_or_player(state: State, seat: int) -> int:
    return state.player if seat < 0 else seat


@helper
def is_to_act(state: State, seat: int) -> bool:
    return (state.ending == NOT_OVER) & (state.player == seat) & (state.chances == 0)


@helper
def mark_legal(game: Game, rules: Rules, state: State, seat: int, zeros: Ints, legal: Ints) -> int:
    """Set a mask's ones, and return how many there are. `legal` is left listing them."""
    count = 1
    if is_to_act(state, seat):
        count = game.legal_actions(rules, state, legal)
    else:
        legal[0] = game.idle_action(rules, state, seat)  # an empty mask breaks most libraries
    for i in range(count):
        zeros[legal[i]] = 1
    return count


@helper
def has_forfeited(state: State, seat: int) -> bool:
    return state.ending == FORFEITED and seat == state.player


@helper
def payoff(game: Game, rules: Rules, state: State, seat: int) -> float:
    return game.payoff(rules, state, seat) + (FORFEIT_REWARD if has_forfeited(state, seat) else 0)


@helper
def _standing(game: Game, rules: Rules, state: State, seat: int) -> int:
    return OUT + 1 if has_forfeited(state, seat) else game.standing(rules, state, seat)


@helper
def rank(game: Game, rules: Rules, state: State, seat: int) -> int:
    """One more than the number of players who did better; 0 while that may still change."""
    own = _standing(game, rules, state, seat)
    if state.ending == NOT_OVER and own >= PLAYING:
        return 0
    better = 0
    for other in range(rules.players):
        better += _standing(game, rules, state, other) < own
    return better + 1


@helper
def step(
    game: Game, rules: Rules, state: State, dice: Dice, action: int, rewards: Floats, ranks: Ints
) -> None:
    """`advance`, and what that pays each seat. Ranks are 0 unless it ends the game."""
    for seat in range(rules.players):
        rewards[seat] = 0.0 if action == RESTART else game.payoff(rules, state, seat)
    advance(game, rules, state, dice, action)
    for seat in range(rules.players):
        # Both are rounded alike, so that no change is exactly 0.
        rewards[seat] = np.float32(game.payoff(rules, state, seat)) - rewards[seat]
        ranks[seat] = 0 if state.ending == NOT_OVER else rank(game, rules, state, seat)
