"""Glacier Collapse's rules and positions in words. A change here needs a new `PROMPT_VERSION`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from icegames.envs.core.game import Position
from icegames.envs.glacier.options import Options
from icegames.envs.glacier.scene import PLACES, scene
from icegames.envs.glacier.state import State
from icegames.envs.glacier.words import TURNS, describe, plane_and_square
from icegames.envs.jit.squares import pairs_in
from icegames.envs.render.text import board_as_text

TITLE = "Glacier Collapse"

_DIRECTIONS = ("north", "east", "south", "west")
_TIES = {
    "reroll": "A tied contest is rolled again, so you survive one contest in two.",
    "player": "A tied contest goes to you, so you survive 7 contests in 12.",
    "creature": "A tied contest goes to the creatures, so you survive 5 contests in 12.",
}
_ENDPOINTS = {
    "any": "The endpoints are the centre, and the far end of every crack so far that is inside "
    "the sheet.",
    "free": "The first endpoint is the centre. Later ones are the far ends of cracks inside the "
    "sheet, as long as no other crack meets them. Once there is none, no more cracks are placed.",
}
_TASKS = {
    "move": "move",
    "crack": "place this round's crack",
    "escape": "climb out of the water, having won your contest",
}


def rules_in_words(options: Options) -> list[str]:
    paid = zip(PLACES[: options.players], options.place_rewards, strict=False)
    shapes = enumerate(options.crack_set.shapes, 1)
    return [
        "Cross the ice from the top left corner to the goal in the opposite one. Players take "
        "their places in the order that they get there, even within a round, and then leave the "
        "ice. The rewards are "
        f"{', '.join(f'{reward:.3g} for {place}' for place, reward in paid)}, and "
        f"{options.eaten_reward:.3g} for being eaten.",
        "In each round, everyone on the ice moves in seat order. A move is a walk of up to two "
        "steps over ice, each in any of the eight directions. Cracks and tokens do not block it."
        + " The game's first walk is one step at most."
        * options.short_opening,
        "If you touch a lake, even at a corner, you may instead cross to any ice that touches the "
        "same lake. That takes a contest. A lake is water that is joined by sides.",
        "In a contest the creatures roll a die, and so do you. If you roll higher you survive, and "
        f"if you roll lower you are eaten. {_TIES[options.water_ties]}",
        "After the moves, one player rolls a die for a shape of crack, turns it by quarters as "
        "they like, and starts it from an endpoint. That job goes round the players on the ice. "
        "Cracks run along the lines between squares, and any part off the sheet is dropped. "
        + _ENDPOINTS[options.endpoints],
        " ".join(f"Shape {roll} runs {_shape(shape, 0)}." for roll, shape in shapes),
        "Ice that cracks enclose with no gap sinks. The edge of the sheet is no crack, and the "
        "outer ring of squares never sinks. If your square sinks, you have a contest, and if you "
        "survive you climb out onto any ice that touches the lake.",
        f"The game ends when nobody is on the ice, or after {options.max_cycles} rounds. "
        "Whoever is still on the ice then gets 0.",
    ]


def _shape(shape: str, turns: int) -> str:
    """Such as "4 north then 4 east", after that many quarter turns clockwise."""
    strokes = (
        " then ".join(
            f"{len(list(run))} {_DIRECTIONS[('NESW'.index(step) + turns) % 4]}"
            for step, run in groupby(stroke)
        )
        for stroke in shape.split("|")
    )
    return ", and from the start again ".join(strokes)


def position_in_words(options: Options, position: Position) -> list[str]:
    shown, goal = scene(options, position), [options.rows - 1, options.columns - 1]
    lines = [
        board_as_text(shown),
        "~~~ is water, --- and | are cracks, o is an endpoint, [G] is the goal, @0 is player_0's "
        "token, x0 is where it was eaten, and a + after a token means that others are there too. "
        "Point [r, c] is the top left corner of square [r, c].",
        f"The goal is {goal}. Endpoints: {_listed(shown.endpoints) or 'none'}.",
    ]
    for player in shown.players:
        fate = f"{player.note}, in {player.score} place" if player.score else player.note
        where = f", on {_listed([player.square or ()])}" * (player.state not in ("finished", "out"))
        lines.append(f"player_{player.seat} is {fate}{where}.")
    seats = [((position["placer"] or 0) + k) % options.players for k in range(options.players + 1)]
    later = [s for s in seats[position["placer"] is not None :] if position["status"][s] == "ice"]
    whose = "this round's crack" if position["phase"] == "move" else "the next round's crack"
    lines.append(
        f"This is round {position['round'] + 1} of at most {options.max_cycles}. "
        f"You are player_{position['player']}, and you must {_TASKS[position['phase']]}. "
        f"After that, player_{later[0]} is due to place {whose}."
    )
    if roll := position["shape"]:
        shape = options.crack_set.shapes[roll - 1]
        lines.append(f"You rolled a {roll}. From its endpoint, the crack runs:")
        lines += [f"{name}: {_shape(shape, turns)}" for turns, name in enumerate(TURNS)]
    return lines


def moves_in_words(
    options: Options, position: Position, state: State, actions: Sequence[int]
) -> list[str]:
    """There can be hundreds, so those that differ only in their square share a line."""
    moves = [plane_and_square(options, action) for action in actions]
    if position["phase"] == "escape":
        return [f"climb out onto SQUARE, where SQUARE is one of {_listed([s for _, s in moves])}"]
    if position["phase"] == "move":
        here = position["tokens"][position["player"]]
        far_shores = pairs_in(state.far_shores) if state.by_water else []
        walks = [square for _, square in moves if square not in far_shores and square != here]
        crossings = [square for _, square in moves if square in far_shores]
        stays = [action for action, (_, s) in zip(actions, moves, strict=True) if s == here]
        return [describe(options, position, action) for action in stays] + [
            f"{how}: go to SQUARE, where SQUARE is one of {_listed(squares)}"
            for how, squares in (("To walk", walks), ("To cross the water", crossings))
            if squares
        ]
    turns_at: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)
    points_with: defaultdict[str, list[tuple[int, ...]]] = defaultdict(list)
    for plane, point in sorted(moves):
        turns_at[tuple(point)].append(TURNS[plane - 1])
    for dot, turns in sorted(turns_at.items()):
        points_with[", ".join(turns)].append(dot)
    return [
        f"crack from POINT, TURN, where POINT is one of {_listed(points)}, "
        f"and TURN is one of: {turns}"
        for turns, points in points_with.items()
    ]


def _listed(squares: Sequence[Sequence[int]]) -> str:
    return ", ".join(str(list(square)) for square in squares)
