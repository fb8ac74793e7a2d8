"""Ice Dice for people, as the `Commentary` protocol asks."""

from collections.abc import Sequence

from icegames.agents.players.game_modules import Sketch
from icegames.envs import Table
from icegames.envs.ice_dice.objectives import hill, race
from icegames.envs.ice_dice.options import GENERATED, Options
from icegames.envs.ice_dice.state import DRAW_HILL, ROLL_OFF
from icegames.envs.jit.bits import to_pair

CREDIT = "Ice Dice comes from the game design blog New Rule. The boards and some rulings are ours."
COUNTS_TIME_LIMIT = False
OPTION_WORDS = {
    "players": ("Players", ""),
    "board": ("Board", "Your own is a list of rows, such as N.., .#., ..S"),
    "boards": ("Several boards", "To draw one for each game, list their names: pond, rink"),
    "objective": ("Goal", "Your own race is a list of stops, such as 1, opposite, home"),
    "starts": ("Starting squares", "Your own are a [row, column] for each player"),
    "full_roll": ("Whole roll", "A player must slide the whole roll if they can"),
    "hill_turns": ("Turns until the hill moves", "Only in King of the Hill"),
    "hill_points": ("Points to win", "Only in King of the Hill"),
    "max_cycles": ("Time limit", "Turns for each player"),
    "board_size": ("Size of a random board", "Squares along a side, or smallest, largest"),
    "wall_density": ("Black share of a random board", "From 0.1 to 0.4, or lowest, highest"),
    "board_seeds": ("Which random boards", "Your own are two numbers, such as 0, 10"),
}
CHOICE_WORDS = {name: title for name, (title, _) in race.NAMED.items()} | {
    hill.NAME: hill.KingOfTheHill.title,
    GENERATED: "A random board",
    "choose": "Chosen by the players",
    "train": "Those that agents train on",
    "test": "Those kept for testing",
}
OPTION_NEEDS = {
    **dict.fromkeys(("board_size", "wall_density", "board_seeds"), ("board", GENERATED)),
    **dict.fromkeys(("hill_turns", "hill_points"), ("objective", hill.NAME)),
}


def stakes(table: Table, place_chances: Sequence[float]) -> dict[str, float]:
    return {"win": place_chances[0]}


def sketch(before: Table, action: int, after: Table) -> Sketch:
    for seat, (was, now) in enumerate(zip(_tokens(before), _tokens(after), strict=True)):
        if was != now:
            return Sketch(square=now, pushed_from=was if seat != before.player else None)
    return Sketch()


def hint(table: Table) -> str:
    can_push = any(table.describe(action).startswith("push") for action in table.legal_actions())
    return "On a one, an arrow pushes that rival one square instead." * can_push


def contest_dice(before: Table, outcome: int) -> list[int]:
    return []


def tell_move(before: Table, action: int, after: Table) -> list[str]:
    roll, moved = before.position()["roll"], sketch(before, action, after)
    rolled = f" rolled {roll}" if roll else ""
    landing = f" to {moved.square}" if roll and moved.square else ""
    lines = [f"player_{before.player}{rolled}: {before.describe(action)}{landing}."]
    was, now = before.states["progress"][0], after.states["progress"][0]
    return lines + [_tell_progress(before, seat) for seat in (now > was).nonzero()[0]]


def tell_roll(before: Table, outcome: int, after: Table) -> list[str]:
    phase = before.states["phase"][0]
    if phase == ROLL_OFF:
        return [f"player_{outcome} wins the roll-off and moves first."]
    if phase == DRAW_HILL:
        return [f"The hill moves to {to_pair(after.states['hill'][0])}."]
    return []


def tell_ending(table: Table) -> str:
    return table.scene().headline


def _tell_progress(before: Table, seat: int) -> str:
    options, position = before.setup.options, before.position()
    assert isinstance(options, Options)
    aim = options.aim_on(options.board_in(position))
    stop = "" if aim.has_hill else f": {aim.next_stop(position, seat)[0]}"
    return f"player_{seat} {aim.feat}{stop} ({position['progress'][seat] + 1} of {aim.goal})."


def _tokens(table: Table) -> list[list[int] | None]:
    return [to_pair(square) for square in table.states["tokens"][0, : table.setup.players]]
