"""The course of a game of Ice Dice: setting up, rolling, moving and winning."""

from icegames.envs.core.game import OUT, PLAYING, TERMINATED, TRUNCATED
from icegames.envs.ice_dice import objectives
from icegames.envs.ice_dice.generate import checksum, draw_board
from icegames.envs.ice_dice.moves import find_slides, is_occupied, landing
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
)
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.compile import helper


@helper
def start(rules: Rules, state: State) -> None:
    state.hill = NOWHERE
    for seat in range(MAX_PLAYERS):
        state.tokens[seat] = state.homes[seat] = NOWHERE
    if rules.seed_count:
        state.phase, state.chances = DRAW_BOARD, rules.seed_count
        return
    for line in range(max(rules.height, rules.width)):
        state.black_ranks[line] = rules.black_ranks[line]
        state.black_files[line] = rules.black_files[line]
    state.board = 1
    _seek_home(rules, state)


@helper
def roll(rules: Rules, state: State, outcome: int) -> None:
    if state.phase == ROLL:
        state.phase, state.chances, state.roll = MOVE, 0, outcome + 1
        find_slides(rules, state)
    elif state.phase == DRAW_HILL:
        objectives.draw(rules, state, outcome)
        state.phase, state.chances = ROLL, 6
    elif state.phase == ROLL_OFF:
        state.player = outcome
        _begin_turn(rules, state)
    elif state.phase == DRAW_START:
        _take_home(rules, state, _nth_free_gray(rules, state, outcome))
    else:
        draw_board(rules, state, rules.first_seed + outcome)
        _seek_home(rules, state)


@helper
def play(rules: Rules, state: State, action: int) -> None:
    if action >= rules.first_choice:
        _take_home(rules, state, rules.grays[action - rules.first_choice])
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
    state.board = checksum(rules, state.black_ranks) if rules.seed_count else 1
    if state.phase == MOVE:
        find_slides(rules, state)
    elif state.phase == ROLL:
        state.chances = 6
    elif state.phase == DRAW_HILL:
        _begin_turn(rules, state)
    elif state.phase == DRAW_BOARD:
        state.board, state.chances = 0, rules.seed_count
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
        state.phase, state.chances = DRAW_START, rules.gray_count - state.player


@helper
def _take_home(rules: Rules, state: State, square: int) -> None:
    state.tokens[state.player] = state.homes[state.player] = square
    state.player += 1
    _seek_home(rules, state)


@helper
def _nth_free_gray(rules: Rules, state: State, n: int) -> int:
    for gray in range(rules.gray_count):
        square = rules.grays[gray]
        n -= not is_occupied(rules, state, square)
        if n < 0:
            return square
    return NOWHERE


@helper
def _begin_turn(rules: Rules, state: State) -> None:
    outcomes = objectives.draw_outcomes(rules, state)
    state.phase, state.chances = (DRAW_HILL, outcomes) if outcomes else (ROLL, 6)
