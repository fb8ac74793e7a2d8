"""Where each player must land next: the stops of a race, or the hill."""

from icegames.envs.core.game import Position
from icegames.envs.ice_dice.options import AREA_NAMES, Options
from icegames.envs.ice_dice.state import FIRST_AREA, HILL, HOME, PLAIN
from icegames.envs.jit.bits import NOWHERE, STRIDE, column_of, count_bits, nth_bit, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct


@helper
def stop_of(rules: Struct, state: Struct, seat: int) -> int:
    """A player's next stop: a mark, HOME or HILL. PLAIN if they have no home yet, or have won."""
    if state.homes[seat] == NOWHERE or state.progress[seat] == rules.goal:
        return PLAIN
    if rules.hill_turns:
        return HILL
    stop: int = rules.routes[rules.marks[state.homes[seat]] - FIRST_AREA, state.progress[seat]]
    return stop


@helper
def is_on_stop(rules: Struct, state: Struct, seat: int, square: int) -> bool:
    stop = stop_of(rules, state, seat)
    reached: bool = rules.marks[square] == stop
    if stop == HOME:
        reached = square == state.homes[seat]
    elif stop == HILL:
        reached = square == state.hill
    return reached


@helper
def _hill_sites(rules: Struct, state: Struct, row: int) -> int:
    """The squares of a row that are not black, not gray, not occupied and not the hill."""
    sites: int = ~(-2 << (rules.width - 1)) & ~state.black_ranks[row] & ~rules.gray_ranks[row]
    for seat in range(rules.players + 1):
        taken = state.hill if seat == rules.players else state.tokens[seat]
        if row_of(taken) == row:
            sites &= ~(1 << column_of(taken))
    return sites


@helper
def count_hill_sites(rules: Struct, state: Struct) -> int:
    count = 0
    for row in range(rules.height):
        count += count_bits(_hill_sites(rules, state, row))
    return count


@helper
def nth_hill_site(rules: Struct, state: Struct, n: int) -> int:
    for row in range(rules.height):
        sites = _hill_sites(rules, state, row)
        if n < count_bits(sites):
            return row * STRIDE + nth_bit(sites, n)
        n -= count_bits(sites)
    return NOWHERE


def next_stop(options: Options, position: Position, seat: int) -> tuple[str, list[tuple[int, int]]]:
    """The name and squares of a player's next stop, for people to read; ("", []) if none."""
    home, progress, hill = position["homes"][seat], position["progress"][seat], position["hill"]
    if home is None or progress == options.goal:
        return "", []
    if options.is_hill:
        return "hill", [] if hill is None else [tuple(hill)]
    board = options.layout
    stop = options.route(board.rows[home[0]][home[1]])[progress]
    if stop == "home":
        return stop, [tuple(home)]
    return AREA_NAMES.get(stop, f"checkpoint {stop}"), board.squares(stop)
