"""How the race stands when the next crack falls, and what its placer is likely to do with it.

These are rough guesses, for the value network to improve on. Arrays have a number for each seat.
"""

import numpy as np

from icegames.agents.glacier.threats import Threats, capped, steps_after_sinking
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import PLAYING
from icegames.envs.glacier.cave_ins import SINKABLE, count_shapes
from icegames.envs.glacier.rules import survival
from icegames.envs.glacier.state import MAX_PLAYERS, MOVE, ROLL_SHAPE, Rules, State
from icegames.envs.glacier.ways import layer_for, rounds_of_lead, steps_at, steps_from
from icegames.envs.jit.bits import Square, column_of, row_of
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import near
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
    return rounds_of_lead(race.steps[seat], race.steps[rival], seat < rival)


@helper
def _rate_prospects(rules: Rules, racing: int, steps: Ints, sunk: int, out: Floats) -> None:
    lives = np.float32(survival(rules))
    for seat in range(rules.players):
        out[seat] = (lives if sunk >> seat & 1 else 1) * (racing >> seat & 1)
    for seat in range(rules.players):
        for rival in range(seat + 1, rules.players):
            if racing >> seat & racing >> rival & 1:
                rounds = rounds_of_lead(steps[seat], steps[rival], True)
                # The nearer the goal, the fewer cracks are left to upset the order.
                lead = (rounds + 0.1 * (steps[rival] - steps[seat])) * 12
                ahead = 0.5 + 0.5 * lead / (abs(lead) + min(steps[seat], steps[rival]) + 0.1)
                out[seat] *= 1 - (1 - ahead) * (lives if sunk >> rival & 1 else 1)
                out[rival] *= 1 - ahead * (lives if sunk >> seat & 1 else 1)


@helper
def _safest_walk(threats: Threats, token: Square, steps: int) -> Square:
    """The square near `token`, and `steps` from the goal, that the fewest shapes can sink."""
    ways, best, lowest = threats.now, token, 1 << 30
    for square in near(token, 2, ways.ice) & ways.layers[layer_for(ways, steps)]:
        danger = count_shapes(threats.cave_ins, SINKABLE, square)
        cost = (danger << 8) - row_of(square) - column_of(square)  # ties go to the furthest on
        best, lowest = square if cost < lowest else best, min(cost, lowest)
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
        steps = capped(rules, steps_from(rules, threats.now, square))
        if state.phase != ROLL_SHAPE and (state.phase != MOVE or seat >= state.player):
            race.to_move |= 1 << seat
            steps = max(steps - 2, 0)
            if knows_threats:
                square = _safest_walk(threats, square, steps)
        race.racing |= 1 << seat
        race.squares[seat], race.steps[seat] = square, steps
    _rate_prospects(rules, race.racing, race.steps, 0, race.prospect)


@helper
def note_crack(rules: Rules, state: State, threats: Threats, placer: int, race: Race) -> None:
    """Fill the rest of a `Race`, from the cave-ins that `threats` lists."""
    cave_ins, chosen = threats.cave_ins, 0
    steps, prospects = race.tried_steps[_TRIED], race.tried_prospects[_TRIED]
    for shape in range(6):
        race.scores[shape] = race.prospect[placer] + _LIFE
    for which in range(cave_ins.count):
        sunk, matters = 0, False
        for seat in range(rules.players):
            if race.racing >> seat & 1:
                square = race.squares[seat]
                if square in cave_ins.waters[which]:
                    sunk |= 1 << seat
                    steps[seat] = steps_after_sinking(rules, state, threats, which)
                else:
                    steps[seat] = capped(rules, steps_at(rules, threats.after[which], square))
                matters |= steps[seat] != race.steps[seat]
        if not (matters or sunk):
            continue
        _rate_prospects(rules, race.racing, steps, sunk, prospects)
        score = prospects[placer] + _LIFE * (survival(rules) if sunk >> placer & 1 else 1)
        for seat in range(rules.players):
            if sunk >> seat & 1 and (seat == placer or not sunk >> placer & 1):
                race.exposed[seat] |= cave_ins.shapes[which]
        for shape in range(6):
            if cave_ins.shapes[which] >> shape & 1 and score > race.scores[shape]:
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
