"""Glacier Collapse actions in words, and the way back from words to actions."""

import re

from icegames.envs.core.game import Position
from icegames.envs.glacier.options import Options

TURNS = ("unturned", "turned right", "turned about", "turned left")


def plane_and_square(options: Options, action: int) -> tuple[int, list[int]]:
    plane, cell = divmod(action, options.rows * options.columns)
    return plane, list(divmod(cell, options.columns))


def describe(options: Options, position: Position, action: int) -> str:
    plane, square = plane_and_square(options, action)
    if plane:
        return f"crack from {square}, {TURNS[plane - 1]}"
    if position["phase"] == "escape":
        return f"climb out onto {square}"
    return f"{'stay on' if square == position['tokens'][position['player']] else 'go to'} {square}"


def objection(options: Options, position: Position, action: int) -> str:
    plane, square = plane_and_square(options, action)
    if position["phase"] == "crack":
        if not plane:
            return "the placer must place a crack now"
        if square in position["endpoints"]:
            return "only an endpoint where exactly one unit of crack meets is free"
        return "a crack's dot must go on an endpoint"
    if plane:
        return "a crack is placed only after everyone has moved"
    if square in position["water"]:
        return "a move must end on ice"
    if position["phase"] == "escape":
        return "a survivor must climb out onto ice that touches their lake"
    if options.short_opening and position["round"] == position["player"] == 0:
        return "with short_opening, the game's first walk is one step at most"
    return "a move is a walk of up to two steps on ice, or a crossing of a lake that you touch"


MOVE_PATTERN = (
    r"(?:(?P<crack>(?:place (?:a |the )?)?crack (?:from|at|on))|stay (?:on|at)"
    r"|(?:to (?:walk|cross the water): )?(?:go|move|walk|cross(?: the water)?) to"
    r"|climb (?:out )?(?:onto|on|to)) (?:square |point )?(?P<row>\d\d?)(?:, ?| )(?P<column>\d\d?)"
    rf"(?(crack)(?:,? ?(?:turn:? )?(?P<turn>{'|'.join(TURNS)}))?)"
)


def action_named(options: Options, position: Position, move: re.Match[str]) -> int | None:
    row, column = int(move["row"]), int(move["column"])
    if row >= options.rows or column >= options.columns or (move["crack"] and not move["turn"]):
        return None
    plane = 1 + TURNS.index(move["turn"]) if move["crack"] else 0
    return (plane * options.rows + row) * options.columns + column
