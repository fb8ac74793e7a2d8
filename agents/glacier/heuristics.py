"""`walker` and `greedy` for Glacier Collapse."""

import math

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.geometry import (
    SINKABLE_ALONE,
    SPARED,
    STEPS,
    note_steps,
    note_threats,
    rounds_of_lead,
    steps_from,
    survival,
    try_crack,
)
from icegames.envs.glacier.moves import decode, needs_contest
from icegames.envs.glacier.rules import next_on_ice
from icegames.envs.glacier.state import CRACK, MOVE, Rules, State
from icegames.envs.jit.bits import Bitboard, column_of, has_square, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import scratch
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
    note_steps(rules, state, workspace)
    for i in range(count):
        square = decode(rules, legal[i])[1]
        ratings[i] = -math.inf if needs_contest(state, square) else -workspace[STEPS, square]


@helper
def rate_as_greedy(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """The likelier to live and be the next across, the better."""
    if state.phase == CRACK:
        _rate_cracks(rules, state, legal, count, ratings)
    else:
        _rate_moves(rules, state, legal, count, ratings, workspace)


@helper
def chance_ahead(rules: Rules, own_steps: int, steps: int, moves_first: bool) -> float:
    """A guess at the chance to arrive before one rival."""
    lead = rounds_of_lead(own_steps, steps, moves_first)
    # The nearer the goal, the fewer cracks are left to upset the order.
    sharpness = _SHARPNESS * (1 + 4 / (1 + min(steps, own_steps)))
    return 1 / (1 + math.exp(-sharpness * (lead + 0.05 * (steps - own_steps))))


@helper
def _rate_cracks(rules: Rules, state: State, legal: Ints, count: int, ratings: Floats) -> None:
    water, unchanged = scratch(), _prospect(rules, state, state.water)
    for i in range(count):
        plane, dot = decode(rules, legal[i])
        sinks = try_crack(rules, state, state.roll, plane - 1, dot, water)
        ratings[i] = _prospect(rules, state, water) if sinks else unchanged


@helper
def _prospect(rules: Rules, state: State, water: Bitboard) -> float:
    me = state.player
    own_steps, chance = steps_from(rules, water, state.tokens[me]), 1.0
    for seat in range(rules.players):
        if seat != me and state.standings[seat] == PLAYING:
            steps = steps_from(rules, water, state.tokens[seat])
            lives = survival(rules) if has_square(water, state.tokens[seat]) else 1.0
            chance *= 1 - lives * (1 - chance_ahead(rules, own_steps, steps, me < seat))
    lives = survival(rules) if has_square(water, state.tokens[me]) else 1.0
    return lives * (chance + 0.3) - 0.001 * own_steps


@helper
def _rate_moves(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    me, moving, dies = state.player, state.phase == MOVE, 1 - survival(rules)
    placer = next_on_ice(rules, state, state.placer)
    note_steps(rules, state, workspace)
    for i in range(count):
        legal[i] = decode(rules, legal[i])[1]
    note_threats(rules, state, placer, legal, count if moving else 0, workspace)
    for i in range(count):
        square = legal[i]
        legal[i] = row_of(square) * rules.width + column_of(square)
        own_steps, chance = int(workspace[STEPS, square]), 1.0
        lives = survival(rules) if needs_contest(state, square) else 1.0
        if moving and placer != me:
            lives *= 1 - dies * workspace[SINKABLE_ALONE, square]
        for seat in range(rules.players):
            token = state.tokens[seat]
            if seat == me or state.standings[seat] != PLAYING or has_square(state.water, token):
                continue
            steps = int(workspace[STEPS, token]) - (2 if moving and seat > me else 0)
            ahead = (
                1.0 if own_steps == 0 else chance_ahead(rules, own_steps, max(steps, 0), me < seat)
            )
            sinks = workspace[SPARED + seat, square] if moving and placer == me else 0.0
            chance *= 1 - (1 - dies * sinks) * (1 - ahead)
        ratings[i] = lives * (chance + 0.3) - 0.01 * own_steps
