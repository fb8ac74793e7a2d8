"""Ice Dice options, packed for the kernels."""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import (
    CHOSEN,
    FIRST_PUSH,
    GIVEN,
    MARKS,
    RANDOM,
    PackedBoard,
    Rules,
    State,
)
from icegames.envs.jit.bits import set_pairs, to_square


def first_choice(options: Options) -> int:
    return FIRST_PUSH + 4 * (options.players - 1)


def action_count(options: Options) -> int:
    return first_choice(options) + options.most_grays


def build_rules(options: Options) -> Array:
    packed = Rules.zeros(1)
    rules: Rules = packed[0]
    rules.players, rules.full_roll = options.players, options.full_roll
    rules.height, rules.width = options.rows, options.columns
    rules.goal = options.goal
    options.aim.pack(rules)
    rules.turn_limit = options.max_cycles * options.players
    rules.first_choice = first_choice(options)
    if isinstance(options.starts, list):
        rules.start_rule = GIVEN
        rules.starts[: options.players] = list(map(to_square, options.starts))
    else:
        rules.start_rule = CHOSEN if options.starts == "choose" else RANDOM
    rules.board_count, rules.is_generated = len(options.layouts), options.is_generated
    rules.board_draws = len(options.boards or ())
    for index, board in enumerate(options.layouts):
        record = rules.boards[index]
        record.first = options.layouts.index(board)
        set_black_squares(record, board)
        _set_marks(record, board)
        options.aim_on(board).pack_board(record)
    if options.is_generated:
        rules.first_seed, rules.board_draws = options.seed_range[0], len(options.seed_range)
        rules.wall_chances[:] = [round(end * 1_000_000) for end in options.density_range]
        for index, side in enumerate(options.sides):
            rules.boards[index].side = side
    return packed


def set_black_squares(record: PackedBoard | State, board: Board) -> None:
    black = board.squares("#")
    set_pairs(record.black_ranks, black)
    set_pairs(record.black_files, [square[::-1] for square in black])


def _set_marks(record: PackedBoard, board: Board) -> None:
    grays = board.gray_squares
    record.gray_count = len(grays)
    record.grays[: len(grays)] = list(map(to_square, grays))
    set_pairs(record.gray_ranks, grays)
    marked: list[int] = []
    for mark, symbol in enumerate(MARKS[1:], start=1):
        squares = list(map(to_square, board.squares(symbol)))
        record.marks[squares] = mark
        marked += squares
        record.first_marked[mark + 1] = len(marked)
    record.marked[: len(marked)] = marked
