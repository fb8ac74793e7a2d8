"""Glacier Collapse, as the `ValueInputs` protocol asks.

Dense inputs tell how the race stands, for the seat and then its rivals in order of arrival. Sparse
inputs show the cracks around the seat and its nearest rival, so a sheet may have any size.

Version 2 adds sparse inputs for the time limit, long ways, the near rims and the other rivals.
"""

import numpy as np

from icegames.agents.glacier.pruning import fewest_steps, most_steps
from icegames.agents.glacier.race import Race, lead_over, note_crack, note_race
from icegames.agents.glacier.threats import Threats, capped, note_cave_ins
from icegames.agents.networks.value import ELIMINATED, OUTPUTS, UNFINISHED
from icegames.agents.players.value.inputs import Encoding
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import OUT, PLAYING
from icegames.envs.core.views import ViewKernels
from icegames.envs.glacier.moves import decode, needs_contest
from icegames.envs.glacier.rules import count_standings, next_on_ice, roll, survival
from icegames.envs.glacier.state import (
    CRACK,
    ESCAPE,
    MAX_PLAYERS,
    MOVE,
    ROLL_CREATURES,
    ROLL_SHAPE,
    Rules,
    State,
)
from icegames.envs.glacier.water import touches_water
from icegames.envs.glacier.ways import (
    rounds_to_walk,
    set_water,
    shore_steps,
    steps_at,
    straight_steps,
)
from icegames.envs.jit.bits import column_of, count_bits, leading_zeros, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, scratch
from icegames.envs.jit.squares import row_bits, rows_used

# The dense inputs that come first.
MID_ROUND, BEFORE_CRACK, ESCAPING, FIRST_IS_GONE, ACROSS, OUT_OF_TIME, HURRY = range(7)
SURVIVAL, FREE_ENDPOINTS, CAVE_INS, _SHARED = range(7, 11)
# Those for each seat. GAIN, SUNK and DELAY are what the next crack is likely to do to it.
ON_ICE, WAY_LEFT, SPARE_STEP, NEARNESS, YET_TO_MOVE, PLACES_NEXT, PLACES_AFTER = range(7)
IN_WATER, DETOUR, PROSPECT, GAIN, SUNK, DELAY, EXPOSED, BY_WATER, CROSSING_GAIN = range(7, 16)
LEAD, BEHIND, SAME_SQUARE, _SEAT = range(16, 20)  # these three are for rivals only

# Sparse inputs. A token has a window that reaches further ahead than behind, with a plane each for
# north sides, west sides and endpoints, and then a plane for its offset from the goal.
_SIDE, _BEHIND = 16, 3
_PLANE = _SIDE * _SIDE
_TOKEN = 4 * _PLANE
_OFFSETS, _APART = 2 * _TOKEN, 4  # the rival's offset, up to this far each way
_LEADS, _AHEAD = _OFFSETS + (2 * _APART + 1) ** 2, 6  # the lead in steps, by order and parity
_SPARSE = _LEADS + 4 * (2 * _AHEAD + 1)
_MOST_SPARSE = 256
# Version 2 adds these. The first two are the offsets and leads of the second and third rivals.
_PAIR = _SPARSE - _OFFSETS
_SPARE_ROUNDS, _SHORT, _AMPLE = _SPARSE + 2 * _PAIR, 12, 6  # from so many short to so many spare
_ROUNDS_LEFT, _MANY = _SPARE_ROUNDS + _SHORT + _AMPLE, 16
_ROUNDS_TO_WALK, _FAR = _ROUNDS_LEFT + _MANY + 1, 32
_RIMS = _ROUNDS_TO_WALK + _FAR + 1  # how near the north and the west rim are
_SPARSE_2, _MOST_SPARSE_2 = _RIMS + (_BEHIND + 1) ** 2, _MOST_SPARSE + 8

NEWEST_VERSION = 2


def encoding(setup: Setup, general: bool, version: int) -> Encoding:
    rewards, rules = np.zeros(OUTPUTS, np.float32), setup.rules[0]
    rewards[:MAX_PLAYERS], rewards[ELIMINATED] = rules["place_rewards"], rules["eaten_reward"]
    dense = _SHARED + MAX_PLAYERS * _SEAT
    sparse = (_SPARSE, _MOST_SPARSE) if version == 1 else (_SPARSE_2, _MOST_SPARSE_2)
    return Encoding(dense, *sparse, rewards, False, np.zeros((0, 0), np.int32), version)


def task(setup: Setup) -> str:
    return "glacier_collapse"


def new_workspace(setup: Setup) -> tuple[Array, Array]:
    return Threats.zeros(1, setup.options.squares), Race.zeros(1)


@helper
def is_afterstate(rules: Rules, state: State) -> bool:
    """A contest is averaged over, since its state does not show where a crossing leads."""
    is_valued: bool = state.phase == MOVE or state.phase == ESCAPE or state.phase == ROLL_SHAPE
    return is_valued


