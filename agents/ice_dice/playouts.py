"""Ice Dice, as the `Playouts` protocol asks. Dice swamp a long playout, so these stop early."""

import math

from icegames.agents.ice_dice import turns
from icegames.agents.ice_dice.heuristics import rate_as_greedy
from icegames.agents.ice_dice.objectives import can_be_judged, still_needed
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice
from icegames.envs.ice_dice.state import Rules, State
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints

# A player's odds fall by this many powers of e as the square root of what they still need grows
# by one: luck adds up like a random walk. It fits both turns in a race and points on the hill.
_FALL = 2.5

prepare = turns.prepare


@helper
def rate_for_search(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """A turn of lead makes a move e times as likely to be the best."""
    rate_as_greedy(rules, state, legal, count, ratings, workspace)


@helper
def pick(
    rules: Rules,
    state: State,
    legal: Ints,
    count: int,
    ratings: Floats,
    workspace: Array,
    dice: Dice,
) -> int:
    best = 0
    if count > 1:
        rate_as_greedy(rules, state, legal, count, ratings, workspace)
        for i in range(count):
            best = i if ratings[i] > ratings[best] else best
    return legal[best]


@helper
def appraise(rules: Rules, state: State, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    if not can_be_judged(rules, state):
        return False
    least, total = math.inf, 0.0
    for seat in range(rules.players):
        firsts[seat] = math.sqrt(still_needed(rules, state, seat, workspace))
        least = min(least, firsts[seat])
    for seat in range(rules.players):
        firsts[seat] = math.exp(_FALL * (least - firsts[seat]))
        total += firsts[seat]
    for seat in range(rules.players):
        firsts[seat] /= total
        payoffs[seat] = (firsts[seat] * rules.players - 1) / (rules.players - 1)
    return True
