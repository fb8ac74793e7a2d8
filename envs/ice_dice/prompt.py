"""Ice Dice's rules and positions in words. A change here needs a new `PROMPT_VERSION`."""

from collections.abc import Sequence

from icegames.envs.core.game import Position
from icegames.envs.ice_dice.objectives.race import AREA_NAMES, Race
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.scene import scene
from icegames.envs.ice_dice.state import State
from icegames.envs.ice_dice.words import describe
from icegames.envs.render.text import board_as_text

TITLE = "Ice Dice"

_STOPS = {
    "left": "a gray square of the next side clockwise from your home",
    "opposite": "a gray square of the side opposite your home",
    "right": "a gray square of the next side anticlockwise from your home",
    "circuit": "a gray square of each of the other sides, clockwise",
    "home": "your own home square",
}


def rules_in_words(options: Options) -> list[str]:
    choosing = "Each player chooses a free gray square as their home, in seat order"
    setting_up = choosing if options.starts == "choose" else "Each player's home is a gray square"
    full_roll = (
        "If you can slide the whole roll in some direction, you may not choose a shorter slide."
        if options.full_roll
        else "You may choose a slide that is cut short."
    )
    return [
        f"{setting_up}, and their token starts there. A random player moves first, and then the "
        f"{options.players} players take turns in seat order.",
        *_aim(options),
        "Each turn you roll a die, and slide north, east, south or west as far as it shows. Black "
        "squares and the edge stop you. You pass through tokens, and end on the farthest free "
        f"square of your path. {full_roll}",
        "On a 6 you may instead step one square diagonally, even between black squares. On a 1 you "
        "may instead push any other token one square north, east, south or west, which counts as "
        "its landing. Both must end on a free square that is not black.",
        "You pass only if you have no other move.",
        f"The winner gets 1, and the others share -1. After {options.max_cycles} turns each, time "
        "is out and everyone gets 0.",
    ]


def _aim(options: Options) -> list[str]:
    aim = options.aim
    if not isinstance(aim, Race):
        return [
            f"Landing on the hill scores a point, and the first to reach {aim.goal} wins. After "
            f"every {options.hill_turns} turns, counting everyone's, the hill moves to another "
            "random free square that is neither black nor gray."
        ]
    stops = (_STOPS.get(stop, f"checkpoint {stop}") for stop in aim.stops)
    return [
        f"To win, be the first to land on {', then on '.join(stops)}. Passing over a square does "
        "not count."
    ]


def position_in_words(options: Options, position: Position) -> list[str]:
    board, turn = options.board_in(position), position["turn"]
    aim, shown = options.aim_on(board), scene(options, position)
    key = "# is black, N E S W are the gray squares of each side, @0 is player_0's token, h0 its "
    key += "home, and " + ("/^\\ the hill." if aim.has_hill else "* marks your next stop.")
    picture = board_as_text(shown).replace("###", " # ")  # a model cannot count a run of them
    key += " <1> is checkpoint 1." * ("checkpoint" in shown.key)
    lines = [*(line.rstrip() for line in picture.splitlines()), key]

    def named(square: Sequence[int]) -> str:
        """With its mark, which a token or a home would hide in the picture."""
        mark = board.rows[square[0]][square[1]]
        if mark in AREA_NAMES:
            return f"{list(square)} (gray, {AREA_NAMES[mark]} side)"
        return f"{list(square)} (checkpoint {mark})" if mark.isdigit() else str(list(square))

    for seat, home in enumerate(position["homes"]):
        if home is None:
            lines.append(f"player_{seat} has no home yet.")
            continue
        progress, stops = position["progress"][seat], aim.next_stop(position, seat)[1]
        told = f"player_{seat} is on {named(position['tokens'][seat])}, with home {named(home)}"
        if aim.has_hill:
            lines.append(f"{told}. Points: {progress} of {aim.goal}.")
        else:
            squares = " or ".join(str(list(square)) for square in stops)
            lines.append(f"{told}. Stops made: {progress} of {aim.goal}. Next stop: {squares}.")
    if position["hill"]:
        lines.append(
            f"The hill is on {position['hill']}. Turns until it moves, counting this one: "
            f"{aim.turns_until_draw(turn)}."
        )
    you = f"You are player_{position['player']}, and you"
    if position["phase"] == "choose":
        return [*lines, f"{you} must choose your home."]
    clock = f"This is turn {turn + 1} of at most {options.max_cycles * options.players}."
    return [*lines, f"{clock} {you} rolled a {position['roll']}."]


def moves_in_words(
    options: Options, position: Position, state: State, actions: Sequence[int]
) -> list[str]:
    return [describe(options, position, action) for action in actions]
