"""The course of a game of Ice Dice: setting up, rolling, moving and winning."""

from icegames.envs.core.dice import scramble
from icegames.envs.core.game import NO_BOARD, OUT, PLAYING, TERMINATED, TRUNCATED
from icegames.envs.ice_dice import objectives
from icegames.envs.ice_dice.generate import checksum, draw_board
from icegames.envs.ice_dice.moves import find_moves, is_occupied, landing
from icegames.envs.ice_dice.state import (
    CHOOSE,
    CHOSEN,
    DRAW_BOARD,
    DRAW_HILL,
    DRAW_START,
    GIVEN,
    MAX_PLAYERS,
    MOVE,
    PASS,
    ROLL,
    ROLL_OFF,
    Rules,
    State,
    board_of,
)
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.compile import helper


@helper
def start(rules: Rules, state: State) -> None:
    state.hill = NOWHERE
    for seat in range(MAX_PLAYERS):
        state.tokens[seat] = state.homes[seat] = NOWHERE
    if rules.board_draws:
        state.phase, state.chances, state.board_number = DRAW_BOARD, rules.board_draws, NO_BOARD
        return
    _lay_out_board(rules, state)
    state.board = 1
    _seek_home(rules, state)


@helper
def roll(rules: Rules, state: State, outcome: int) -> None:
    if state.phase == ROLL:
        state.phase, state.chances, state.roll = MOVE, 0, outcome + 1
        find_moves(rules, state)
    elif state.phase == DRAW_HILL:
        objectives.draw(rules, state, outcome)
        state.phase, state.chances = ROLL, 6
    elif state.phase == ROLL_OFF:
        state.player = outcome
        _begin_turn(rules, state)
    elif state.phase == DRAW_START:
        _take_home(rules, state, _nth_free_gray(rules, state, outcome))
    else:
        if rules.is_generated:
            state.board_number = rules.first_seed + outcome
            draw_board(rules, state, state.board_number)
        else:
            state.board_number = state.layout = rules.boards[outcome].first
            _lay_out_board(rules, state)
        _name_board(rules, state)
        _seek_home(rules, state)


@helper
def play(rules: Rules, state: State, action: int) -> None:
    if action >= rules.first_choice:
        _take_home(rules, state, board_of(rules, state).grays[action - rules.first_choice])
        return
    state.turn += 1
    state.roll = 0
    if action != PASS:
        seat, square = landing(rules, state, action)
        state.tokens[seat] = square
        if objectives.is_on_stop(rules, state, seat, square):
            state.progress[seat] += 1
            if state.progress[seat] == rules.goal:
                state.player, state.ending = seat, TERMINATED
                return
    if state.turn == rules.turn_limit:
        state.ending = TRUNCATED
        return
    state.player = (state.player + 1) * (state.player + 1 < rules.players)
    _begin_turn(rules, state)


@helper
def resume(rules: Rules, state: State) -> None:
    if state.phase != DRAW_BOARD:
        _name_board(rules, state)
    if state.phase == MOVE:
        find_moves(rules, state)
    elif state.phase == ROLL:
        state.chances = 6
    elif state.phase == DRAW_HILL:
        _begin_turn(rules, state)
    elif state.phase == DRAW_BOARD:
        state.chances, state.board_number = rules.board_draws, NO_BOARD
    else:
        _seek_home(rules, state)


@helper
def standing(rules: Rules, state: State, seat: int) -> int:
    if state.ending != TERMINATED:
        return PLAYING
    return 1 if seat == state.player else OUT


@helper
def payoff(rules: Rules, state: State, seat: int) -> float:
    if state.ending != TERMINATED:
        return 0.0
    return 1.0 if seat == state.player else -1.0 / (rules.players - 1)


@helper
def _lay_out_board(rules: Rules, state: State) -> None:
    board = board_of(rules, state)
    for line in range(max(rules.height, rules.width)):
        state.black_ranks[line] = board.black_ranks[line]
        state.black_files[line] = board.black_files[line]


@helper
def _name_board(rules: Rules, state: State) -> None:
    # Boards may differ in their marks alone, so the layout counts too.
    first = scramble(state.layout)
    state.board = checksum(first, state.black_ranks, rules.height) if rules.board_draws else 1


@helper
def _seek_home(rules: Rules, state: State) -> None:
    """Ask for the next player's home, or go on to the roll-off once everyone has one."""
    if rules.start_rule == GIVEN:
        for seat in range(rules.players):
            state.tokens[seat] = state.homes[seat] = rules.starts[seat]
    if state.homes[rules.players - 1] != NOWHERE:
        state.phase, state.chances, state.player = ROLL_OFF, rules.players, 0
    elif rules.start_rule == CHOSEN:
        state.phase, state.chances = CHOOSE, 0
    else:
        state.phase, state.chances = DRAW_START, board_of(rules, state).gray_count - state.player


@helper
def _take_home(rules: Rules, state: State, square: int) -> None:
    state.tokens[state.player] = state.homes[state.player] = square
    state.player += 1
    _seek_home(rules, state)


@helper
def _nth_free_gray(rules: Rules, state: State, n: int) -> int:
    board = board_of(rules, state)
    for gray in range(board.gray_count):
        square = board.grays[gray]
        n -= not is_occupied(rules, state, square)
        if n < 0:
            return square
    return NOWHERE


@helper
def _begin_turn(rules: Rules, state: State) -> None:
    outcomes = objectives.draw_outcomes(rules, state)
    state.phase, state.chances = (DRAW_HILL, outcomes) if outcomes else (ROLL, 6)
