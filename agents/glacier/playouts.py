"""Glacier Collapse, as the `Playouts` protocol asks. Random walks would almost never arrive."""

import math

from icegames.agents.glacier.heuristics import rate_as_greedy, rate_cracks
from icegames.agents.glacier.pruning import fewest_steps, most_steps
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice, below
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.moves import cell_of, decode, needs_contest
from icegames.envs.glacier.rules import count_standings, payoff
from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.glacier.ways import Ways, rounds_to_walk, steps_at
from icegames.envs.glacier.workspace import ways_now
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
    ways = ways_now(rules, state, workspace)
    walk, crossing = fewest_steps(state, ways)
    walk, crossing = most_steps(rules, state, walk, crossing, True)
    for i in range(count):
        square = decode(rules, legal[i])[1]
        limit = crossing if needs_contest(state, square) else walk
        if steps_at(rules, ways, square) > limit and ratings[i] < best:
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
        return _pick_square(rules, state, ways_now(rules, state, workspace), dice)
    best = below(dice, count)
    # Half of the cracks are random. Walks here do not dodge, so if every crack were the best one,
    # a lead would look like a danger and search would give it away.
    if count > 1 and below(dice, 100) < 50:
        rate_cracks(rules, state, legal, count, ratings, workspace)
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
def _pick_square(rules: Rules, state: State, ways: Ways, dice: Dice) -> int:
    """Hurry. Whoever is behind keeps clear of the leader, and gambles on a crossing that helps."""
    me, leader, allowed = state.player, -1, math.inf
    for seat in range(rules.players):
        token = state.tokens[seat]
        if seat != me and state.standings[seat] == PLAYING and token not in state.water:
            # The most steps that this move may leave, if the mover is to arrive before this rival.
            rounds = rounds_to_walk(steps_at(rules, ways, token))
            steps = 2 * (rounds - (seat < me or state.phase == MOVE))
            if steps < allowed:
                leader, allowed = token, steps
    best, lowest, luck = 0, math.inf, below(dice, 1 << 30)
    for square in state.targets:
        left, is_crossing = steps_at(rules, ways, square), needs_contest(state, square)
        cost = left + 0.9 * (((square + 1) * luck >> 20) & 255) / 256
        if left > allowed:
            cost += 4 + 2 * (square == leader)
        if is_crossing:
            cost += 3 if left <= allowed else 1000
        elif left == 0 and cost < 10:
            cost -= 10
        if cost < lowest:
            best, lowest = square, cost
    return cell_of(rules, best)


@helper
def appraise(rules: Rules, state: State, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    """The last player on the ice places every crack, so is as good as across if time allows."""
    across, on_ice = count_standings(rules, state)
    if state.phase != MOVE or on_ice > 1:
        return False
    steps = steps_at(rules, ways_now(rules, state, workspace), state.tokens[state.player])
    if state.rounds + steps > rules.round_limit:
        return False
    for seat in range(rules.players):
        payoffs[seat], firsts[seat] = payoff(rules, state, seat), state.standings[seat] == 1
    payoffs[state.player], firsts[state.player] = rules.place_rewards[across], across == 0
    return True
