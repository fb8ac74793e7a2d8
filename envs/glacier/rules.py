"""The course of a game of Glacier Collapse: moves, cracks, cave-ins, contests and places."""

from icegames.envs.core.dice import scramble
from icegames.envs.core.game import OUT, PLAYING, TERMINATED, TRUNCATED
from icegames.envs.glacier.moves import decode, find_destinations, needs_contest, usable_endpoints
from icegames.envs.glacier.state import (
    CRACK,
    ESCAPE,
    MOVE,
    ROLL_CREATURES,
    ROLL_PLAYER,
    ROLL_SHAPE,
    TIES_REROLL,
    TIES_TO_PLAYER,
    Crack,
    Rules,
    State,
)
from icegames.envs.glacier.water import cracks_after, enclosed, water_after
from icegames.envs.jit.bits import NOWHERE, STRIDE, Square, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import only, row_bits


@helper
def start(rules: Rules, state: State) -> None:
    state.placer, state.crossing_to, state.sheet = -1, NOWHERE, 1
    for seat in range(rules.players):
        state.standings[seat] = PLAYING
    state.endpoints = only(rules.height // 2 * STRIDE + rules.width // 2, rules.sheet)
    find_destinations(rules, state)


@helper
def play(rules: Rules, state: State, action: int) -> None:
    plane, square = decode(rules, action)
    if plane > 0:
        _place_crack(rules, state, plane - 1, square)
    elif needs_contest(state, square):
        state.crossing_to = square
        state.phase, state.chances = ROLL_CREATURES, 6
        return
    else:
        _land(rules, state, square)
    _go_on(rules, state, state.phase == MOVE)


@helper
def roll(rules: Rules, state: State, outcome: int) -> None:
    face = outcome + 1
    if state.phase == ROLL_SHAPE:
        state.phase, state.chances, state.roll = CRACK, 0, face
    elif state.phase == ROLL_CREATURES:
        state.phase, state.creatures = ROLL_PLAYER, face
    else:
        lead, state.creatures = face - state.creatures, 0
        if lead == 0 and rules.ties == TIES_REROLL:
            state.phase = ROLL_CREATURES
        else:
            _end_contest(rules, state, lead > 0 or (lead == 0 and rules.ties == TIES_TO_PLAYER))


@helper
def resume(rules: Rules, state: State) -> None:
    state.water = enclosed(rules, state.north, state.west)
    for squares in (state.north, state.west, state.endpoints):
        for row in range(rules.height):
            state.sheet = scramble(state.sheet + row_bits(squares, row) + 2)
    state.chances = 6 * (state.phase >= ROLL_SHAPE)
    if state.phase in (CRACK, ROLL_SHAPE):
        state.targets = usable_endpoints(rules, state)
    else:
        find_destinations(rules, state)


@helper
def standing(rules: Rules, state: State, seat: int) -> int:
    return state.standings[seat]


@helper
def payoff(rules: Rules, state: State, seat: int) -> float:
    place = state.standings[seat]
    if place == PLAYING:
        return 0.0
    return rules.eaten_reward if place == OUT else rules.place_rewards[place - 1]


@helper
def survival(rules: Rules) -> float:
    """The chance to live through a contest."""
    if rules.ties == TIES_REROLL:
        return 1 / 2
    return 7 / 12 if rules.ties == TIES_TO_PLAYER else 5 / 12


@helper
def count_standings(rules: Rules, state: State) -> tuple[int, int]:
    """How many players are across, and how many on the ice."""
    across = on_ice = 0
    for seat in range(rules.players):
        across += state.standings[seat] < PLAYING
        on_ice += state.standings[seat] == PLAYING
    return across, on_ice


@helper
def next_on_ice(rules: Rules, state: State, after: int) -> int:
    """The next seat that is on the ice, going round the table; -1 if there is none."""
    seat = after
    for _ in range(rules.players):
        seat = (seat + 1) * int(seat + 1 < rules.players)
        if state.standings[seat] == PLAYING:
            return seat
    return -1


@helper
def _land(rules: Rules, state: State, square: Square) -> None:
    state.tokens[state.player] = square
    if square == rules.goal:
        state.standings[state.player] = count_standings(rules, state)[0] + 1


@helper
def _place_crack(rules: Rules, state: State, turns: int, dot: Square) -> None:
    state.sheet = scramble(state.sheet + (dot * 4 + turns) * 8 + state.roll)
    crack, state.roll = rules.cracks[state.roll - 1, turns], 0
    state.water = water_after(rules, state, crack, dot)
    state.north, state.west = cracks_after(rules, state, crack, dot)
    for stroke in range(crack.strokes):
        row, column = stroke_end(crack, stroke, dot)
        if is_inside(rules, row, column):
            state.endpoints |= only(row * STRIDE + column, rules.sheet)


@helper
def stroke_end(crack: Crack, stroke: int, dot: Square) -> tuple[int, int]:
    """The row and column of the point where a stroke ends, which may be off the sheet."""
    return row_of(dot) + crack.ends[stroke, 0], column_of(dot) + crack.ends[stroke, 1]


@helper
def is_inside(rules: Rules, row: int, column: int) -> bool:
    """Whether a point is on the sheet and not on its rim."""
    return (row > 0) & (row < rules.height) & (column > 0) & (column < rules.width)


@helper
def _end_contest(rules: Rules, state: State, survived: bool) -> None:
    far_side, state.crossing_to, state.chances = state.crossing_to, NOWHERE, 0
    if not survived:
        state.standings[state.player] = OUT
    elif far_side != NOWHERE:
        _land(rules, state, far_side)
    else:
        state.phase = ESCAPE
        find_destinations(rules, state)
        return
    _go_on(rules, state, far_side != NOWHERE)


@helper
def _go_on(rules: Rules, state: State, moving: bool) -> None:
    """Find what comes after a player's move or, if not `moving`, a crack or a cave-in."""
    mover = next_on_ice(rules, state, state.player)
    if mover < 0:
        state.ending = TERMINATED
        return
    if not (moving and mover > state.player):
        if moving and _call_placer(rules, state):
            return
        if _call_sunk_player(rules, state):
            return
        state.rounds += 1
        if state.rounds == rules.round_limit:
            state.ending = TRUNCATED
            return
        mover = next_on_ice(rules, state, -1)
    state.phase, state.player = MOVE, mover
    find_destinations(rules, state)


@helper
def _call_placer(rules: Rules, state: State) -> bool:
    """Pass the job on. With no endpoint to use, the placer's turn is spent."""
    state.placer = next_on_ice(rules, state, state.placer)
    state.targets = usable_endpoints(rules, state)
    if not state.targets:
        return False
    state.phase, state.chances, state.player = ROLL_SHAPE, 6, state.placer
    return True


@helper
def _call_sunk_player(rules: Rules, state: State) -> bool:
    for seat in range(rules.players):
        if state.standings[seat] == PLAYING and state.tokens[seat] in state.water:
            state.phase, state.chances, state.player = ROLL_CREATURES, 6, seat
            return True
    return False
