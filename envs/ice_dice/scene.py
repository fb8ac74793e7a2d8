"""An Ice Dice position as a scene."""

from collections.abc import Iterator, Sequence
from typing import Any

from icegames.envs.ice_dice.options import Options
from icegames.envs.render.scene import Ground, Mark, Player, Scene, ending

_AREAS = "NESW"
_GROUND: dict[str, Ground] = {"#": "wall", **dict.fromkeys(_AREAS, "start")}


def scene(options: Options, position: dict[str, Any]) -> Scene:
    """Describe a position, finished or not, for the renderers."""
    board = options.board_in(position)
    rows, aim = board.rows, options.aim_on(board)
    marks = list(_printed_marks(rows))
    key = ["wall", "start", "home", "hill" if options.aim.has_hill else "stop"]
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
        progress, note = position["progress"][seat], "winner"
        if progress < options.goal:
            name, squares = aim.next_stop(position, seat)
            marks += [Mark("stop", square, seat=seat) for square in squares]
            note = f"next: {name}"
        token = tuple(position["tokens"][seat])
        players.append(Player(seat, token, note, f"{progress}/{options.goal}"))

    return Scene(
        title=f"Ice Dice: {options.aim.title}",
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
    left = options.aim.turns_until_draw(turn)
    return f"Turn {turn + 1}" + (f"\nhill moves in {_turns(left)}" if left else "")


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"
