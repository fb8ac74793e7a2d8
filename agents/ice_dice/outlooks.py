"""What a token that is alone on the board can expect from each square, for the value network.

These are expected turns like `greedy`'s, and more numbers of that kind. Nothing here knows where a
rival is, or comes from the solver. A *map* has a row for each cell, with the columns below.
"""

from typing import NamedTuple

import numpy as np

from icegames.agents.ice_dice.lone_moves import (
    QUICK_SWEEPS,
    TOLERANCE,
    after_turn,
    face_leg,
    leg_name,
    legs_ahead,
    list_moves,
    lowest_of,
    settle_from_above,
    square_of,
)
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice import maps, reach
from icegames.envs.ice_dice.distances import cell_of, lowest_reached
from icegames.envs.ice_dice.objectives import is_on_stop
from icegames.envs.ice_dice.state import CHOOSE, OFFSET, SQUARES, Rules, State, board_of
from icegames.envs.jit.bits import NOWHERE, has_square
from icegames.envs.jit.calls import call_at
from icegames.envs.jit.compile import address_of, entry, helper
from icegames.envs.jit.memory import blank_like, copy_into
from icegames.envs.jit.structs import Struct, field

TURNS = 0  # expected turns to finish the race, or discounted ones to land on the hill
LANDING = 1  # the same after landing here, which may reach a stop
PUSH_COST = 2  # the most that one push adds to TURNS
ONE_GAIN = 3  # what the best slide on a one takes off
SOON = 4  # and the next two: landings on the next stop expected in one, two and three turns
# In a race: TURNS under a rival's pushes, and the turns to the next stop if quick ways count more.
PUSHED, HASTY = 7, 8
# In a race: discounted turns if the rival pushes whenever that hurts, and the token may use its own
# ones to push and so stay put. Then PUSH_COST and ONE_GAIN, measured in those turns.
HARRIED, HARRIED_PUSH_COST, HARRIED_ONE_GAIN = 9, 10, 11
# On the hill, for one, two and three turns: the same as SOON, plus CENTRAL where they end.
THEN_CENTRAL = 7
CENTRAL = 10  # points expected in three turns from a hill that is yet to be drawn
_COLUMNS = 12

HASTE = 0.8  # the discount a turn behind HASTY
_HILL_DISCOUNT, _HARRIED_DISCOUNT = 0.9, 0.99
_PUSH_PRICE = 0.8  # the turns that a rival gives up by pushing
_MAP_BYTES = 64 * 2**20  # only the maps in use take memory
_MOST_STARTS = 32  # that are weighed, of a board's gray squares
_NO_HILL = -1


class _Work(Struct):
    """Scratch space for making a map. Each array has a row for each cell, and spare ones."""

    cells: int
    moves: Array = field("u2", SQUARES, 7, 4)  # as `list_moves` fills it
    sides: Array = field("u2", SQUARES, 4)  # where pushes end
    is_stop: Array = field("u1", SQUARES)
    turns: Array = field("f4", SQUARES)  # expected, before a roll
    landing: Array = field("f4", SQUARES)  # the cost of ending a move here
    standing: Array = field("f4", SQUARES)  # the same, if no rival pushes the token away
    worth: Array = field("f4", SQUARES)  # of ending the last turn here


class Outlooks(NamedTuple):
    """The maps worked out so far."""

    maps: Array  # float32 `[maps, cells, columns]`
    cache: Array  # the index that gives each map its row
    work: Array  # one `_Work`
    add_maps: int = 0  # that kernel's address


