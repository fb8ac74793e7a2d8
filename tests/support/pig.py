"""Pig, the folk dice game: a third game that the package has never heard of.

Roll and add to the pot, or hold and bank it. A one loses the pot. The first to the target wins.
"""

import sys
from typing import Literal

import numpy as np
from pydantic import Field

from icegames.envs.common.validation import PositionModel, require_possible, validated
from icegames.envs.core import game
from icegames.envs.core.game import (
    OUT,
    PLAYING,
    TERMINATED,
    TRUNCATED,
    GameOptions,
    outcome_of,
)
from icegames.envs.core.views import Layout, View, part
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints, field
from icegames.envs.render.scene import Player, Scene

NAME, VERSION, FATE_NAMES = "pig", 0, ()
VIEWS = {"plain": View(sys.modules[__name__])}  # this module has its `Parts` and `observe`
ROLL, HOLD, WAIT = range(3)
MOVE_LIMIT = 300


class Rules(game.Rules):
    target: int


class State(game.State):
    pot: int
    moves: int
    tokens: Ints = field("i8", 4)


class Parts(Layout):
    banked: int = part("players")
    seat: int = part("players")
    to_act: int = part("players")
    pot: int = part(1)
    time: int = part(1)


class Options(GameOptions):
    players: int = Field(2, ge=2, le=4)
    target: int = Field(30, ge=1, le=50)


class Written(PositionModel):
    chances: Literal[0, 6]
    pot: int = Field(ge=0)
    moves: int = Field(ge=0, lt=MOVE_LIMIT)
    tokens: list[int]


def build_rules(options):
    return np.array([(options.players, options.target)], Rules.dtype)


def action_count(options):
    return 3


@helper
def start(rules, state):
    state.player = 0


@helper
def resume(rules, state):
    pass  # it derives nothing


@helper
def play(rules, state, action):
    state.moves += 1
    if action == ROLL:
        state.chances = 6
    else:
        state.tokens[state.player] += state.pot
        _end_move(rules, state, True)


@helper
def roll(rules, state, outcome):
    state.chances = 0
    state.pot = state.pot + outcome + 1 if outcome else 0
    _end_move(rules, state, outcome == 0)


@helper
def _end_move(rules, state, passes):
    if passes:
        state.pot, state.player = 0, (state.player + 1) % rules.players
    if state.tokens[state.player] + state.pot >= rules.target:
        state.ending = TERMINATED
    elif state.moves == MOVE_LIMIT:
        state.ending = TRUNCATED


@helper
def is_legal(rules, state, action):
    return action == ROLL or (action == HOLD and state.pot > 0)


@helper
def legal_actions(rules, state, out):
    out[0], out[1] = ROLL, HOLD
    return 2 if state.pot else 1


@helper
def idle_action(rules, state, seat):
    return WAIT


@helper
def observe(rules, state, seat, canvas):
    players, at, out = rules.players, canvas.at, canvas.out
    for k in range(players):
        out[at.banked + k] = state.tokens[(seat + k) % players] / rules.target
        out[at.seat + k] = k == seat
        out[at.to_act + k] = (seat + k) % players == state.player
    out[at.pot], out[at.time] = min(state.pot / rules.target, 1), state.moves / MOVE_LIMIT


@helper
def standing(rules, state, seat):
    return PLAYING if state.ending != TERMINATED else 1 if seat == state.player else OUT


@helper
def payoff(rules, state, seat):
    return 0.0 if state.ending != TERMINATED else 1.0 if seat == state.player else -1.0


def to_position(options, state):
    numbers = {key: int(state[key]) for key in ("player", "chances", "pot", "moves")}
    tokens = state["tokens"][: options.players].tolist()
    return numbers | {"tokens": tokens, "outcome": outcome_of(state, "won", names_player=True)}


def from_position(options, position, state):
    written = validated(Written, position, "position key")
    written.check_seats(options.players, "tokens")
    banked = [*written.tokens, written.tokens[written.player] + written.pot]
    require_possible(all(0 <= n < options.target for n in banked), "a score is out of range")
    state["player"], state["pot"], state["moves"] = written.player, written.pot, written.moves
    state["chances"] = written.chances
    state["tokens"][: options.players] = written.tokens


def describe(options, position, action):
    return ("roll", "hold", "wait")[action]


def objection(options, position, action):
    return "a player must roll, or hold a pot that is not empty"


def scene(options, position):
    players = tuple(Player(seat, (0, n)) for seat, n in enumerate(position["tokens"]))
    return Scene("Pig", (("ice",) * options.target,), f"Pot: {position['pot']}", players=players)
