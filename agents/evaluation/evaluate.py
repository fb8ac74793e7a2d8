"""One lineup, played through every rotation of the seats."""

import secrets
from typing import Any, Literal

import numpy as np

from icegames.agents.evaluation.jobs import Match, rotated
from icegames.agents.evaluation.lineup import Agents, named
from icegames.agents.evaluation.results import Evaluation, summarise
from icegames.agents.evaluation.workers import play_all
from icegames.agents.players.protocol import setup_of
from icegames.envs.common.validation import one_of, positive, require
from icegames.envs.core.dice import checked_seed

MAX_GAMES = 10_000_000
OnFailure = Literal["raise", "forfeit"]


def evaluate(
    env: Any,
    agents: Agents,
    *,
    games: int = 1000,
    seed: int | None = 0,
    workers: int | None = 1,
    ray: str | None = None,
    records: bool = False,
    on_failure: OnFailure = "raise",
    progress: bool = False,
) -> Evaluation:
    """Play `games` games with the options of `env`, rotating the agents through the seats.

    `agents` holds what `make_agent` takes, and the last one fills any seats that are left. Agent
    objects are reseeded; `env` is not touched. The result does not depend on `workers` (a number
    of processes, or None for all cores if the games prove slow) or on `ray` (a cluster's address).
    """
    match = new_match(env, agents, seed, on_failure, records)
    players, count = match.setup.players, len(match.agents)
    require(
        count <= players,
        f"{count} agents need {count} seats, and players is {players}. "
        "Add players, or run a tournament.",
    )
    games = positive("games", games, MAX_GAMES)
    require(games >= players, f"Play at least {players} games, so that each agent has each seat.")
    order = np.minimum(np.arange(players), count - 1)
    lineups = rotated(np.tile(order, (-(-games // players), 1)))[:games]
    return summarise(match, play_all(match, lineups, workers, ray, progress))


def new_match(
    env: Any, agents: Agents, seed: int | None, on_failure: OnFailure, records: bool
) -> Match:
    forfeits = one_of("on_failure", on_failure, ("raise", "forfeit")) == "forfeit"
    seed = checked_seed(seed)
    seed = secrets.randbits(32) if seed is None else seed
    return Match(setup_of(env), named(agents), seed, forfeits, records)
