"""An Ice Dice position as a scene."""

from collections.abc import Iterator, Sequence
from typing import Any

from icegames.envs.ice_dice.objectives import next_stop
from icegames.envs.ice_dice.options import Options
from icegames.envs.render.scene import Ground, Mark, Player, Scene, ending

_AREAS = "NESW"
_GROUND: dict[str, Ground] = {"#": "wall", **dict.fromkeys(_AREAS, "start")}
_OBJECTIVES = {
    "sprint": "Sprint",
    "there_and_back": "There and Back Again",
    "around_the_world": "Around the World",
    "king_of_the_hill": "King of the Hill",
}


def scene(options: Options, position: dict[str, Any]) -> Scene:
    """Describe a position, finished or not, for the renderers."""
    rows = options.board_in(position).rows
    marks = list(_printed_marks(rows))
    key = ["wall", "start", "home", "hill" if options.is_hill else "stop"]
    if any(mark.kind == "checkpoint" for mark in marks):
        key.append("checkpoint")
    if position["hill"] is not None:
        marks.append(Mark("hill", tuple(position["hill"])))

    players = []
    for seat, home in enumerate(position["homes"]):
        if home is None:
            players.append(Player(seat, None, "no start yet"))
            continue
        marks.append(Mark("home", tuple(home), seat=seat))
        name, squares = next_stop(options, position, seat)
        if not options.is_hill:  # the hill is everyone's stop, and has a mark of its own
            marks += [Mark("stop", (row, column), seat=seat) for row, column in squares]
        progress = position["progress"][seat]
        note = "winner" if progress >= options.goal else f"next: {name}" if name else "ready"
        token = tuple(position["tokens"][seat])
        players.append(Player(seat, token, note, f"{progress}/{options.goal}"))

    return Scene(
        title=f"Ice Dice: {_objective(options)}",
        ground=tuple(tuple(_GROUND.get(letter, "ice") for letter in row) for row in rows),
        headline=_headline(position),
        clock=_clock(options, position),
        players=tuple(players),
        acting=position["player"],
        roll=position["roll"],
        marks=tuple(marks),
        key=tuple(key),
    )


def _printed_marks(rows: Sequence[str]) -> Iterator[Mark]:
    for row, letters in enumerate(rows):
        for column, letter in enumerate(letters):
            if letter in _AREAS:
                yield Mark("letter", (row, column), letter)
            elif letter.isdigit():
                yield Mark("checkpoint", (row, column), letter)


def _objective(options: Options) -> str:
    if isinstance(options.objective, str):
        return _OBJECTIVES[options.objective]
    return "race to " + ", then ".join(options.objective)


def _headline(position: dict[str, Any]) -> str:
    if position["outcome"] is not None:
        return ending(position["outcome"])
    task = "choose a start" if position["phase"] == "choose" else "move"
    return f"player_{position['player']} to {task}"


def _clock(options: Options, position: dict[str, Any]) -> str:
    turn = position["turn"]
    if position["phase"] == "choose":
        return "Setting up"
    if position["phase"] == "over":
        return f"Game over\nafter {_turns(turn)}"
    if not options.is_hill:
        return f"Turn {turn + 1}"
    left = options.hill_turns - turn % options.hill_turns
    return f"Turn {turn + 1}\nhill moves in {_turns(left)}"


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"
