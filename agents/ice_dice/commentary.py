"""Ice Dice for people, as the `Commentary` protocol asks."""

from icegames.agents.players.knowledge import Sketch
from icegames.envs import Table
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import DRAW_HILL, ROLL_OFF
from icegames.envs.jit.bits import to_pair

TITLE = "Ice Dice"
RULES_IN_BRIEF = (
    "Choose a gray square as your home. In Sprint, the first to land on a gray square of the "
    "opposite side wins. Other races have more stops: flags mark each player's next.",
    "Each turn, slide in a straight line as far as the die shows. Black squares and the edge stop "
    "you. You pass through tokens, but cannot end on one.",
    "You must go the whole roll if any direction allows it, unless full roll is switched off.",
    "On a six you may instead step one square diagonally. On a one you may instead push another "
    "token one square.",
    "In King of the Hill, landing on the hill scores a point, and the hill moves every few turns.",
    "Ice Dice comes from the game design blog New Rule. The boards and some rulings are ours.",
)


def sketch(before: Table, action: int, after: Table) -> Sketch:
    for seat, (was, now) in enumerate(zip(_tokens(before), _tokens(after), strict=True)):
        if was != now:
            return Sketch(square=now, pushed_from=was if seat != before.player else None)
    return Sketch()


def tell_move(before: Table, action: int, after: Table) -> list[str]:
    roll, moved = before.position()["roll"], sketch(before, action, after)
    rolled = f" rolled {roll}" if roll else ""
    landing = f" to {moved.square}" if roll and moved.square else ""
    lines = [f"player_{before.player}{rolled}: {before.describe(action)}{landing}."]
    was, now = before.states["progress"][0], after.states["progress"][0]
    assert isinstance(before.setup.options, Options)
    feat = before.setup.options.aim.feat
    return lines + [f"player_{seat} {feat}." for seat in (now > was).nonzero()[0]]


def tell_roll(before: Table, outcome: int, after: Table) -> list[str]:
    phase = before.states["phase"][0]
    if phase == ROLL_OFF:
        return [f"player_{outcome} wins the roll-off and moves first."]
    if phase == DRAW_HILL:
        return [f"The hill moves to {to_pair(after.states['hill'][0])}."]
    return []


def _tokens(table: Table) -> list[list[int] | None]:
    return [to_pair(square) for square in table.states["tokens"][0, : table.setup.players]]
