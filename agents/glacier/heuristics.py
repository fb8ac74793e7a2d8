"""`walker` and `greedy` for Glacier Collapse."""

import math

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.cave_ins import SINKABLE_ALONE, SPARED, find_cave_ins, share_of_shapes
from icegames.envs.glacier.moves import decode, needs_contest
from icegames.envs.glacier.rules import next_on_ice, survival
from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.glacier.water import water_after
from icegames.envs.glacier.ways import Ways, rounds_of_lead, steps_at, steps_from
from icegames.envs.glacier.workspace import ways_after, ways_now
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints

_SHARPNESS = 1.5  # how surely a lead of one round wins


@helper
def rate_as_walker(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """The fewer dry steps from the goal, the better. It never crosses, and cracks at random."""
    if state.phase == CRACK:
        for i in range(count):
            ratings[i] = 0
        return
    ways = ways_now(rules, state, workspace)
    for i in range(count):
        square = decode(rules, legal[i])[1]
        steps = math.inf if needs_contest(state, square) else steps_at(rules, ways, square)
        ratings[i] = -steps


@helper
def rate_as_greedy(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """The likelier to live and be the next across, the better."""
    if state.phase == CRACK:
        rate_cracks(rules, state, legal, count, ratings, workspace)
    else:
        _rate_moves(rules, state, legal, count, ratings, workspace)


@helper
def _chance_ahead(own_steps: int, steps: int, moves_first: bool) -> float:
    """A guess at the chance to arrive before one rival."""
    lead = rounds_of_lead(own_steps, steps, moves_first)
    # The nearer the goal, the fewer cracks are left to upset the order.
    sharpness = _SHARPNESS * (1 + 4 / (1 + min(steps, own_steps)))
    return 1 / (1 + math.exp(-sharpness * (lead + 0.05 * (steps - own_steps))))


@helper
def rate_cracks(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    unchanged = _prospect(rules, state, ways_now(rules, state, workspace))
    for i in range(count):
        plane, dot = decode(rules, legal[i])
        water = water_after(rules, state, rules.cracks[state.roll - 1, plane - 1], dot)
        ratings[i] = unchanged
        if water != state.water:
            ratings[i] = _prospect(rules, state, ways_after(rules, water, workspace))


@helper
def _prospect(rules: Rules, state: State, ways: Ways) -> float:
    me = state.player
    own_steps, chance = steps_from(rules, ways, state.tokens[me]), 1.0
    for seat in range(rules.players):
        if seat != me and state.standings[seat] == PLAYING:
            steps = steps_from(rules, ways, state.tokens[seat])
            lives = 1.0 if state.tokens[seat] in ways.ice else survival(rules)
            chance *= 1 - lives * (1 - _chance_ahead(own_steps, steps, me < seat))
    lives = 1.0 if state.tokens[me] in ways.ice else survival(rules)
    return lives * (chance + 0.3) - 0.001 * own_steps


@helper
def _rate_moves(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    me, moving, dies = state.player, state.phase == MOVE, 1 - survival(rules)
    placer = next_on_ice(rules, state, state.placer)
    ways, cave_ins = ways_now(rules, state, workspace), workspace[0].cave_ins
    if moving:
        find_cave_ins(rules, state, placer, cave_ins)
    for i in range(count):
        square = decode(rules, legal[i])[1]
        own_steps, chance = steps_at(rules, ways, square), 1.0
        lives = survival(rules) if needs_contest(state, square) else 1.0
        if moving and placer != me:
            lives *= 1 - dies * share_of_shapes(cave_ins, SINKABLE_ALONE, square)
        for seat in range(rules.players):
            token = state.tokens[seat]
            if seat == me or state.standings[seat] != PLAYING or token in state.water:
                continue
            steps = steps_at(rules, ways, token) - (2 if moving and seat > me else 0)
            ahead = 1.0 if own_steps == 0 else _chance_ahead(own_steps, max(steps, 0), me < seat)
            is_aimed = moving and placer == me
            sinks = share_of_shapes(cave_ins, SPARED + seat, square) if is_aimed else 0.0
            chance *= 1 - (1 - dies * sinks) * (1 - ahead)
        ratings[i] = lives * (chance + 0.3) - 0.01 * own_steps
