"""How the race stands when the next crack falls, and what its placer is likely to do with it.

These are rough guesses, for the value network to improve on. Arrays have a number for each seat.
"""

import numpy as np

from icegames.agents.glacier.threats import NOW, Threats, shore_steps, steps_at
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.geometry import survival
from icegames.envs.glacier.state import MAX_PLAYERS, MOVE, ROLL_SHAPE, Rules, State
from icegames.envs.jit.bits import STRIDE, column_of, has_square, row_of, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints, Struct, field

_TRIED = 6
_LIFE = 0.4  # what living is worth to the placer, beside 1 for being next across


class Race(Struct):
    racing: int  # a bit for each seat on the ice
    to_move: int  # likewise, for those who move before the crack
    squares: Ints = field("i8", MAX_PLAYERS)  # where each is likely to be then
    steps: Ints = field("i8", MAX_PLAYERS)  # and how far that is from the goal
    prospect: Floats = field("f4", MAX_PLAYERS)  # the chance to be next across, if nothing sinks
    # Means over the shapes, each placed as suits the placer best.
    gain: Floats = field("f4", MAX_PLAYERS)  # in prospect
    sunk: Floats = field("f4", MAX_PLAYERS)
    delay: Floats = field("f4", MAX_PLAYERS)  # steps added
    exposed: Ints = field("i8", MAX_PLAYERS)  # the shapes that could sink it and spare the placer
    # Scratch space: each shape's best cave-in, and in the last row the one being tried.
    tried_steps: Array = field("i8", _TRIED + 1, MAX_PLAYERS)
    tried_prospects: Array = field("f4", _TRIED + 1, MAX_PLAYERS)
    tried_sunk: Ints = field("i8", 6)
    scores: Floats = field("f4", 6)


@helper
def lead_over(race: Race, seat: int, rival: int) -> float:
    """The rounds by which `seat` would arrive first. The order of play counts for a half."""
    rounds: int = (race.steps[rival] + 1) // 2 - (race.steps[seat] + 1) // 2
    return rounds + (0.5 if seat < rival else -0.5)


@helper
def _rate_prospects(rules: Rules, racing: int, steps: Ints, sunk: int, out: Floats) -> None:
    lives = np.float32(survival(rules))
    for seat in range(rules.players):
        out[seat] = (lives if sunk >> seat & 1 else 1) * (racing >> seat & 1)
    for seat in range(rules.players):
        for rival in range(seat + 1, rules.players):
            if racing >> seat & racing >> rival & 1:
                rounds = ((steps[rival] + 1) >> 1) - ((steps[seat] + 1) >> 1) + 0.5
                # The nearer the goal, the fewer cracks are left to upset the order.
                lead = (rounds + 0.1 * (steps[rival] - steps[seat])) * 12
                ahead = 0.5 + 0.5 * lead / (abs(lead) + min(steps[seat], steps[rival]) + 0.1)
                out[seat] *= 1 - (1 - ahead) * (lives if sunk >> rival & 1 else 1)
                out[rival] *= 1 - ahead * (lives if sunk >> seat & 1 else 1)


@helper
def _safest_stride(threats: Threats, height: int, token: int, steps: int) -> int:
    """The square near `token`, and `steps` from the goal, that the fewest shapes can sink."""
    best, lowest, sinkable = token, 1 << 30, threats.notes[0].sinkable
    near = 31 << column_of(token) >> 2
    for row in range(max(row_of(token) - 2, 0), min(row_of(token) + 3, height)):
        squares = threats.ways[NOW, steps, 1 + row] & near
        while squares:
            column, squares = trailing_zeros(squares), squares & (squares - 1)
            cost = -row - column
            for shape in range(6):
                cost += (sinkable[row, shape] >> column & 1) << 8
            if cost < lowest:
                best, lowest = row * STRIDE + column, cost
    return best


@helper
def note_race(
    rules: Rules, state: State, threats: Threats, knows_threats: bool, race: Race
) -> None:
    """Fill a blank `Race` up to `prospect`. Those who have yet to move are taken to hurry."""
    for seat in range(rules.players):
        if state.standings[seat] != PLAYING:
            continue
        square = state.tokens[seat]
        if has_square(state.water, square):
            steps = shore_steps(rules, state.water, threats, NOW, square)
        else:
            steps = steps_at(rules, threats, NOW, square)
        if state.phase != ROLL_SHAPE and (state.phase != MOVE or seat >= state.player):
            race.to_move |= 1 << seat
            steps = max(steps - 2, 0)
            if knows_threats:
                square = _safest_stride(threats, rules.height, square, steps)
        race.racing |= 1 << seat
        race.squares[seat], race.steps[seat] = square, steps
    _rate_prospects(rules, race.racing, race.steps, 0, race.prospect)


@helper
def note_crack(rules: Rules, threats: Threats, placer: int, race: Race) -> None:
    """Fill the rest of a `Race`, from the cave-ins that `threats` lists."""
    notes, chosen = threats.notes[0], 0
    steps, prospects = race.tried_steps[_TRIED], race.tried_prospects[_TRIED]
    for shape in range(6):
        race.scores[shape] = race.prospect[placer] + _LIFE
    for which in range(notes.count):
        sunk, matters = 0, False
        for seat in range(rules.players):
            if race.racing >> seat & 1:
                if has_square(notes.waters[which], race.squares[seat]):
                    sunk |= 1 << seat
                    steps[seat] = notes.shore_steps[which]
                else:
                    steps[seat] = steps_at(rules, threats, which, race.squares[seat])
                matters |= steps[seat] != race.steps[seat]
        if not (matters or sunk):
            continue
        _rate_prospects(rules, race.racing, steps, sunk, prospects)
        score = prospects[placer] + _LIFE * (survival(rules) if sunk >> placer & 1 else 1)
        for seat in range(rules.players):
            if sunk >> seat & 1 and (seat == placer or not sunk >> placer & 1):
                race.exposed[seat] |= notes.shapes[which]
        for shape in range(6):
            if notes.shapes[which] >> shape & 1 and score > race.scores[shape]:
                race.scores[shape], race.tried_sunk[shape] = score, sunk
                chosen |= 1 << shape
                for seat in range(rules.players):
                    race.tried_steps[shape, seat] = steps[seat]
                    race.tried_prospects[shape, seat] = prospects[seat]
    for shape in range(6):
        for seat in range(rules.players if chosen >> shape & 1 else 0):
            gain = race.tried_prospects[shape, seat] - race.prospect[seat]
            race.gain[seat] += gain / 6
            race.sunk[seat] += (race.tried_sunk[shape] >> seat & 1) / 6
            race.delay[seat] += (race.tried_steps[shape, seat] - race.steps[seat]) / 6
