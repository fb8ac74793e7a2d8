"""What each move is worth, now and looking back: exactly if the game can be solved."""

from collections.abc import Callable
from typing import NamedTuple

from icegames.agents import make_agent
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.players.search.agent import SearchAgent
from icegames.envs import Setup, Table
from icegames.envs.common.validation import require
from icegames.envs.core.game import PLAYING
from icegames.scripts.web.open_game import OpenGame
from icegames.scripts.web.players import Players, solver_refusal
from icegames.scripts.web.views import Json, moves

_ADVICE_SECONDS = 1.0
_REVIEW_SECONDS = 8.0
_REVIEWED_MOVES = 400  # of a longer game, search looks at an even spread
_MISTAKES = 5


class _Evaluator(NamedTuple):
    source: str
    probabilities: Callable[[Table], dict[int, float]]  # of first place, by action
    noise: float  # a smaller loss is not called a mistake


def advise(table: Table, players: Players) -> Json:
    require(not table.is_over, "The game is over, so there is no move to rate.")
    evaluator = _evaluator(table.setup, _ADVICE_SECONDS)
    probabilities, policy = evaluator.probabilities(table), None
    if trained := players.policy(table.setup):
        weights = trained[1].action_probabilities(table)
        action = int(weights.argmax())
        policy = {"name": trained[0], "action": action, "chance": float(weights[action])}
    described = {move["action"]: move for move in moves(table)}
    rated = [
        described[action] | {"value": probability} for action, probability in probabilities.items()
    ]
    rated.sort(key=lambda move: -move["value"])  # ties keep search's order, by expected reward
    return {"source": evaluator.source, "moves": rated, "policy": policy}


def review(game: OpenGame) -> Json:
    """Each seat's chance of first place at its turns, and the moves that cost the most."""
    history = game.history
    played = len(history) - 1
    require(played, "No move has been made yet.")
    evaluator = _evaluator(game.setup, min(_REVIEW_SECONDS / min(played, _REVIEWED_MOVES), 0.3))
    curves: list[list[tuple[int, float]]] = [[] for _ in game.seats]
    mistakes: list[Json] = []
    stride = 1 if evaluator.source == "exact" else -(-played // _REVIEWED_MOVES)
    for at in range(0, played, stride):
        table, action = history[at].table, history[at + 1].action
        assert action is not None
        probabilities = evaluator.probabilities(table)
        best = max(probabilities, key=probabilities.__getitem__)
        curves[table.player].append((at, probabilities[best]))
        if evaluator.source == "exact":
            curves[1 - table.player].append((at, 1 - probabilities[best]))
        if (loss := probabilities[best] - probabilities[action]) > evaluator.noise:
            words = {"played": table.describe(action), "better": table.describe(best)}
            mistakes.append({"at": at, "seat": table.player, "loss": loss, **words})
    for at, ply in enumerate(history):
        for curve, standing in zip(curves, ply.table.standings(), strict=True):
            if standing != PLAYING or ply.table.is_over:
                curve.append((at, float(standing == 1)))
    mistakes.sort(key=lambda mistake: -mistake["loss"])
    found = {"curves": curves, "mistakes": mistakes[:_MISTAKES]}
    return {"source": evaluator.source, "last": played, **found}


def _evaluator(setup: Setup, seconds: float) -> _Evaluator:
    if solver_refusal(setup) is None:
        solution = solve(setup, progress=False)
        return _Evaluator("exact", lambda table: solution.action_values(table.position()), 0.001)
    search = make_agent("search", setup, seconds=seconds)
    assert isinstance(search, SearchAgent)

    def estimated(table: Table) -> dict[int, float]:
        found = search.analyse(table)
        return dict(zip(found.actions.tolist(), found.first_chances.tolist(), strict=True))

    return _Evaluator("search", estimated, 0.05)
