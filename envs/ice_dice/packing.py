"""Ice Dice options, packed for the kernels."""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import CHOSEN, FIRST_PUSH, GIVEN, MARKS, RANDOM, Rules, State
from icegames.envs.jit.bits import set_pairs, to_square


def first_choice(options: Options) -> int:
    return FIRST_PUSH + 4 * (options.players - 1)


def action_count(options: Options) -> int:
    return first_choice(options) + len(options.layout.gray_squares)


def build_rules(options: Options) -> Array:
    packed = Rules.zeros(1)
    rules: Rules = packed[0]
    board = options.layout
    rules.players, rules.full_roll = options.players, options.full_roll
    rules.height, rules.width = board.height, board.width
    rules.goal = options.goal
    options.aim.pack(rules)
    rules.turn_limit = options.max_cycles * options.players
    rules.first_choice = first_choice(options)
    if isinstance(options.starts, list):
        rules.start_rule = GIVEN
        rules.starts[: options.players] = list(map(to_square, options.starts))
    else:
        rules.start_rule = CHOSEN if options.starts == "choose" else RANDOM
    if options.is_generated:
        rules.first_seed, rules.seed_count = options.seed_range[0], len(options.seed_range)
        rules.wall_chance = round(options.wall_density * 1_000_000)
    set_black_squares(rules, board)
    _set_marks(rules, board)
    return packed


def set_black_squares(record: Rules | State, board: Board) -> None:
    black = board.squares("#")
    set_pairs(record.black_ranks, black)
    set_pairs(record.black_files, [square[::-1] for square in black])


def _set_marks(rules: Rules, board: Board) -> None:
    grays = board.gray_squares
    rules.gray_count = len(grays)
    rules.grays[: len(grays)] = list(map(to_square, grays))
    set_pairs(rules.gray_ranks, grays)
    marked: list[int] = []
    for mark, symbol in enumerate(MARKS[1:], start=1):
        squares = list(map(to_square, board.squares(symbol)))
        rules.marks[squares] = mark
        marked += squares
        rules.first_marked[mark + 1] = len(marked)
    rules.marked[: len(marked)] = marked
