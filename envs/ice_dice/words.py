"""Ice Dice actions in words, and the way back from words to actions."""

import re

from icegames.envs.core.game import Position
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.packing import first_choice
from icegames.envs.ice_dice.state import FIRST_PUSH, FIRST_STEP, PASS

_DIRECTIONS = (
    "north",
    "east",
    "south",
    "west",
    "north-east",
    "south-east",
    "south-west",
    "north-west",
)


def describe(options: Options, position: Position, action: int) -> str:
    if action < PASS:
        return f"{'slide' if action < FIRST_STEP else 'step'} {_DIRECTIONS[action]}"
    if action == PASS:
        return "pass"
    if action < first_choice(options):
        seats_left, direction = divmod(action - FIRST_PUSH, 4)
        seat = (position["player"] + seats_left + 1) % options.players
        return f"push player_{seat} {_DIRECTIONS[direction]}"
    gray, grays = action - first_choice(options), options.board_in(position).gray_squares
    return (
        f"start on {list(grays[gray]) if gray < len(grays) else f'gray square number {gray + 1}'}"
    )


def objection(options: Options, position: Position, action: int) -> str:
    is_choice, roll = action >= first_choice(options), position["roll"]
    if position["phase"] == "choose":
        if action - first_choice(options) >= (
            grays := len(options.board_in(position).gray_squares)
        ):
            return f"this board has only {grays} gray squares"
        return "that square is taken" if is_choice else "each player must first choose a start"
    if is_choice:
        return "starts are chosen only before play begins"
    if action == PASS:
        return "a player passes only when nothing else is legal"
    if action < FIRST_STEP:
        full = f", and must go the full {roll} when any slide can" if options.full_roll else ""
        return f"a slide needs a free square before the next black one or the edge{full}"
    move, needed = ("a diagonal step", 6) if action < PASS else ("a push", 1)
    if roll != needed:
        return f"{move} needs a roll of {needed}, and the roll is {roll}"
    return f"{move} must end on a free non-black square"


_DIRECTION = r"(?:(?:north|south) ?(?:east|west)|north|east|south|west)"
_ON_THE_WAY = r"(?:(?:diagonally|\d|one|squares?|steps?|to the) )*"
MOVE_PATTERN = (
    rf"(?:slide|step|move|go) {_ON_THE_WAY}(?P<direction>{_DIRECTION})"
    rf"|push (?:player ?|@)?(?:(?P<seat>\d\d?) )?{_ON_THE_WAY}(?P<push>{_DIRECTION})"
    r"|start (?:on|at) (?:square )?(?P<row>\d\d?)(?:, ?| )(?P<column>\d\d?)"
    r"|pass(?! (?:through|over|by|player|the|my|it))"
)


def action_named(options: Options, position: Position, move: re.Match[str]) -> int | None:
    numbers = {name.replace("-", ""): number for number, name in enumerate(_DIRECTIONS)}
    if move["direction"]:
        return numbers[move["direction"].replace(" ", "")]
    if move["row"]:
        grays, square = options.board_in(position).gray_squares, (move["row"], move["column"])
        found = (i for i, gray in enumerate(grays) if gray == tuple(map(int, square)))
        return next((first_choice(options) + i for i in found), None)
    if not move["push"]:
        return PASS
    rivals = [(position["player"] + k) % options.players for k in range(1, options.players)]
    seat = int(move["seat"]) if move["seat"] else rivals[0] if len(rivals) == 1 else None
    direction = numbers[move["push"].replace(" ", "")]
    if seat not in rivals or direction >= FIRST_STEP:
        return None
    return FIRST_PUSH + 4 * rivals.index(seat) + direction
