"""Glacier Collapse for people, as the `Commentary` protocol asks."""

from collections.abc import Sequence
from itertools import pairwise, product

from icegames.agents.players.game_modules import Sketch
from icegames.envs import Table
from icegames.envs.core.game import OUT, PLAYING
from icegames.envs.glacier.cracks import stroke_points
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.scene import PLACES, scene
from icegames.envs.glacier.state import ROLL_CREATURES, ROLL_PLAYER, ROLL_SHAPE
from icegames.envs.glacier.words import plane_and_square
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.squares import pairs_in

CREDIT = "Glacier Collapse is by Basil Vendryes. The six crack shapes and some rulings are ours."
COUNTS_TIME_LIMIT = True
OPTION_WORDS = {
    "players": ("Players", ""),
    "size": ("Size of the sheet", "Squares along a side, or rows and columns such as 9x12"),
    "cracks": ("Crack shapes", "Your own are six shapes, such as NNEE, with commas between them"),
    "endpoints": ("Where a crack may start", ""),
    "water_ties": ("A tied contest", ""),
    "place_rewards": ("Rewards by place", "For 1st, 2nd and so on"),
    "eaten_reward": ("Reward for being eaten", ""),
    "max_cycles": ("Time limit", "Rounds"),
    "short_opening": (
        "Short opening",
        "The first player's first walk is one step, which is fairer",
    ),
}
CHOICE_WORDS = {
    "any": "At any endpoint",
    "free": "Only at a loose end",
    "reroll": "Is rolled again",
    "player": "Goes to the player",
    "creature": "Goes to the creatures",
}
OPTION_NEEDS: dict[str, tuple[str, str]] = {}


def stakes(table: Table, place_chances: Sequence[float]) -> dict[str, float]:
    standings = table.standings()
    taken = sum(standing < PLAYING for standing in standings)
    if standings.count(PLAYING) == 1:
        return {f"across in {PLACES[taken]} place": sum(place_chances)}
    return {f"{PLACES[taken]} place": place_chances[taken], "across": sum(place_chances)}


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


def hint(table: Table) -> str:
    return ""


def contest_dice(before: Table, outcome: int) -> list[int]:
    state = before.states[0]
    return [int(state["creatures"]), outcome + 1] if state["phase"] == ROLL_PLAYER else []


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
