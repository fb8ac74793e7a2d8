"""A Glacier Collapse position as a scene."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from icegames.envs.glacier.cracks import stroke_points
from icegames.envs.glacier.options import Options
from icegames.envs.render.scene import Mark, Player, Scene, Square, ending

PLACES = ("1st", "2nd", "3rd", "4th")
_TASKS = {"move": "move", "crack": "place a crack", "escape": "climb out of the water"}


def scene(options: Options, position: Mapping[str, Any]) -> Scene:
    """Describe a position, finished or not, for the renderers."""
    water = {tuple(square) for square in position["water"]}
    roll = position["shape"]
    strokes = [] if roll is None else stroke_points(options.crack_set.shapes[roll - 1], 0)
    return Scene(
        title="Glacier Collapse",
        ground=tuple(
            tuple("water" if (row, column) in water else "ice" for column in range(options.columns))
            for row in range(options.rows)
        ),
        headline=_headline(position),
        clock=_clock(position),
        players=tuple(_player(position, seat, water) for seat in range(options.players)),
        acting=position["player"],
        roll=roll,
        shape=tuple(tuple((row, column) for row, column in stroke) for stroke in strokes),
        marks=(Mark("goal", (options.rows - 1, options.columns - 1)),),
        cracks=tuple(tuple(unit) for unit in position["cracks"]),
        endpoints=_usable_endpoints(options, position),
        key=("crack", "endpoint", "water", "goal"),
    )


def _usable_endpoints(options: Options, position: Mapping[str, Any]) -> tuple[Square, ...]:
    """The position lists every endpoint, but a picture should offer only those in play."""
    endpoints = tuple((row, column) for row, column in position["endpoints"])
    if options.endpoints == "any" or not position["cracks"]:
        return endpoints
    meeting = Counter(tuple(end) for unit in position["cracks"] for end in (unit[:2], unit[2:]))
    return tuple(point for point in endpoints if meeting[point] == 1)


def _player(position: Mapping[str, Any], seat: int, water: set[Square]) -> Player:
    square = tuple(position["tokens"][seat])
    status = position["status"][seat]
    if status == "finished":
        return Player(seat, square, "across", PLACES[position["places"][seat] - 1], "finished")
    if status == "eaten":
        return Player(seat, square, "eaten", state="out")
    return Player(seat, square, "in the water" if square in water else "on the ice")


def _headline(position: Mapping[str, Any]) -> str:
    outcome = position["outcome"]
    if outcome is None:
        return f"player_{position['player']} to {_TASKS[position['phase']]}"
    if outcome["reason"] != "ice_empty":
        return ending(outcome)
    if 1 not in position["places"]:
        return "Nobody got across"
    return f"player_{position['places'].index(1)} got across first"


def _clock(position: Mapping[str, Any]) -> str:
    # The position counts finished rounds; readers count from one.
    finished, outcome = position["round"], position["outcome"]
    if outcome is None:
        return f"Round {finished + 1}"
    if outcome["reason"] == "truncated":
        return f"Game over\nafter round {finished}"
    return f"Game over\nin round {finished + 1}"