def new_outlooks(setup: Setup) -> Outlooks:
    rules = setup.rules[0]
    cells, legs = int(rules["height"] * rules["width"]), int(rules["legs"])
    count = max((2 * setup.players + _MOST_STARTS) * legs, _MAP_BYTES // (4 * cells * _COLUMNS))
    outlooks = Outlooks(
        np.zeros((count, cells, _COLUMNS), np.float32),
        np.zeros((count + maps.SPARE_ROWS, maps.COLUMNS), np.float32),
        _Work.zeros(1),
    )
    outlooks.work["cells"] = cells
    example = rules, setup.new_states(1)[0], 0, 0, 0, outlooks
    return outlooks._replace(add_maps=address_of(_add_maps, *example))


@helper
def make_room(rules: Rules, outlooks: Outlooks) -> None:
    """Call once a position. The maps that are found after it stay until the next call."""
    maps.make_room(outlooks.cache, rules.players * rules.legs)


@helper
def find_map(rules: Rules, state: State, seat: int, has_hill: bool, outlooks: Outlooks) -> int:
    """The map for a player's leg of the race, or for the hill. With no hill it has only CENTRAL."""
    if rules.hill_turns:
        name = cell_of(rules, state.hill) if has_hill else _NO_HILL
        later = 1 if has_hill else 0
    else:
        name, later = leg_name(rules, state, seat), rules.goal - 1 - state.progress[seat]
    row = maps.kept_map(state, name, outlooks.cache)
    if row == maps.NOT_KEPT:
        row = call_at(outlooks.add_maps, (rules, state, seat, name, later, outlooks))
    return row


@helper
def is_weighed(rules: Rules, state: State, gray: int) -> bool:
    """Each start may need maps of its own, so of very many only an even spread is weighed."""
    return gray % -(-board_of(rules, state).gray_count // _MOST_STARTS) == 0


@entry
def add_next_map(rules: Rules, state: State, piece: int, outlooks: Outlooks) -> int:
    """As `ValueInputs.prepare` asks: a piece is one leg's map."""
    trial = blank_like(state)
    copy_into(trial, state)
    make_room(rules, outlooks)
    kept = maps.count_kept(outlooks.cache)
    for index in range(piece, legs_ahead(rules, state)):
        is_skipped = state.phase == CHOOSE and not is_weighed(rules, state, index // rules.legs)
        if face_leg(rules, state, index, trial) and not is_skipped:
            find_map(rules, trial, state.player, state.hill != NOWHERE, outlooks)
        if maps.count_kept(outlooks.cache) > kept:
            return index + 1
    return 0


@entry
def _add_maps(
    rules: Rules, state: State, seat: int, name: int, later: int, outlooks: Outlooks
) -> int:
    """Return a new map. It builds on `later` others: the next legs', or that for no hill."""
    alone, following, work = blank_like(state), -1, outlooks.work[0]
    copy_into(alone, state)
    list_moves(rules, state, work.moves[: work.cells])
    _list_sides(rules, state, work.sides[: work.cells])
    for ahead in range(later, -1, -1):
        if rules.hill_turns:
            this = _NO_HILL if ahead else name
        else:
            alone.progress[seat] = state.progress[seat] + ahead
            this = leg_name(rules, alone, seat)
        row = maps.kept_map(state, this, outlooks.cache)
        if row == maps.NOT_KEPT:
            row = maps.new_map(state, this, outlooks.cache)
            fresh = outlooks.maps[row]
            if this == _NO_HILL:
                _fill_central(rules, state, fresh, work)
            else:
                for cell in range(len(fresh)):
                    work.is_stop[cell] = is_on_stop(rules, alone, seat, square_of(rules, cell))
                _fill_map(rules, fresh, outlooks.maps[max(following, 0)], following >= 0, work)
        following = row
    return following


@helper
def _list_sides(rules: Rules, state: State, sides: Array) -> None:
    for cell in range(len(sides)):
        square = square_of(rules, cell)
        free = reach.open_lines(rules, state, square) * (not has_square(state.black_ranks, square))
        for way in range(4):
            sides[cell, way] = cell_of(rules, square + reach.has_neighbour(free, way) * OFFSET[way])


@helper
def _highest(costs: Array, ends: Array) -> float:
    highest: float = max(max(costs[ends[0]], costs[ends[1]]), max(costs[ends[2]], costs[ends[3]]))
    return highest


@helper
def _count_landings(work: _Work, again: bool, out: Array, column: int) -> None:
    """Add to three columns the landings on the stop expected in one, two and three turns.

    The caller sets `work.worth`. Only the hill can be landed on `again`.
    """
    worth, costs = work.worth, work.landing
    for turns in range(3):
        for cell in range(len(out)):
            costs[cell] = -(1 + again * worth[cell] if work.is_stop[cell] else worth[cell])
        for cell in range(len(out)):
            worth[cell] = -after_turn(costs, work.moves[cell])
            out[cell, column + turns] += worth[cell]


@helper
def _fill_central(rules: Rules, state: State, fresh: Array, work: _Work) -> None:
    sites, grays = 0, board_of(rules, state).gray_ranks
    fresh[:] = 0
    for hill in range(len(fresh)):
        square = square_of(rules, hill)
        if not (has_square(state.black_ranks, square) or has_square(grays, square)):
            for cell in range(work.cells):
                work.is_stop[cell], work.worth[cell] = cell == hill, 0
            _count_landings(work, True, fresh, SOON)
            sites += 1
    for cell in range(len(fresh)):
        central = fresh[cell, SOON + 2] / sites
        fresh[cell, :] = 0
        fresh[cell, CENTRAL] = central


@helper
def _expect_turns(work: _Work, discount: float, pushes: float, is_harried: bool) -> None:
    """Value iteration for `work.turns` and `work.landing`.

    The caller sets `work.landing` for the stop's squares. `pushes` is how often a rival may push.
    """
    turns, landing, standing = work.turns[: work.cells], work.landing, work.standing
    for cell in range(len(turns)):
        standing[cell] = landing[cell]
    price = 0.0 if is_harried else _PUSH_PRICE
    for sweep in range(QUICK_SWEEPS):
        change = 0.0
        for i in range(len(turns)):
            cell = len(turns) - 1 - i if sweep & 1 else i
            moves = work.moves[cell]
            if moves[5, 0] == cell and moves[6, 0] == cell:  # black
                turns[cell] = 0
                continue
            turns[cell] = 1 + discount * after_turn(landing, moves)
            if not work.is_stop[cell]:
                if is_harried:
                    turns[cell] -= (
                        discount * max(lowest_of(landing, moves[0]) - landing[cell], 0) / 6
                    )
                change = max(change, abs(turns[cell] - standing[cell]))
                landing[cell] = standing[cell] = turns[cell]
                if pushes:
                    cost = _highest(standing, work.sides[cell]) - turns[cell] - price
                    landing[cell] += pushes * max(cost, 0)
        if change < TOLERANCE:
            return
    # Pushes can hold a token back for ever, so with them the last sweep's values must do.
    if not pushes:
        settle_from_above(work.moves[: work.cells], work.is_stop, landing)
        for cell in range(len(turns)):
            turns[cell] = 1 + after_turn(landing, work.moves[cell])


@helper
def _fill_map(rules: Rules, fresh: Array, next_map: Array, has_next: bool, work: _Work) -> None:
    """`next_map` is that of the next leg, or on the hill that for no hill."""
    turns, landing, is_hill = work.turns, work.landing, rules.hill_turns > 0
    fresh[:] = 0
    for column in (TURNS, PUSHED, HASTY, HARRIED):
        if is_hill and column != TURNS:
            break
        for cell in range(len(fresh)):
            goes_on = has_next and not is_hill and column != HASTY
            landing[cell] = next_map[cell, column] if goes_on else 0
            if column == PUSHED and not work.is_stop[cell]:
                landing[cell] = fresh[cell, TURNS]  # a head start for the sweeps
            if column == HARRIED and not work.is_stop[cell]:
                landing[cell] = min(fresh[cell, TURNS], 1 / (1 - _HARRIED_DISCOUNT))
        discount = _HILL_DISCOUNT if is_hill else HASTE if column == HASTY else 1.0
        is_harried = column == HARRIED
        pushes = 1 / 6 if column == PUSHED or is_harried else 0.0
        _expect_turns(work, _HARRIED_DISCOUNT if is_harried else discount, pushes, is_harried)
        for cell in range(len(fresh)):
            fresh[cell, column] = turns[cell]
            if column == TURNS:
                fresh[cell, LANDING] = landing[cell]
                fresh[cell, PUSH_COST] = _highest(landing, work.sides[cell]) - turns[cell]
                fresh[cell, ONE_GAIN] = turns[cell] - lowest_of(landing, work.moves[cell, 0])
            if is_harried:
                fresh[cell, HARRIED_PUSH_COST] = (
                    _highest(work.standing, work.sides[cell]) - turns[cell]
                )
                fresh[cell, HARRIED_ONE_GAIN] = landing[cell] - lowest_of(
                    landing, work.moves[cell, 0]
                )
    for column in (SOON, THEN_CENTRAL):
        if column == SOON or is_hill:
            for cell in range(len(fresh)):
                if is_hill:
                    fresh[cell, CENTRAL] = next_map[cell, CENTRAL]
                work.worth[cell] = 0 if column == SOON else fresh[cell, CENTRAL]
            _count_landings(work, is_hill, fresh, column)


@helper
def blocking(rules: Rules, state: State, seat: int, outlook: Array) -> float:
    """The turns that the other tokens, where they stand now, would add to a player's next roll."""
    token, turns = state.tokens[seat], 0.0
    free = reach.lone_reach(rules, state, token) & ~reach.occupied(rules, state, token)
    for roll in range(1, 7):
        best = lowest_reached(rules, token, free, roll, outlook[:, LANDING], np.inf)
        turns += outlook[cell_of(rules, token), TURNS] if best == np.inf else best
    discount = _HILL_DISCOUNT if rules.hill_turns else 1.0
    added: float = 1 + discount * turns / 6 - outlook[cell_of(rules, token), TURNS]
    return added
