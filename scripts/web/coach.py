"""The coach's advice for one position."""

from icegames.envs import Table
from icegames.envs.common.validation import require
from icegames.scripts.web.commentary import commentary_for
from icegames.scripts.web.players import Players
from icegames.scripts.web.rating import rater_for, source_of
from icegames.scripts.web.views import Json, moves


def advise(table: Table, players: Players) -> Json:
    """The moves by expected `reward`, each with its chance of first place as `value`."""
    require(not table.is_over, "The game is over, so there is no move to rate.")
    rater, commentary = rater_for(table.setup), commentary_for(table.setup)
    described = {move["action"]: move for move in moves(table)}
    rated = [
        described[action]
        | {"value": chances[0], "reward": reward, "stakes": commentary.stakes(table, chances)}
        for action, (reward, chances) in rater.rate(table).items()
    ]
    return {**source_of(table.setup), "moves": rated, "policy": _policy_choice(table, players)}


def _policy_choice(table: Table, players: Players) -> Json | None:
    if (trained := players.policy(table.setup)) is None:
        return None
    weights = trained[1].action_probabilities(table)
    action = int(weights.argmax())
    return {"name": trained[0], "action": action, "chance": float(weights[action])}