@helper
def merged_outcomes(rules: Rules, state: State) -> int:
    return 2 if state.phase == ROLL_CREATURES else 0


@helper
def roll_merged(rules: Rules, state: State, survives: int) -> float:
    for die in range(2):  # the creatures' and then the player's: a one and a six, in some order
        roll(rules, state, 5 if die == survives else 0)
    return survival(rules) if survives else 1 - survival(rules)


@helper
def possible_fates(rules: Rules, state: State, seat: int) -> int:
    standing: int = state.standings[seat]
    if standing != PLAYING:
        return 1 << (ELIMINATED if standing == OUT else standing - 1)
    across, on_ice = count_standings(rules, state)
    # The last player on the ice places every crack, so is as good as across if time allows.
    token = state.tokens[seat]
    by_the_rim = rules.height + rules.width - 2 - row_of(token) - column_of(token)
    if on_ice == 1 and state.rounds + by_the_rim <= rules.round_limit:
        return 1 << across
    return ((1 << on_ice) - 1) << across | 1 << ELIMINATED | 1 << UNFINISHED


@helper
def shortlist(
    rules: Rules,
    state: State,
    legal: Array,
    count: int,
    workspace: tuple[Array, Array],
    version: int,
) -> int:
    """Every crack. Of moves, the nearest to the goal first, with no retreat or useless crossing."""
    if state.phase == CRACK:
        return count
    ways = workspace[0][0].now
    set_water(rules, ways, state.water)
    walk, crossing = fewest_steps(state, ways)
    walk, crossing, kept = capped(rules, walk), capped(rules, crossing), 0
    # Two players can wait for each other for ever, so a long game gets no more waiting.
    is_early = state.rounds < min(max(rules.height, rules.width), rules.round_limit - walk)
    walk, crossing = most_steps(rules, state, walk, crossing, is_early)
    for i in range(count):
        square = decode(rules, legal[i])[1]
        steps = capped(rules, steps_at(rules, ways, square))
        is_crossing = needs_contest(state, square)
        if steps <= (crossing if is_crossing else walk):
            entry = legal[i] | steps << 33 | is_crossing << 32  # which sorts it
            legal[i], at = legal[kept], kept
            while at and legal[at - 1] > entry:
                legal[at] = legal[at - 1]
                at -= 1
            legal[at] = entry
            kept += 1
    for i in range(count):
        legal[i] &= 0xFFFFFFFF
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
    workspace: tuple[Array, Array],
) -> tuple[int, int]:
    threats, races = workspace[0][0], workspace[1]
    # A round's first state is one of many that a crack leads to: too many to list threats for.
    is_mid_round = state.phase == MOVE and state.player != next_on_ice(rules, state, -1)
    knows_threats = is_mid_round or state.phase == ROLL_SHAPE
    placer = state.player if state.phase == ROLL_SHAPE else next_on_ice(rules, state, state.placer)
    race, order, count = blank_like(races[0]), scratch(), 1
    set_water(rules, threats.now, state.water)
    if knows_threats:
        note_cave_ins(rules, state, threats)
    note_race(rules, state, threats, knows_threats, race)
    if knows_threats:
        note_crack(rules, state, threats, placer, race)
    order[0] = seat
    for rival in range(rules.players):
        if rival != seat and race.racing >> rival & 1:
            at, count = count, count + 1
            while at > 1 and lead_over(race, rival, order[at - 1]) > 0:
                order[at] = order[at - 1]
                at -= 1
            order[at] = rival
    for i in range(_SHARED + count * _SEAT):
        dense[i] = 0
    spare_rounds = rules.round_limit - 1 - state.rounds - rounds_to_walk(race.steps[seat])
    across = count_standings(rules, state)[0]
    dense[MID_ROUND], dense[BEFORE_CRACK] = is_mid_round, state.phase == ROLL_SHAPE
    dense[ESCAPING] = state.phase == ESCAPE
    dense[FIRST_IS_GONE], dense[ACROSS] = across > 0, across / 2
    dense[OUT_OF_TIME], dense[HURRY] = spare_rounds < 0, 2 / (2 + max(spare_rounds, 0))
    dense[SURVIVAL], dense[FREE_ENDPOINTS] = 6 * survival(rules) - 3, rules.free_endpoints
    dense[CAVE_INS] = min(threats.cave_ins.count / 16, 2) if knows_threats else 0
    for k in range(count):
        out = dense[_SHARED + k * _SEAT :]
        _describe_seat(rules, state, threats, race, order[k], placer, out)
        if k:
            lead = lead_over(race, seat, order[k])
            out[LEAD], out[BEHIND] = _clip(lead / 2), _clip(lead * 4) / 2
            out[SAME_SQUARE] = race.squares[seat] == race.squares[order[k]]
    ones = _describe_pair(race, seat, order[1], 0, sparse, 0) if count > 1 else 0
    for k in range(min(count, 2)):
        ones = _show_window(rules, state, race.squares[order[k]], k, sparse, ones)
    if len(sparse) == _MOST_SPARSE_2:
        for k in range(2, count):
            ones = _describe_pair(race, seat, order[k], (k - 1) * _PAIR, sparse, ones)
        ones = _describe_limits(rules, state, race, seat, spare_rounds, sparse, ones)
    return _SHARED + count * _SEAT, ones


