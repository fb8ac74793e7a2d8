"""Ice Dice, as the `ValueInputs` protocol asks.

A seat sees its own token and the two rivals who stand best, whatever the number of players. The
time limit is left out, so that `exploit` measures a trained agent exactly.
"""

import math
from typing import cast

import numpy as np

from icegames.agents.ice_dice.outlooks import (
    CENTRAL,
    HASTE,
    HASTY,
    LANDING,
    ONE_GAIN,
    PUSH_COST,
    PUSHED,
    SOON,
    THEN_CENTRAL,
    TURNS,
    Outlooks,
    add_next_map,
    blocking,
    find_map,
    is_weighed,
    make_room,
    new_outlooks,
)
from icegames.agents.networks.value import ELIMINATED, FIRST, OUTPUTS
from icegames.agents.players.value import plain
from icegames.agents.players.value.inputs import Encoding
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.views import ViewKernels
from icegames.envs.ice_dice.distances import cell_of
from icegames.envs.ice_dice.moves import landing
from icegames.envs.ice_dice.moves_view import constants
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import (
    CHOOSE,
    DRAW_BOARD,
    MOVE,
    PASS,
    ROLL,
    ROLL_OFF,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.bits import NOWHERE, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, copy_into

_SHARED, _TOKEN, _TOKENS = 8, 12, 3
# Sparse inputs, for the seat and its best rival: where the token is on its way, and where the other
# one's home lies. The second tells a rival who will come the other way from one who follows.
_CODES = 4
_MAX_CODES = 4096  # more would slow every step of the optimiser
# A player's odds fall by about this many powers of e as the square root of what they need grows by
# one. It is only a first guess for the network to improve on.
_FALL = 2.0
_MARGIN = 1.0  # turns

merged_outcomes, roll_merged = plain.merged_outcomes, plain.roll_merged


def encoding(setup: Setup, general: bool) -> Encoding:
    rewards, codes = np.zeros(OUTPUTS, np.float32), np.zeros((0, 0), np.int32)
    rewards[FIRST], rewards[ELIMINATED] = 1, -1 / (setup.players - 1)
    if not general and (own := constants(cast(Options, setup.options))).max(initial=0) < _MAX_CODES:
        codes = own
    sparse, dense = _CODES * (int(codes.max()) + 1) if codes.size else 0, _SHARED + _TOKENS * _TOKEN
    return Encoding(dense, sparse, _CODES, rewards, setup.players == 2, codes)


def task(setup: Setup) -> str:
    return "ice_dice_hill" if setup.rules["hill_turns"][0] else "ice_dice_race"


def new_workspace(setup: Setup) -> Outlooks:
    return new_outlooks(setup)


def prepare(setup: Setup, states: Array, piece: int, outlooks: Outlooks) -> int:
    return add_next_map(setup.rules[0], states[0], piece, outlooks)


@helper
def is_afterstate(rules: Rules, state: State) -> bool:
    is_between: bool = state.phase != MOVE and state.phase != ROLL_OFF
    return is_between


@helper
def possible_fates(rules: Rules, state: State, seat: int) -> int:
    return 1 << FIRST | 1 << ELIMINATED


@helper
def shortlist(rules: Rules, state: State, legal: Array, count: int, outlooks: Outlooks) -> int:
    """In a race, drop the moves that are clearly worse than the best slide or step.

    Nothing is dropped while anyone may be about to land on a stop: blocks and gambles then pay.
    """
    if state.phase == CHOOSE:
        kept = 0
        for i in range(count):
            if is_weighed(rules, state, legal[i] - rules.first_choice):
                legal[kept], legal[i] = legal[i], legal[kept]
                kept += 1
        return max(kept, 1)
    if rules.hill_turns or count == 1:
        return count
    make_room(outlooks)
    own = outlooks.maps[0]
    for seat in range(rules.players):
        outlook = outlooks.maps[find_map(rules, state, seat, False, outlooks)]
        own = outlook if seat == state.player else own
        if seat != state.player and outlook[cell_of(rules, state.tokens[seat]), SOON]:
            return count
    here, best, kept = own[cell_of(rules, state.tokens[state.player]), TURNS], np.inf, 0
    for i in range(count):
        if legal[i] < PASS:
            best = min(best, own[cell_of(rules, landing(rules, state, legal[i])[1]), LANDING])
    for i in range(count):
        seat, square = landing(rules, state, legal[i])
        if legal[i] < PASS:
            there = own[cell_of(rules, square)]
            is_worth_trying = there[LANDING] <= best + _MARGIN or there[SOON] > 0
        else:
            theirs = outlooks.maps[find_map(rules, state, seat, False, outlooks)]
            before = theirs[cell_of(rules, state.tokens[seat]), TURNS]
            harm = theirs[cell_of(rules, square), LANDING] - before
            is_worth_trying = best == np.inf or here - harm <= best + _MARGIN
        if is_worth_trying:
            legal[kept], legal[i] = legal[i], legal[kept]
            kept += 1
    return kept


@helper
def encode(
    view: ViewKernels,
    rules: Rules,
    state: State,
    seat: int,
    dense: Array,
    sparse: Array,
    codes: Array,
    outlooks: Outlooks,
) -> tuple[int, int]:
    for i in range(_SHARED + _TOKENS * _TOKEN):
        dense[i] = 0
    dense[0], dense[1] = 1 - 2 / rules.players, 1 - rules.full_roll
    if state.phase == DRAW_BOARD:
        return _SHARED, 0
    make_room(outlooks)
    if state.homes[rules.players - 1] == NOWHERE:
        guess = blank_like(state)
        copy_into(guess, state)
        for other in range(state.player, rules.players):  # on a fair board any start will do
            guess.homes[other] = guess.tokens[other] = board_of(rules, state).grays[0]
        state, dense[2] = guess, 1
    has_hill = rules.hill_turns > 0 and state.phase == ROLL
    # Each of these is a seat, its map, and the log of its odds.
    me = rival = runner_up = (seat, 0, -np.inf)
    field = 0.0
    for other in range(rules.players):
        found = find_map(rules, state, other, has_hill, outlooks)
        here = outlooks.maps[found, cell_of(rules, state.tokens[other])]
        this = (other, found, -_FALL * math.sqrt(_still_needed(rules, state, other, here)))
        if other == seat:
            me = this
            continue
        if rules.players > 2:
            field += math.exp(this[2])
        if this[2] > rival[2]:
            rival, runner_up = this, rival
        elif this[2] > runner_up[2]:
            runner_up = this
    dense[3] = _clip(me[2] - (math.log(field + 1e-300) if rules.players > 2 else rival[2]), 8) / 2
    _describe_pair(state.tokens[seat], state.tokens[rival[0]], dense[4:])
    if has_hill:
        dense[7] = min(rules.hill_turns - state.turn % rules.hill_turns, 12) / 6
    shown, ones = min(rules.players, _TOKENS), 0
    for k in range(shown):
        who, found, odds = me if k == 0 else rival if k == 1 else runner_up
        out, cell = dense[_SHARED + k * _TOKEN :], cell_of(rules, state.tokens[who])
        if rules.hill_turns:
            _describe_climber(rules, state, who, outlooks.maps[found, cell], out)
        else:
            _describe_racer(rules, state, who, outlooks.maps[found, cell], out)
        out[9] = _wait(rules, state, who) / rules.players
        out[10] = _clip(odds - me[2], 8) / 2 if k else odds / 8
        if who == state.player and state.phase == ROLL and _is_crowded(rules, state):
            out[11] = _clip(blocking(rules, state, outlooks.maps[found]), 3)
        if len(codes) and k < 2 and (has_hill or not rules.hill_turns):
            code = codes[cell_of(rules, state.hill if has_hill else state.homes[who]), cell]
            sparse[ones] = _CODES * (code if has_hill else code - state.progress[who]) + k
            ones += 1
        if len(codes) and k < 2 and not (rules.hill_turns or dense[2]):
            other_home = cell_of(rules, state.homes[seat if k else rival[0]])
            code = codes[cell_of(rules, state.homes[who]), other_home]
            sparse[ones] = _CODES * (code - state.progress[who]) + 2 + k
            ones += 1
    return _SHARED + shown * _TOKEN, ones


@helper
def _clip(number: float, limit: float) -> float:
    return min(max(number, -limit), limit)


@helper
def _wait(rules: Rules, state: State, seat: int) -> int:
    """The turns before a player's next."""
    wait: int = seat - state.player + (seat < state.player) * rules.players
    return wait


@helper
def _turns_at_hill(rules: Rules, state: State, seat: int) -> int:
    """A player's turns before the hill moves."""
    if state.phase != ROLL:
        return 0
    left = rules.hill_turns - state.turn % rules.hill_turns - _wait(rules, state, seat)
    turns: int = (left + rules.players - 1) // rules.players
    return turns


@helper
def _still_needed(rules: Rules, state: State, seat: int, here: Array) -> float:
    """Turns in a race, and points on the hill."""
    if not rules.hill_turns:
        turns: float = here[TURNS] + _wait(rules, state, seat) / rules.players
        return turns
    left = min(_turns_at_hill(rules, state, seat), 3)
    likely = here[THEN_CENTRAL + left - 1] if left else here[CENTRAL]
    points: float = max(rules.goal - state.progress[seat] - likely, 0.01)
    return points


@helper
def _is_crowded(rules: Rules, state: State) -> bool:
    """Whether any token is where the next player could slide or step."""
    token, crowded = state.tokens[state.player], False
    for seat in range(rules.players):
        down = abs(row_of(state.tokens[seat]) - row_of(token))
        across = abs(column_of(state.tokens[seat]) - column_of(token))
        crowded |= (down * across == 0 and 0 < down + across <= 6) or down * across == 1
    return crowded


@helper
def _describe_pair(own: int, theirs: int, out: Array) -> None:
    down, across = abs(row_of(own) - row_of(theirs)), abs(column_of(own) - column_of(theirs))
    out[0], out[1] = min(down, across, 6) / 6, min(max(down, across), 12) / 12
    out[2] = min(down, across) == 0


@helper
def _describe_racer(rules: Rules, state: State, seat: int, here: Array, out: Array) -> None:
    is_last_leg = state.progress[seat] == rules.goal - 1
    out[0] = _clip((here[PUSHED] - here[TURNS]) / 2, 4)
    out[1] = here[HASTY] * (1 - HASTE) * 4 - 3
    out[2], out[3], out[4] = 3 * here[SOON], 3 * here[SOON + 1], 3 * here[SOON + 2]
    out[5], out[6] = _clip(here[PUSH_COST] / 2, 4), _clip(here[ONE_GAIN] / 2, 4)
    out[7], out[8] = is_last_leg, 4 / (1 + here[TURNS])


@helper
def _describe_climber(rules: Rules, state: State, seat: int, here: Array, out: Array) -> None:
    left, needed = _turns_at_hill(rules, state, seat), rules.goal - state.progress[seat]
    out[0], out[1] = 2 / needed - 1, 10 * here[CENTRAL]
    until = rules.hill_turns - state.turn % rules.hill_turns if state.phase == ROLL else 0
    out[2] = (seat - state.player - until) % rules.players / rules.players  # at the next hill
    if left:
        out[3], out[4] = 4 * here[SOON + min(left, 3) - 1], 4 * here[SOON]
        out[5] = 4 * here[THEN_CENTRAL + min(left, 3) - 1]
        out[6], out[7] = min(left, 6) / 3, here[PUSH_COST]
        out[8] = (10 - here[TURNS]) * min(left - 1, 6) / 8
