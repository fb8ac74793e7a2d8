"""Ice Dice positions: a state as a JSON-ready dict, and back."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from icegames.envs.common.validation import Pair, PositionModel, require_possible, validated
from icegames.envs.core.game import NO_BOARD, NOT_OVER, TRUNCATED, Position, outcome_of
from icegames.envs.ice_dice.board import AREAS, Board, load_board
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.packing import set_black_squares
from icegames.envs.ice_dice.state import DRAW_BOARD, Rules, State
from icegames.envs.jit.bits import NOWHERE, to_pair, to_pairs, to_square
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints

_PHASES = ("choose", "move", "draw_board", "draw_start", "roll_off", "draw_hill", "roll")


class _Written(PositionModel):
    phase: Literal["choose", "move", "draw_board", "draw_start", "roll_off", "draw_hill", "roll"]
    roll: int | None = Field(ge=1, le=6)
    turn: int = Field(ge=0)
    tokens: list[Pair | None]
    homes: list[Pair | None]
    progress: list[int]
    hill: Pair | None
    board: list[str] | None = None


def to_position(options: Options, state: State) -> Position:
    outcome = outcome_of(state, "won", names_player=True)
    phase = "over" if outcome else _PHASES[state.phase]
    position = {
        "phase": phase,
        "player": None if outcome else int(state.player),
        "roll": int(state.roll) if phase == "move" else None,
        "turn": int(state.turn),
        "tokens": [to_pair(square) for square in state.tokens[: options.players]],
        "homes": [to_pair(square) for square in state.homes[: options.players]],
        "progress": state.progress[: options.players].tolist(),
        "hill": to_pair(state.hill),
        "outcome": outcome,
    }
    if options.draws_board and state.phase != DRAW_BOARD:
        grid = [list(row) for row in options.layouts[state.layout].rows]
        for row, column in to_pairs(state.black_ranks):
            grid[row][column] = "#"
        position["board"] = ["".join(row) for row in grid]
    return position


def from_position(options: Options, position: Mapping[str, Any], state: State) -> None:
    written = validated(_Written, position, "position key")
    written.check_seats(options.players, "tokens", "homes", "progress")
    layout, board = _board(options, written)
    _check_squares(board, written)
    if written.phase in ("choose", "draw_board", "draw_start", "roll_off"):
        _check_setting_up(options, written)
    else:
        _check_moving(options, written)

    if written.phase != "draw_board":
        set_black_squares(state, board)
    state.layout, state.board_number = layout, NO_BOARD if options.is_generated else layout
    state.phase = _PHASES.index(written.phase)
    state.player, state.roll, state.turn = written.player, written.roll or 0, written.turn
    state.hill = to_square(written.hill)
    for target, squares in ((state.tokens, written.tokens), (state.homes, written.homes)):
        target[:] = NOWHERE
        target[: options.players] = list(map(to_square, squares))
    state.progress[: options.players] = written.progress


def _board(options: Options, written: _Written) -> tuple[int, Board]:
    """The position's board, and its index in `options.layouts`."""
    if written.phase == "draw_board":
        require_possible(options.draws_board, "only generated or listed boards are drawn")
        return 0, options.layout
    if written.board is None:
        kind = "generated" if options.is_generated else "listed"
        require_possible(not options.draws_board, f"on {kind} boards it needs a 'board' key")
        return 0, options.layout
    board = load_board(written.board)
    if not options.is_generated:
        require_possible(board in options.layouts, "its board is not this environment's")
        return options.layouts.index(board), board
    fitting = [i for i, blank in enumerate(options.layouts) if _only_adds_walls(board, blank)]
    require_possible(
        fitting, f"its board lacks the size and gray squares of board_size={options.board_size}"
    )
    options.check_board(board)
    return fitting[0], board


def _only_adds_walls(board: Board, blank: Board) -> bool:
    return (board.height, board.width) == (blank.height, blank.width) and all(
        now == was or (now, was) == ("#", ".")
        for now, was in zip(board.text(), blank.text(), strict=True)
    )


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


def _check_setting_up(options: Options, written: _Written) -> None:
    phase, player = written.phase, written.player
    if phase in ("choose", "draw_start"):
        starts, how = ("choose", "chooses") if phase == "choose" else ("random", "draws")
        require_possible(
            options.starts == starts, f"nobody {how} a start with this 'starts' option"
        )
    else:
        require_possible(player == 0, f"in the {phase} phase its player is 0")
    housed = options.players if phase == "roll_off" else player
    require_possible(
        [home is not None for home in written.homes]
        == [s < housed for s in range(options.players)],
        f"with player {player} in the {phase} phase, just the first {housed} seats have a home",
    )
    require_possible(
        phase != "roll_off" or isinstance(options.starts, str) or written.homes == options.starts,
        "at the roll-off, its homes are not the given starts",
    )
    require_possible(written.tokens == written.homes, "while choosing, tokens are on their homes")
    require_possible(
        written.roll is None and written.hill is None and not written.turn + any(written.progress),
        "while choosing, roll and hill are null, and turn and progress are 0",
    )


def _check_moving(options: Options, written: _Written) -> None:
    require_possible(None not in written.tokens + written.homes, "a token or a home is missing")
    require_possible(
        (written.roll is not None) == (written.phase == "move"),
        "the player to move needs a roll from 1 to 6, and has none before rolling",
    )
    is_draw = written.phase == "draw_hill"
    require_possible(
        not is_draw or options.aim.turns_until_draw(written.turn) == options.hill_turns,
        "no hill is due at this turn",
    )
    require_possible(
        (written.hill is not None)
        == (options.aim.has_hill and not (is_draw and written.turn == 0)),
        "there is a hill in King of the Hill, and only there",
    )
    require_possible(
        all(0 <= progress < options.goal for progress in written.progress),
        f"progress goes from 0 to {options.goal - 1} in an unfinished game",
    )
    limit = options.max_cycles * options.players
    require_possible(written.turn < limit, f"the game is truncated at turn {limit}")


@helper
def write_key(rules: Rules, state: State, out: Ints) -> int:
    """All that a position holds, and no more."""
    live, count = state.ending == NOT_OVER, 2
    named = state.player if state.ending != TRUNCATED else 0
    out[0] = state.ending | named << 4 | (state.phase << 12 | state.roll << 16) * live
    out[1] = state.turn << 16 | (state.hill + 1)
    out[0] |= state.layout << 20
    for seat in range(rules.players):
        out[count] = (state.tokens[seat] + 1) | (state.homes[seat] + 1) << 16
        out[count] |= state.progress[seat] << 32
        count += 1
    for row in range(rules.height if rules.is_generated else 0):
        out[count] = state.black_ranks[row]
        count += 1
    return count
