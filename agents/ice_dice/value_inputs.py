"""Ice Dice, as the `ValueInputs` protocol asks.

A seat sees its own token and the two rivals who stand best, whatever the number of players. The
time limit is left out, so that `exploit` measures a trained agent exactly.

Version 1 prunes the moves of a race, and version 2 does not. Version 3 adds inputs on how racers
hinder each other, for a network that must play boards that it has never seen. It prunes only far
from the finish of a very long race.
"""

import math
from typing import cast

import numpy as np

from icegames.agents.ice_dice.outlooks import (
    CENTRAL,
    HARRIED,
    HARRIED_ONE_GAIN,
    HARRIED_PUSH_COST,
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

NEWEST_VERSION = 3

# The dense inputs start with these, which are about the whole position.
(
    CROWD,  # 0 for two players, and towards 1 for many
    SHORT_SLIDES,  # whether `full_roll` is off
    CHOOSING,  # whether some homes are yet to be chosen
    LEAD,  # the seat's log-odds against all the others
    NEAR_GAP,  # the rows or the columns to the best rival, whichever are fewer
    FAR_GAP,
    IN_LINE,
    HILL_CLOCK,
    _SHARED,
) = range(9)
# Each token's inputs follow. In a race, the first nine are these columns of its map, rescaled.
(
    PUSH_DELAY,  # the turns that a rival's pushes would add
    HASTY_TURNS,
    IN_ONE,  # the chance to land on the next stop within one turn
    IN_TWO,
    IN_THREE,
    WORST_PUSH,
    BEST_ONE,
    LAST_LEG,
    NEARNESS,  # falls with the turns to finish
) = range(9)
# On the hill they are these.
(
    CLOSENESS,  # to winning, by the points still needed
    CENTRALITY,
    NEXT_WAIT,  # the turns before the player's first at the next hill
    POINTS,  # expected at this hill
    POINT_NOW,  # the chance to score in one turn
    POINTS_AND_PLACE,  # POINTS, plus what the token's last square is worth at the next hill
    TURNS_LEFT,  # the player's, at this hill
    HILL_PUSH,
    LATER_POINTS,  # grows with the turns left and with how soon the token arrives
) = range(9)
# In both: the turns before the player's next, their log-odds, and the turns lost to blocking.
WAIT, ODDS, BLOCKED, _TOKEN = range(9, 13)
# Version 3 adds these in a race.
(
    LOG_TURNS,
    LOG_PUSHED,
    LOG_HARRIED,
    PUSH_THREAT,
    ONE_WORTH,  # what the player gives up by pushing
    OTHER_AHEAD,  # how much nearer to this player's goal the other token is
    OTHER_NEAR,  # whether the other token is about as far from it, as in the same room
    IN_THE_WAY,  # BLOCKED, whoever rolls next
    _RACER,
) = range(_TOKEN, _TOKEN + 9)
_TOKENS = 3
# The seat and its best rival each have two sparse inputs. One codes the token's square and leg. The
# other codes the other player's home, so the network knows if they will meet head on or follow.
_CODES = 4
_MAX_CODES = 4096  # more would slow every step of the optimiser
# A player's odds fall by about this many powers of e as the square root of what they need grows by
# one. It is only a first guess for the network to improve on.
_FALL = 2.0
_MARGIN, _LONGEST = 1.0, 1000.0  # turns
# With more turns to go, one move changes the chances by less than a general network's error.
_LONG_RACE = 60

merged_outcomes, roll_merged = plain.merged_outcomes, plain.roll_merged


def encoding(setup: Setup, general: bool, version: int) -> Encoding:
    rewards, codes = np.zeros(OUTPUTS, np.float32), np.zeros((0, 0), np.int32)
    rewards[FIRST], rewards[ELIMINATED] = 1, -1 / (setup.players - 1)
    if not general and (own := constants(cast(Options, setup.options))).max(initial=0) < _MAX_CODES:
        codes = own
    token = _RACER if version > 2 and not setup.rules["hill_turns"][0] else _TOKEN
    sparse, dense = _CODES * (int(codes.max()) + 1) if codes.size else 0, _SHARED + _TOKENS * token
    # With no pruning and no guess, self-play can take very long to find the goal of a hard board.
    guess = LEAD if version > 1 else None
    return Encoding(dense, sparse, _CODES, rewards, setup.players == 2, codes, version, guess)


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
def shortlist(
    rules: Rules, state: State, legal: Array, count: int, outlooks: Outlooks, version: int
) -> int:
    """Of very many starts, keep an even spread."""
    if state.phase == CHOOSE:
        kept = 0
        for i in range(count):
            if is_weighed(rules, state, legal[i] - rules.first_choice):
                legal[kept], legal[i] = legal[i], legal[kept]
                kept += 1
        return max(kept, 1)
    if version == 2 or rules.hill_turns or count == 1:
        return count
    make_room(rules, outlooks)
    own = outlooks.maps[find_map(rules, state, state.player, False, outlooks)]
    if version > 2 and own[cell_of(rules, state.tokens[state.player]), TURNS] < _LONG_RACE:
        return count
    return _prune_as_if_alone(rules, state, legal, count, outlooks)


@helper
def _prune_as_if_alone(
    rules: Rules, state: State, legal: Array, count: int, outlooks: Outlooks
) -> int:
    """Drop the moves that cost a lone token _MARGIN more turns than the best slide or step.

    Nothing is dropped while a rival may be about to land on a stop. On boards where blocking and
    pushing decide the race, this drops the best move so often that no network can play well.
    """
    make_room(rules, outlooks)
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
    token = (len(dense) - _SHARED) // _TOKENS  # each one's inputs, which depend on the version
    for i in range(_SHARED + _TOKENS * _TOKEN):
        dense[i] = 0
    dense[CROWD], dense[SHORT_SLIDES] = 1 - 2 / rules.players, 1 - rules.full_roll
    if state.phase == DRAW_BOARD:
        return _SHARED, 0
    make_room(rules, outlooks)
    if state.homes[rules.players - 1] == NOWHERE:
        guess = blank_like(state)
        copy_into(guess, state)
        for other in range(state.player, rules.players):  # on a fair board any start will do
            guess.homes[other] = guess.tokens[other] = board_of(rules, state).grays[0]
        state, dense[CHOOSING] = guess, 1
    has_hill = rules.hill_turns > 0 and state.phase == ROLL
    # Each of these is a seat, its map, and the log of its odds.
    me = rival = runner_up = (seat, 0, -np.inf)
    rivals_odds = 0.0
    for other in range(rules.players):
        found = find_map(rules, state, other, has_hill, outlooks)
        here = outlooks.maps[found, cell_of(rules, state.tokens[other])]
        this = (other, found, -_FALL * math.sqrt(_still_needed(rules, state, other, here)))
        if other == seat:
            me = this
            continue
        if rules.players > 2:
            rivals_odds += math.exp(this[2])
        if this[2] > rival[2]:
            rival, runner_up = this, rival
        elif this[2] > runner_up[2]:
            runner_up = this
    others = math.log(rivals_odds + 1e-300) if rules.players > 2 else rival[2]
    dense[LEAD] = _clip(me[2] - others, 8) / 2
    _describe_pair(state.tokens[seat], state.tokens[rival[0]], dense)
    if has_hill:
        dense[HILL_CLOCK] = min(rules.hill_turns - state.turn % rules.hill_turns, 12) / 6
    shown, ones = min(rules.players, _TOKENS), 0
    for k in range(shown):
        who, found, odds = me if k == 0 else rival if k == 1 else runner_up
        out, cell = dense[_SHARED + k * token :], cell_of(rules, state.tokens[who])
        if rules.hill_turns:
            _describe_climber(rules, state, who, outlooks.maps[found, cell], out)
        else:
            _describe_racer(rules, state, who, outlooks.maps[found, cell], out)
        out[WAIT] = _wait(rules, state, who) / rules.players
        out[ODDS] = _clip(odds - me[2], 8) / 2 if k else odds / 8
        is_next, blocked = who == state.player, 0.0
        if (is_next or token == _RACER) and state.phase == ROLL and _is_crowded(rules, state, who):
            blocked = blocking(rules, state, who, outlooks.maps[found])
        out[BLOCKED] = _clip(blocked, 3) if is_next else 0
        if token == _RACER:
            other_cell = cell_of(rules, state.tokens[seat if k else rival[0]])
            _describe_contest(
                outlooks.maps[found, cell], outlooks.maps[found, other_cell], blocked, out
            )
        if len(codes) and k < 2 and (has_hill or not rules.hill_turns):
            code = codes[cell_of(rules, state.hill if has_hill else state.homes[who]), cell]
            sparse[ones] = _CODES * (code if has_hill else code - state.progress[who]) + k
            ones += 1
        if len(codes) and k < 2 and not (rules.hill_turns or dense[CHOOSING]):
            other_home = cell_of(rules, state.homes[seat if k else rival[0]])
            code = codes[cell_of(rules, state.homes[who]), other_home]
            sparse[ones] = _CODES * (code - state.progress[who]) + 2 + k
            ones += 1
    return _SHARED + shown * token, ones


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
def _is_crowded(rules: Rules, state: State, who: int) -> bool:
    """Whether any token is where a player could slide or step."""
    token, crowded = state.tokens[who], False
    for seat in range(rules.players):
        down = abs(row_of(state.tokens[seat]) - row_of(token))
        across = abs(column_of(state.tokens[seat]) - column_of(token))
        crowded |= (down * across == 0 and 0 < down + across <= 6) or down * across == 1
    return crowded


@helper
def _describe_pair(own: int, theirs: int, out: Array) -> None:
    down, across = abs(row_of(own) - row_of(theirs)), abs(column_of(own) - column_of(theirs))
    out[NEAR_GAP], out[FAR_GAP] = min(down, across, 6) / 6, min(max(down, across), 12) / 12
    out[IN_LINE] = min(down, across) == 0


@helper
def _describe_racer(rules: Rules, state: State, seat: int, here: Array, out: Array) -> None:
    is_last_leg = state.progress[seat] == rules.goal - 1
    out[PUSH_DELAY] = _clip((here[PUSHED] - here[TURNS]) / 2, 4)
    out[HASTY_TURNS] = here[HASTY] * (1 - HASTE) * 4 - 3
    out[IN_ONE], out[IN_TWO], out[IN_THREE] = 3 * here[SOON], 3 * here[SOON + 1], 3 * here[SOON + 2]
    out[WORST_PUSH], out[BEST_ONE] = _clip(here[PUSH_COST] / 2, 4), _clip(here[ONE_GAIN] / 2, 4)
    out[LAST_LEG], out[NEARNESS] = is_last_leg, 4 / (1 + here[TURNS])


@helper
def _describe_contest(here: Array, there: Array, blocked: float, out: Array) -> None:
    """`here` and `there` are rows of the token's map: its own cell's, and the other token's."""
    out[LOG_TURNS] = math.log(min(here[TURNS], _LONGEST)) - 2.5
    out[LOG_PUSHED] = math.log(min(here[PUSHED], _LONGEST)) - 2.5
    out[LOG_HARRIED] = math.log(here[HARRIED]) - 2.5
    scale = 1 / math.sqrt(here[HARRIED])  # luck grows with the square root of the turns left
    out[PUSH_THREAT] = _clip(here[HARRIED_PUSH_COST] * scale, 4)
    out[ONE_WORTH] = _clip(here[HARRIED_ONE_GAIN] * scale, 4)
    ahead = here[HARRIED] - there[HARRIED]
    out[OTHER_AHEAD], out[OTHER_NEAR] = _clip(ahead * scale / 2, 2), 2 / (1 + abs(ahead))
    out[IN_THE_WAY] = _clip(4 * blocked * scale, 4)


@helper
def _describe_climber(rules: Rules, state: State, seat: int, here: Array, out: Array) -> None:
    left, needed = _turns_at_hill(rules, state, seat), rules.goal - state.progress[seat]
    out[CLOSENESS], out[CENTRALITY] = 2 / needed - 1, 10 * here[CENTRAL]
    until = rules.hill_turns - state.turn % rules.hill_turns if state.phase == ROLL else 0
    out[NEXT_WAIT] = (seat - state.player - until) % rules.players / rules.players
    if left:
        out[POINTS], out[POINT_NOW] = 4 * here[SOON + min(left, 3) - 1], 4 * here[SOON]
        out[POINTS_AND_PLACE] = 4 * here[THEN_CENTRAL + min(left, 3) - 1]
        out[TURNS_LEFT], out[HILL_PUSH] = min(left, 6) / 3, here[PUSH_COST]
        out[LATER_POINTS] = (10 - here[TURNS]) * min(left - 1, 6) / 8
