"""Glacier Collapse for people, as the `Commentary` protocol asks."""

from collections.abc import Sequence
from itertools import pairwise, product

from icegames.agents.players.game_modules import Sketch
from icegames.envs import Setup, Table
from icegames.envs.core.game import OUT, PLAYING
from icegames.envs.glacier.cracks import stroke_points
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.scene import scene
from icegames.envs.glacier.state import ROLL_CREATURES, ROLL_PLAYER, ROLL_SHAPE
from icegames.envs.glacier.words import plane_and_square
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.squares import pairs_in

TITLE = "Glacier Collapse"
RULES_IN_BRIEF = (
    "Be the first from the top left corner to the goal in the opposite one.",
    "Each round, everyone walks up to two steps on ice, in any direction. Then one player, in "
    "turn, places the crack that the die picks: put its dot on an endpoint, turned as you like.",
    "Ice that cracks enclose sinks. The outer ring of squares never does.",
    "If your square sinks, you roll against the creatures. Roll higher and you climb out anywhere "
    "beside the lake. Roll lower and you are eaten.",
    "If you touch a lake, you may cross it instead of walking. That takes the same contest.",
    "Glacier Collapse is by Basil Vendryes. The six crack shapes and some rulings are ours.",
)
OPTION_NEEDS: dict[str, tuple[str, str]] = {}

_PLACES = ("1st", "2nd", "3rd", "4th")
_SHORT_OPENING = "The opening is short: player_0's first walk is one step at most."
_TIES = {
    "reroll": "A tied contest is rolled again, so you survive one contest in two.",
    "player": "A tied contest goes to you, so you survive 7 contests in 12.",
    "creature": "A tied contest goes to the creatures, so you survive 5 contests in 12.",
}
_ENDPOINTS = {
    "any": "The endpoints are the centre and the ends of all cracks.",
    "free": "A crack goes only on an endpoint where one unit of crack ends. Once there is none, "
    "the ice holds.",
}


def rules_for(setup: Setup) -> list[str]:
    options = setup.options
    assert isinstance(options, Options)
    paid = zip(_PLACES[: options.players], options.place_rewards, strict=False)
    return [
        *[_SHORT_OPENING] * options.short_opening,
        _TIES[options.water_ties],
        _ENDPOINTS[options.endpoints],
        f"The rewards are {', '.join(f'{reward:.3g} for {place}' for place, reward in paid)}, and "
        f"{options.eaten_reward:.3g} for being eaten.",
        f"The game goes on until nobody is on the ice, or for {options.max_cycles} rounds.",
    ]


def stakes(table: Table, place_chances: Sequence[float]) -> dict[str, float]:
    standings = table.standings()
    taken = sum(standing < PLAYING for standing in standings)
    if standings.count(PLAYING) == 1:
        return {f"across in {_PLACES[taken]} place": sum(place_chances)}
    return {f"{_PLACES[taken]} place": place_chances[taken], "across": sum(place_chances)}


def sketch(before: Table, action: int, after: Table) -> Sketch:
    options = before.setup.options
    assert isinstance(options, Options)
    plane, (row, column) = plane_and_square(options, action)
    if not plane:
        is_crossing = after.states["crossing_to"][0] != NOWHERE
        return Sketch(square=[row, column], survival=_survival(after) if is_crossing else None)
    shape = options.crack_set.shapes[before.states["roll"][0] - 1]
    units = [
        [row + a[0], column + a[1], row + b[0], column + b[1]]
        for stroke in stroke_points(shape, plane - 1)
        for a, b in pairwise(stroke)
    ]
    return Sketch(point=[row, column], turns=plane - 1, units=units, sinks=_sunk(before, after))


def tell_move(before: Table, action: int, after: Table) -> list[str]:
    moved, words = sketch(before, action, after), before.describe(action)
    if moved.survival is not None:
        words = f"try to cross the water to {moved.square}"
    lines = [f"player_{before.player}: {words}."]
    if count := len(moved.sinks):
        lines.append(f"{count} squares cave in." if count > 1 else "1 square caves in.")
    if moved.point and not _has_endpoints(after):
        lines.append("No free endpoint is left, so the ice holds for the rest of the game.")
    return lines + _news(before, after)


def tell_roll(before: Table, outcome: int, after: Table) -> list[str]:
    state, name = before.states[0], f"player_{before.player}"
    if state["phase"] == ROLL_SHAPE:
        return [f"{name} rolled {outcome + 1} for the crack."]
    if state["phase"] != ROLL_PLAYER:
        return []
    result = f"{name} survives"
    if after.standings()[before.player] == OUT:
        result = f"{name} is eaten"
    elif _is_rerolled(before, after):
        result = "A tie, so they roll again"
    rolls = f"the creatures rolled {state['creatures']} and {name} rolled {outcome + 1}"
    return [f"Contest: {rolls}. {result}.", *_news(before, after)]


def tell_ending(table: Table) -> str:
    standings = table.standings()
    late = [f"player_{seat}" for seat, standing in enumerate(standings) if standing == PLAYING]
    if 1 in standings and late:
        return f"player_{standings.index(1)} got across first. Time ran out for {', '.join(late)}"
    return table.scene().headline


def _has_endpoints(table: Table) -> bool:
    options = table.setup.options
    assert isinstance(options, Options)
    # A scene shows the usable endpoints, but cannot be drawn while a contest is pending.
    return bool(scene(options, table.position() | {"phase": "move"}).endpoints)


def _is_rerolled(before: Table, after: Table) -> bool:
    return bool(after.states["phase"][0] == ROLL_CREATURES and after.player == before.player)


def _survival(contest: Table) -> float:
    """The odds of a contest that is about to be rolled, found by trying every pair of dice."""
    settled = lived = 0
    for creatures, player in product(range(6), repeat=2):
        trial = contest.copy()
        trial.roll(creatures)
        trial.roll(player)
        eaten = trial.standings()[contest.player] == OUT
        if eaten or trial.states["crossing_to"][0] == NOWHERE:
            settled, lived = settled + 1, lived + (not eaten)
    return lived / settled


def _sunk(before: Table, after: Table) -> list[list[int]]:
    was_water = set(map(tuple, pairs_in(before.states["water"][0])))
    return [pair for pair in pairs_in(after.states["water"][0]) if tuple(pair) not in was_water]


def _news(before: Table, after: Table) -> list[str]:
    pairs = enumerate(zip(before.standings(), after.standings(), strict=True))
    lines = [
        f"player_{s} is across, in place {now}." for s, (was, now) in pairs if now < was == PLAYING
    ]
    state = after.states[0]
    is_sunk = state["phase"] == ROLL_CREATURES and state["crossing_to"] == NOWHERE
    is_new = not before.chances or after.player != before.player
    if is_sunk and is_new and not after.is_over:
        lines.append(f"player_{after.player} falls into the water.")
    return lines
