"""King of the Hill: score by landing on a square that is drawn again every few turns."""

from icegames.envs.common.validation import require
from icegames.envs.core.game import Position
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.objectives.base import Objective
from icegames.envs.ice_dice.state import PackedBoard, Rules, State, board_of
from icegames.envs.jit.bits import NOWHERE, STRIDE, Square, column_of, count_bits, nth_bit, row_of
from icegames.envs.jit.compile import helper

KIND = 1
NAME = "king_of_the_hill"
_SITES = ".123456789"


class KingOfTheHill(Objective):
    has_hill, feat, title = True, "scores on the hill", "King of the Hill"

    def __init__(self, turns: int, points: int, board: Board) -> None:
        self._turns, self.goal, self._board = turns, points, board

    def pack(self, rules: Rules) -> None:
        rules.objective, rules.legs, rules.hill_turns = KIND, 1, self._turns

    def pack_board(self, record: PackedBoard) -> None:
        pass  # any board's sites follow from its black and gray squares

    def check_board(self, board: Board, players: int) -> None:
        sites = len(board.squares(_SITES))
        require(
            sites >= players + 2,
            f"King of the Hill with {players} players needs {players + 2} squares that "
            f"are neither black nor gray, and this board has {sites}.",
        )

    def anchors(self) -> dict[tuple[int, int], list[list[tuple[int, int]]]]:
        return {site: [[site]] for site in self._board.squares(_SITES)}

    def next_stop(self, position: Position, seat: int) -> tuple[str, list[tuple[int, int]]]:
        return "hill", []  # it is everyone's, and has a mark of its own

    def turns_until_draw(self, turn: int) -> int:
        return self._turns - turn % self._turns


@helper
def turns_until_draw(rules: Rules, state: State) -> int:
    return rules.hill_turns - state.turn % rules.hill_turns


@helper
def _sites(rules: Rules, state: State, row: int) -> int:
    """The squares of a row that are not black, not gray, not occupied and not the hill."""
    grays = board_of(rules, state).gray_ranks[row]
    sites = ~(-2 << (rules.width - 1)) & ~state.black_ranks[row] & ~grays
    for seat in range(rules.players + 1):
        taken = state.hill if seat == rules.players else state.tokens[seat]
        if row_of(taken) == row:
            sites &= ~(1 << column_of(taken))
    return sites


@helper
def count_sites(rules: Rules, state: State) -> int:
    count = 0
    for row in range(rules.height):
        count += count_bits(_sites(rules, state, row))
    return count


@helper
def nth_site(rules: Rules, state: State, n: int) -> Square:
    for row in range(rules.height):
        sites = _sites(rules, state, row)
        if n < count_bits(sites):
            return row * STRIDE + nth_bit(sites, n)
        n -= count_bits(sites)
    return NOWHERE
