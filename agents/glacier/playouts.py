"""Glacier Collapse, as the `Playouts` protocol asks. Random walks would almost never arrive."""

import math

from icegames.agents.glacier.heuristics import rate_as_greedy
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice, below
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.geometry import STEPS, note_steps, steps_from
from icegames.envs.glacier.moves import crossings, decode, needs_contest
from icegames.envs.glacier.rules import payoff
from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.jit.bits import STRIDE, has_square, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints


@helper
def rate_for_search(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """`greedy`'s ratings, without the retreats and the crossings that gain nothing."""
    rate_as_greedy(rules, state, legal, count, ratings, workspace)
    best = -math.inf
    for i in range(count):
        ratings[i] *= 8
        best = max(best, ratings[i])
    if state.phase == CRACK:
        return
    walk, crossing = math.inf, math.inf  # the fewest steps left after each kind of move
    for i in range(count):
        square = decode(rules, legal[i])[1]
        if needs_contest(state, square):
            crossing = min(crossing, workspace[STEPS, square])
        else:
            walk = min(walk, workspace[STEPS, square])
    slack = 2 if _count_on_ice(rules, state) > 1 else 0
    for i in range(count):
        square = decode(rules, legal[i])[1]
        limit = min(crossing + 1, walk - 1) if needs_contest(state, square) else walk + slack
        if workspace[STEPS, square] > limit and ratings[i] < best:
            ratings[i] = -math.inf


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
    if state.phase != CRACK:
        return _pick_square(rules, state, workspace, dice)
    best = below(dice, count)
    # Half of the cracks are random. Walks here do not dodge, so if every crack were the best one,
    # a lead would look like a danger and search would give it away.
    if count > 1 and below(dice, 100) < 50:
        rate_as_greedy(rules, state, legal, count, ratings, workspace)
        ties = 0
        for i in range(count):
            best = i if ratings[i] > ratings[best] else best
        for i in range(count):
            ties += ratings[i] == ratings[best]
        skip, top = below(dice, ties), ratings[best]
        for i in range(count):
            if ratings[i] == top:
                best = i if skip == 0 else best
                skip -= 1
    return legal[best]


@helper
def _pick_square(rules: Rules, state: State, workspace: Array, dice: Dice) -> int:
    """Hurry. Whoever is behind keeps clear of the leader, and gambles on a crossing that helps."""
    note_steps(rules, state, workspace)
    me, leader, allowed = state.player, -1, math.inf
    for seat in range(rules.players):
        token = state.tokens[seat]
        if seat != me and state.standings[seat] == PLAYING and not has_square(state.water, token):
            # The most steps that this move may leave, if the mover is to arrive before this rival.
            rounds = (int(workspace[STEPS, token]) + 1) // 2
            steps = 2 * (rounds - (seat < me or state.phase == MOVE))
            if steps < allowed:
                leader, allowed = token, steps
    best, lowest, luck = 0, math.inf, below(dice, 1 << 30)
    for row in range(rules.height):
        targets = state.targets[row]
        while targets:
            column = trailing_zeros(targets)
            targets &= targets - 1
            square = row * STRIDE + column
            left = workspace[STEPS, square]
            cost = left + 0.9 * (((square + 1) * luck >> 20) & 255) / 256
            if left > allowed:
                cost += 4 + 2 * (square == leader)
            if (crossings(state, row) >> column) & 1:
                cost += 3 if left <= allowed else 1000
            if left == 0 and cost < 10:
                cost -= 10 * (not (crossings(state, row) >> column) & 1)
            if cost < lowest:
                best, lowest = row * rules.width + column, cost
    return best


@helper
def appraise(rules: Rules, state: State, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    """The last player on the ice places every crack, so is as good as across if time allows."""
    if state.phase != MOVE or _count_on_ice(rules, state) > 1:
        return False
    steps = steps_from(rules, state.water, state.tokens[state.player])
    if state.rounds + steps > rules.round_limit:
        return False
    across = 0
    for seat in range(rules.players):
        payoffs[seat], firsts[seat] = payoff(rules, state, seat), state.standings[seat] == 1
        across += state.standings[seat] < PLAYING
    payoffs[state.player], firsts[state.player] = rules.place_rewards[across], across == 0
    return True


@helper
def _count_on_ice(rules: Rules, state: State) -> int:
    count = 0
    for seat in range(rules.players):
        count += state.standings[seat] == PLAYING
    return count
