"""Ice Dice, as the `Playouts` protocol asks. Dice swamp a long playout, so these stop early."""

import math

from icegames.agents.ice_dice.heuristics import rate_as_greedy
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import turns_left
from icegames.envs.ice_dice.state import DRAW_HILL, ROLL
from icegames.envs.jit.bits import column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct

# A player's odds fall by this many powers of e as the square root of what they still need grows
# by one: luck adds up like a random walk. It fits both turns in a race and points on the hill.
_FALL = 2.5
_OFF_CENTRE = 0.3  # the points that it costs to wait for a new hill in a corner


@helper
def rate_for_search(
    rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, workspace: Array
) -> None:
    """A turn of lead makes a move e times as likely to be the best."""
    rate_as_greedy(rules, state, legal, count, ratings, workspace)


@helper
def pick(
    rules: Struct,
    state: Struct,
    legal: Array,
    count: int,
    ratings: Array,
    workspace: Array,
    dice: Struct,
) -> int:
    best = 0
    if count > 1:
        rate_as_greedy(rules, state, legal, count, ratings, workspace)
        for i in range(count):
            best = i if ratings[i] > ratings[best] else best
    action: int = legal[best]
    return action


@helper
def appraise(rules: Struct, state: Struct, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    """Judge a race before any roll, and King of the Hill when the hill is about to move."""
    if state.phase != (DRAW_HILL if rules.hill_turns else ROLL):
        return False
    least, total = math.inf, 0.0
    for seat in range(rules.players):
        firsts[seat] = math.sqrt(_still_needed(rules, state, seat, workspace))
        least = min(least, firsts[seat])
    for seat in range(rules.players):
        firsts[seat] = math.exp(_FALL * (least - firsts[seat]))
        total += firsts[seat]
    for seat in range(rules.players):
        firsts[seat] /= total
        payoffs[seat] = (firsts[seat] * rules.players - 1) / (rules.players - 1)
    return True


@helper
def _still_needed(rules: Struct, state: Struct, seat: int, workspace: Array) -> float:
    if rules.hill_turns:
        off_row = abs(2 * row_of(state.tokens[seat]) + 1 - rules.height) / rules.height
        off_column = abs(2 * column_of(state.tokens[seat]) + 1 - rules.width) / rules.width
        points: float = rules.goal - state.progress[seat] + _OFF_CENTRE * (off_row + off_column) / 2
        return points
    wait: float = (seat - state.player) % rules.players / rules.players
    return turns_left(rules, state, seat, workspace) + wait
