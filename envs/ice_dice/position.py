"""Ice Dice positions: a state as a JSON-ready dict, and back."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from icegames.envs.common.validation import Pair, PositionModel, require_possible, validated
from icegames.envs.core.game import Position, outcome_of
from icegames.envs.ice_dice.board import AREAS, Board, load_board
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.packing import set_black_squares
from icegames.envs.ice_dice.state import CHOOSE, MOVE
from icegames.envs.jit.bits import NOWHERE, to_pair, to_pairs, to_square
from icegames.envs.jit.memory import Struct


class _Written(PositionModel):
    phase: Literal["choose", "move"]
    roll: int | None = Field(ge=1, le=6)
    turn: int = Field(ge=0)
    tokens: list[Pair | None]
    homes: list[Pair | None]
    progress: list[int]
    hill: Pair | None
    board: list[str] | None = None


def to_position(options: Options, state: Struct) -> Position:
    outcome = outcome_of(state, "won", names_player=True)
    phase = "over" if outcome else "choose" if state["phase"] == CHOOSE else "move"
    position = {
        "phase": phase,
        "player": None if outcome else int(state["player"]),
        "roll": int(state["roll"]) if phase == "move" else None,
        "turn": int(state["turn"]),
        "tokens": [to_pair(square) for square in state["tokens"][: options.players]],
        "homes": [to_pair(square) for square in state["homes"][: options.players]],
        "progress": state["progress"][: options.players].tolist(),
        "hill": to_pair(state["hill"]),
        "outcome": outcome,
    }
    if options.is_generated:
        grid = [list(row) for row in options.layout.rows]
        for row, column in to_pairs(state["black_ranks"]):
            grid[row][column] = "#"
        position["board"] = ["".join(row) for row in grid]
    return position


def from_position(options: Options, position: Mapping[str, Any], state: Struct) -> None:
    written = validated(_Written, position, "position key")
    written.check_seats(options.players, "tokens", "homes", "progress")
    board = _board(options, written)
    _check_squares(board, written)
    if written.phase == "choose":
        _check_choosing(options, written)
    else:
        _check_moving(options, written)

    set_black_squares(state, board)
    state["phase"] = CHOOSE if written.phase == "choose" else MOVE
    state["player"], state["roll"], state["turn"] = written.player, written.roll or 0, written.turn
    state["hill"] = to_square(written.hill)
    for field, squares in (("tokens", written.tokens), ("homes", written.homes)):
        state[field] = NOWHERE
        state[field][: options.players] = list(map(to_square, squares))
    state["progress"][: options.players] = written.progress


def _board(options: Options, written: _Written) -> Board:
    if written.board is None:
        require_possible(not options.is_generated, "on generated boards it needs a 'board' key")
        return options.layout
    board = load_board(written.board)
    if options.is_generated:
        require_possible(
            tuple(row.replace("#", ".") for row in board.rows) == options.layout.rows,
            f"its board lacks the size and gray squares of board_size={options.board_size}",
        )
        options.check_board(board)
    else:
        require_possible(board == options.layout, "its board is not this environment's")
    return board


def _check_squares(board: Board, written: _Written) -> None:
    for what, squares, symbols, kind in (
        ("token", written.tokens, ".123456789" + AREAS, "a non-black"),
        ("home", written.homes, AREAS, "a gray"),
        ("hill", [written.hill], ".123456789", "a plain"),
    ):
        allowed = board.squares(symbols)
        for i, square in enumerate(squares):
            if square is not None:
                problem = f"the {what} at {square} is not on {kind} square of the board"
                require_possible(tuple(square) in allowed, problem)
                require_possible(square not in squares[:i], f"two {what}s share {square}")


def _check_choosing(options: Options, written: _Written) -> None:
    require_possible(options.starts == "choose", "nobody chooses a start with this 'starts' option")
    chosen = [home is not None for home in written.homes]
    require_possible(
        chosen == [seat < written.player for seat in range(options.players)],
        f"with player {written.player} to choose, only earlier seats have a home, and all do",
    )
    require_possible(written.tokens == written.homes, "while choosing, tokens are on their homes")
    require_possible(
        written.roll is None and written.hill is None and not written.turn + any(written.progress),
        "while choosing, roll and hill are null, and turn and progress are 0",
    )


def _check_moving(options: Options, written: _Written) -> None:
    require_possible(None not in written.tokens + written.homes, "a token or a home is missing")
    require_possible(written.roll is not None, "the player to move needs a roll from 1 to 6")
    require_possible(
        (written.hill is not None) == options.is_hill,
        "there is a hill in King of the Hill, and only there",
    )
    require_possible(
        all(0 <= progress < options.goal for progress in written.progress),
        f"progress goes from 0 to {options.goal - 1} in an unfinished game",
    )
    limit = options.max_cycles * options.players
    require_possible(written.turn < limit, f"the game is truncated at turn {limit}")