@helper
def _clip(number: float) -> float:
    return min(max(number, -2.0), 2.0)


@helper
def _describe_seat(
    rules: Rules, state: State, threats: Threats, race: Race, seat: int, placer: int, out: Array
) -> None:
    steps, square, token = race.steps[seat], race.squares[seat], state.tokens[seat]
    ways = threats.now
    out[ON_ICE], out[WAY_LEFT], out[SPARE_STEP] = 1, _clip(steps / 8 - 1), steps & 1
    out[NEARNESS], out[YET_TO_MOVE] = 1 / (1 + rounds_to_walk(steps)), race.to_move >> seat & 1
    out[PLACES_NEXT], out[PLACES_AFTER] = seat == placer, seat == next_on_ice(rules, state, placer)
    out[PROSPECT], out[GAIN] = 2 * race.prospect[seat] - 1, 4 * race.gain[seat]
    out[SUNK], out[DELAY] = 2 * race.sunk[seat], _clip(race.delay[seat])
    out[EXPOSED] = count_bits(race.exposed[seat]) / 3
    if token in state.water:
        out[IN_WATER] = 1
        return
    detour = capped(rules, steps_at(rules, ways, square)) - straight_steps(rules, square)
    out[DETOUR] = _clip(detour / 3)
    if touches_water(state.water, token):
        walk = capped(rules, steps_at(rules, ways, token)) - 2
        crossing = capped(rules, shore_steps(rules, ways, token))
        out[BY_WATER], out[CROSSING_GAIN] = 1, _clip((walk - crossing) / 3)


@helper
def _describe_pair(race: Race, seat: int, rival: int, shift: int, sparse: Array, ones: int) -> int:
    """Like `_show_window`. `shift` is how far this rival's inputs lie after the first rival's."""
    own, theirs = race.squares[seat], race.squares[rival]
    down = min(max(row_of(theirs) - row_of(own), -_APART), _APART) + _APART
    right = min(max(column_of(theirs) - column_of(own), -_APART), _APART) + _APART
    lead = min(max(race.steps[rival] - race.steps[seat], -_AHEAD), _AHEAD) + _AHEAD
    sparse[ones] = shift + _OFFSETS + down * (2 * _APART + 1) + right
    sparse[ones + 1] = shift + _LEADS + 4 * lead + 2 * (seat < rival) + (race.steps[seat] & 1)
    return ones + 2


@helper
def _describe_limits(
    rules: Rules, state: State, race: Race, seat: int, spare_rounds: int, sparse: Array, ones: int
) -> int:
    """Like `_show_window`, for the time that is left and for what lies beyond the window."""
    row, column = row_of(race.squares[seat]), column_of(race.squares[seat])
    sparse[ones] = _ROUNDS_TO_WALK + min(rounds_to_walk(race.steps[seat]), _FAR)
    sparse[ones + 1] = _RIMS + min(row, _BEHIND) * (_BEHIND + 1) + min(column, _BEHIND)
    if spare_rounds >= _AMPLE:
        return ones + 2
    sparse[ones + 2] = _SPARE_ROUNDS + _SHORT + max(spare_rounds, -_SHORT)
    sparse[ones + 3] = _ROUNDS_LEFT + min(rules.round_limit - state.rounds, _MANY)
    return ones + 4


@helper
def _show_window(
    rules: Rules, state: State, square: int, token: int, sparse: Array, ones: int
) -> int:
    """List the sparse inputs around a square after the first `ones`, and return the new count."""
    top, column, first = row_of(square) - _BEHIND, column_of(square), token * _TOKEN
    down, right = rules.height - 1 - row_of(square), rules.width - 1 - column
    sparse[ones] = first + 3 * _PLANE + min(down, _SIDE - 1) * _SIDE + min(right, _SIDE - 1)
    ones, room = ones + 1, (token + 1) * _MOST_SPARSE // 2
    rows = rows_used(state.north | state.west | state.endpoints)
    for row in range(max(top, trailing_zeros(rows)), min(top + _SIDE, 64 - leading_zeros(rows))):
        # The three planes' rows side by side, so that one loop lists them.
        bits = 0
        for squares in (state.endpoints, state.west, state.north):
            bits = bits << _SIDE | (row_bits(squares, row) << _BEHIND >> column) & (1 << _SIDE) - 1
        start = first + (row - top) * 3 * _SIDE
        if ones + 8 <= room:  # writing eight and keeping some is quicker than testing each
            kept = min(count_bits(bits), 8)
            for i in range(8):
                sparse[ones + i], bits = start + trailing_zeros(bits), bits & (bits - 1)
            ones += kept
        while bits and ones < room:
            sparse[ones] = start + trailing_zeros(bits)
            ones, bits = ones + 1, bits & (bits - 1)
    return ones
