"""`walker` and `greedy` for Ice Dice."""

import math

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import FAR, read_map, steps_map, turns_left
from icegames.envs.ice_dice.objectives import is_on_stop
from icegames.envs.ice_dice.rules import landing, play
from icegames.envs.ice_dice.state import CHOOSE, PASS
from icegames.envs.jit.bits import NOWHERE, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct, blank_like, copy_into

_LEAD_SCALE = 4.0  # turns; a rival this much further behind matters e times less


@helper
def rate_as_walker(
    rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, workspace: Array
) -> None:
    """The fewer side steps from the next stop, the better."""
    me, trial = state.player, state
    if state.phase == CHOOSE:
        trial = blank_like(state)
        copy_into(trial, state)
    for i in range(count):
        square = state.tokens[me]
        if state.phase == CHOOSE:
            square = trial.homes[me] = rules.grays[legal[i] - rules.first_choice]
            if rules.hill_turns:  # no hill yet, so any start will do
                ratings[i] = 0
                continue
        elif legal[i] != PASS:
            seat, target = landing(rules, state, legal[i])
            square = target if seat == me else square
        ratings[i] = -read_map(rules, workspace, steps_map(rules, trial, me, workspace), square)
        if square != state.tokens[me] and is_on_stop(rules, trial, me, square):
            ratings[i] = 1  # better than already standing there


@helper
def rate_as_greedy(
    rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, workspace: Array
) -> None:
    """The larger the lead in expected turns, each player's reckoned as if alone, the better."""
    me, trial = state.player, blank_like(state)
    for i in range(count):
        copy_into(trial, state)
        play(rules, trial, legal[i])
        own, pressure = 0.0, 0.0
        for k in range(rules.players):
            seat = (me + k) % rules.players
            if trial.homes[seat] != NOWHERE:
                cost = _cost(rules, state, trial, seat, k, workspace)
                own = cost if k == 0 else own
                pressure += math.exp(min(own - cost, 600.0) / _LEAD_SCALE) if k else 0.0
        ratings[i] = -math.log(pressure) * _LEAD_SCALE if pressure else -own
        if state.phase == CHOOSE:
            ratings[i] = round(-own, 1)  # starts that are alike differ only by rounding


@helper
def _cost(
    rules: Struct, state: Struct, trial: Struct, seat: int, k: int, workspace: Array
) -> float:
    """Roughly the turns that `seat`, who sits `k` to the mover's left, needs after the move."""
    if trial.progress[seat] == rules.goal:
        return -FAR
    if rules.hill_turns:
        points: float = 20.0 * (rules.goal - trial.progress[seat])
        waits = k if k else rules.players
        if state.hill == NOWHERE or state.turn % rules.hill_turns + waits >= rules.hill_turns:
            # The hill moves first, and the middle is nearest to wherever it goes.
            off_row = abs(2 * row_of(trial.tokens[seat]) + 1 - rules.height)
            off_column = abs(2 * column_of(trial.tokens[seat]) + 1 - rules.width)
            return points + 0.1 * (off_row + off_column)  # type: ignore[no-any-return]
        return points + min(turns_left(rules, trial, seat, workspace), 19.0)
    return turns_left(rules, trial, seat, workspace)
