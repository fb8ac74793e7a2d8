"""`walker` and `greedy` for Ice Dice."""

import numpy as np

from icegames.agents.ice_dice import objectives
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import cell_of, has_stop, steps_map
from icegames.envs.ice_dice.moves import landing
from icegames.envs.ice_dice.objectives import is_on_stop
from icegames.envs.ice_dice.rules import play
from icegames.envs.ice_dice.state import CHOOSE, PASS, Rules, State, board_of
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into
from icegames.envs.jit.structs import Floats, Ints

_LEAD_SCALE = 4.0  # turns; a rival this much further behind matters e times less


@helper
def rate_as_walker(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """The fewer side steps from the next stop, the better."""
    me, trial = state.player, state
    if state.phase == CHOOSE:
        trial = blank_like(state)
        copy_into(trial, state)
    for i in range(count):
        square = state.tokens[me]
        if state.phase == CHOOSE:
            square = trial.homes[me] = board_of(rules, state).grays[legal[i] - rules.first_choice]
            if not has_stop(rules, trial, me):  # so any start will do
                ratings[i] = 0
                continue
        elif legal[i] != PASS:
            seat, target = landing(rules, state, legal[i])
            square = target if seat == me else square
        ratings[i] = -workspace[steps_map(rules, trial, me, workspace), cell_of(rules, square)]
        if square != state.tokens[me] and is_on_stop(rules, trial, me, square):
            ratings[i] = 1  # better than already standing there


@helper
def rate_as_greedy(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    """The larger the lead in expected turns, each player's reckoned as if alone, the better."""
    me, trial = state.player, blank_like(state)
    for i in range(count):
        copy_into(trial, state)
        play(rules, trial, legal[i])
        own, pressure = 0.0, -np.inf  # the log of a sum over the rivals
        for k in range(rules.players):
            seat = (me + k) % rules.players
            if trial.homes[seat] != NOWHERE:
                cost = objectives.cost(rules, state, trial, seat, k or rules.players, workspace)
                own = cost if k == 0 else own
                if k:
                    pressure = np.logaddexp(pressure, (own - cost) / _LEAD_SCALE)
        ratings[i] = -pressure * _LEAD_SCALE if pressure > -np.inf else -own
        if state.phase == CHOOSE:
            ratings[i] = round(-own, 1)  # starts that are alike differ only by rounding
