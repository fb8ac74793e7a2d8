"""Where each player must land next. Each kind of objective is a module here.

The rest of the game asks only the functions below, so they are all that a new kind changes.
"""

from typing import Any

from icegames.envs.common.validation import one_of, require
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.objectives import hill, race
from icegames.envs.ice_dice.objectives.base import Objective
from icegames.envs.ice_dice.state import HILL, HOME, MAX_STOPS, PLAIN, Rules, State, board_of
from icegames.envs.jit.bits import NOWHERE, Square
from icegames.envs.jit.compile import helper

NAMES = (*race.NAMED, hill.NAME)


def checked_objective(objective: Any) -> str | list[str]:
    """The `objective` option as a name or a list of stops."""
    if type(objective) is int or (isinstance(objective, str) and objective in race.STOPS):
        objective = [objective]
    if not isinstance(objective, list):
        return one_of("objective", objective, NAMES)
    require(1 <= len(objective) <= MAX_STOPS, f"An objective has 1 to {MAX_STOPS} stops.")
    stops = [str(stop) if type(stop) is int else stop for stop in objective]
    return [one_of("stop", stop, race.STOPS) for stop in stops]


def make_objective(options: Any, board: Board) -> Objective:
    if options.objective == hill.NAME:
        return hill.KingOfTheHill(options.hill_turns, options.hill_points, board)
    return race.Race(options.objective, board)


@helper
def stop_of(rules: Rules, state: State, seat: int) -> int:
    """A player's next stop: a mark, HOME or HILL. PLAIN if they have no home yet, or have won."""
    if state.homes[seat] == NOWHERE or state.progress[seat] == rules.goal:
        return PLAIN
    return HILL if rules.objective == hill.KIND else race.stop_of(rules, state, seat)


@helper
def anchor_of(rules: Rules, state: State, seat: int) -> Square:
    """The square that a player's stops follow from. NOWHERE until that is chosen or drawn."""
    return state.hill if rules.objective == hill.KIND else state.homes[seat]


@helper
def is_on_stop(rules: Rules, state: State, seat: int, square: Square) -> bool:
    stop = stop_of(rules, state, seat)
    if stop >= HOME:
        return square == anchor_of(rules, state, seat)
    return board_of(rules, state).marks[square] == stop


@helper
def turns_until_draw(rules: Rules, state: State) -> int:
    """Turns until the stop is drawn again, this one included; 0 if it never is."""
    return hill.turns_until_draw(rules, state) if rules.objective == hill.KIND else 0


@helper
def stop_clock(rules: Rules, state: State) -> float:
    """`turns_until_draw` as a share of the most that it can be."""
    return (
        hill.turns_until_draw(rules, state) / rules.hill_turns
        if rules.objective == hill.KIND
        else 0
    )


@helper
def draw_outcomes(rules: Rules, state: State) -> int:
    """The outcomes of the objective's chance step before this turn's roll; 0 if none is due."""
    is_due = rules.objective == hill.KIND and state.turn % rules.hill_turns == 0
    return hill.count_sites(rules, state) if is_due else 0


@helper
def draw(rules: Rules, state: State, outcome: int) -> None:
    state.hill = hill.nth_site(rules, state, outcome)
