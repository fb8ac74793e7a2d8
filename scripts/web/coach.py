"""What each move is worth, now and looking back: exactly if the game can be solved."""

from collections.abc import Callable
from typing import NamedTuple

from icegames.agents import make_agent
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.players.search.agent import SearchAgent
from icegames.envs import Setup, Table
from icegames.envs.common.validation import require
from icegames.envs.core.game import PLAYING
from icegames.scripts.web.players import Players, solver_refusal
from icegames.scripts.web.sitting import Sitting
from icegames.scripts.web.views import Json, moves

_ADVICE_SECONDS = 1.0
_REVIEW_SECONDS = 8.0
_REVIEWED_MOVES = 400  # of a longer game, search looks at an even spread
_MISTAKES = 5


class _Judge(NamedTuple):
    source: str
    chances: Callable[[Table], dict[int, float]]  # of first place, by action
    noise: float  # a smaller loss is not called a mistake


def advise(table: Table, players: Players) -> Json:
    require(not table.is_over, "The game is over, so there is no move to rate.")
    judge = _judge(table.setup, _ADVICE_SECONDS)
    chances, policy = judge.chances(table), None
    if trained := players.policy(table.setup):
        weights = trained[1].action_probabilities(table)
        action = int(weights.argmax())
        policy = {"name": trained[0], "action": action, "chance": float(weights[action])}
    described = {move["action"]: move for move in moves(table)}
    rated = [described[action] | {"value": chance} for action, chance in chances.items()]
    rated.sort(key=lambda move: -move["value"])  # ties keep search's order, by expected reward
    return {"source": judge.source, "moves": rated, "policy": policy}


def review(sitting: Sitting) -> Json:
    """Each seat's chance of first place at its turns, and the moves that cost the most."""
    moments = sitting.moments
    played = len(moments) - 1
    require(played, "No move has been made yet.")
    judge = _judge(sitting.setup, min(_REVIEW_SECONDS / min(played, _REVIEWED_MOVES), 0.3))
    curves: list[list[tuple[int, float]]] = [[] for _ in sitting.seats]
    mistakes: list[Json] = []
    stride = 1 if judge.source == "exact" else -(-played // _REVIEWED_MOVES)
    for at in range(0, played, stride):
        table, action = moments[at].table, moments[at + 1].action
        assert action is not None
        chances = judge.chances(table)
        best = max(chances, key=chances.__getitem__)
        curves[table.player].append((at, chances[best]))
        if judge.source == "exact":
            curves[1 - table.player].append((at, 1 - chances[best]))
        if (loss := chances[best] - chances[action]) > judge.noise:
            words = {"played": table.describe(action), "better": table.describe(best)}
            mistakes.append({"at": at, "seat": table.player, "loss": loss, **words})
    for at, moment in enumerate(moments):
        for curve, standing in zip(curves, moment.table.standings(), strict=True):
            if standing != PLAYING or moment.table.is_over:
                curve.append((at, float(standing == 1)))
    mistakes.sort(key=lambda mistake: -mistake["loss"])
    found = {"curves": curves, "mistakes": mistakes[:_MISTAKES]}
    return {"source": judge.source, "last": played, **found}


def _judge(setup: Setup, seconds: float) -> _Judge:
    if solver_refusal(setup) is None:
        solution = solve(setup, progress=False)
        return _Judge("exact", lambda table: solution.action_values(table.position()), 0.001)
    search = make_agent("search", setup, seconds=seconds)
    assert isinstance(search, SearchAgent)

    def estimated(table: Table) -> dict[int, float]:
        found = search.analyse(table)
        return dict(zip(found.actions.tolist(), found.first_chances.tolist(), strict=True))

    return _Judge("search", estimated, 0.05)
