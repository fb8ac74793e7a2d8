"""A race: land on a list of stops in order."""

from icegames.envs.common.validation import require
from icegames.envs.core.game import Position
from icegames.envs.ice_dice.board import AREAS, Board
from icegames.envs.ice_dice.objectives.base import Objective
from icegames.envs.ice_dice.state import (
    FIRST_AREA,
    HOME,
    MARKS,
    PackedBoard,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.compile import helper

KIND = 0
AREA_NAMES = dict(zip(AREAS, ("north", "east", "south", "west"), strict=True))
_QUARTER_TURNS = {"left": 1, "opposite": 2, "right": 3}
STOPS = (*_QUARTER_TURNS, "home", *"123456789")

# Each named race's title and stops. "circuit" stands for the board's other areas, clockwise.
NAMED = {
    "sprint": ("Sprint", ["opposite"]),
    "there_and_back": ("There and Back Again", ["opposite", "home"]),
    "around_the_world": ("Around the World", ["circuit", "home"]),
}


class Race(Objective):
    feat = "reaches a stop"

    def __init__(self, race: str | list[str], board: Board) -> None:
        self.title, self.stops = (
            NAMED[race] if isinstance(race, str) else ("race to " + ", then ".join(race), race)
        )
        self._board = board
        self.goal = len(self.route(board.areas[0]))

    def route(self, area: str) -> list[str]:
        """The stops of a player whose home is in `area`: board symbols, and "home"."""
        clockwise = (AREAS * 2)[AREAS.index(area) :][:4]
        meant = {stop: [clockwise[turns]] for stop, turns in _QUARTER_TURNS.items()}
        meant["circuit"] = [other for other in clockwise[1:] if other in self._board.areas]
        return [symbol for stop in self.stops for symbol in meant.get(stop, [stop])]

    def pack(self, rules: Rules) -> None:
        rules.objective, rules.legs = KIND, self.goal

    def pack_board(self, record: PackedBoard) -> None:
        for area in self._board.areas:
            route = [HOME if stop == "home" else MARKS.index(stop) for stop in self.route(area)]
            record.routes[AREAS.index(area), : len(route)] = route

    def check_board(self, board: Board, players: int) -> None:
        for area in board.areas:
            for stop in set(self.route(area)) - {"home"}:
                name = f"{AREA_NAMES[stop]} area" if stop in AREAS else f"checkpoint {stop}"
                require(
                    board.squares(stop),
                    f"The objective sends a player from the {AREA_NAMES[area]} to the {name}, "
                    f"which this board lacks. Add a square {stop!r} or change the objective.",
                )

    def anchors(self) -> dict[tuple[int, int], list[list[tuple[int, int]]]]:
        squares = {symbol: self._board.squares(symbol) for symbol in MARKS[1:]}
        return {
            home: [squares.get(stop, [home]) for stop in self.route(area)]
            for area in self._board.areas
            for home in squares[area]
        }

    def next_stop(self, position: Position, seat: int) -> tuple[str, list[tuple[int, int]]]:
        row, column = position["homes"][seat]
        stop = self.route(self._board.rows[row][column])[position["progress"][seat]]
        if stop == "home":
            return stop, [(row, column)]
        return AREA_NAMES.get(stop, f"checkpoint {stop}"), self._board.squares(stop)


@helper
def stop_of(rules: Rules, state: State, seat: int) -> int:
    board = board_of(rules, state)
    return board.routes[board.marks[state.homes[seat]] - FIRST_AREA, state.progress[seat]]
