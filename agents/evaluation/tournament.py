"""Many agents, at every table that they can make."""

import itertools
import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from icegames.agents.evaluation.evaluate import MAX_GAMES, OnFailure, new_match, play_all
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.jobs import rotated
from icegames.agents.evaluation.lineup import Agents
from icegames.agents.evaluation.ratings import Meetings
from icegames.agents.evaluation.results import AgentResult, Evaluation, summarise
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import positive, require


@dataclass(frozen=True)
class Tournament(Evaluation):
    tables: int
    ratings: dict[str, Estimate]  # best first
    scores: dict[str, dict[str, Estimate]]  # [agent][rival]: ahead counts 1, and level a half

    @property
    def ranking(self) -> list[AgentResult]:
        return sorted(self.agents, key=lambda agent: -self.ratings[agent.name].mean)

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = super().to_dict() | {
            "format": "icegames-tournament",
            "tables": self.tables,
        }
        for agent in found["agents"]:
            agent["rating"] = asdict(self.ratings[agent["name"]])
            agent["against"] = {k: asdict(v) for k, v in self.scores[agent["name"]].items()}
        return found


def tournament(
    env: Any,
    agents: Agents,
    *,
    games: int = 400,
    seed: int | None = 0,
    workers: int | None = 1,
    ray: str | None = None,
    records: bool = False,
    on_failure: OnFailure = "raise",
    progress: bool = False,
) -> Tournament:
    """Rate the agents. Each table plays `games` games, rounded up to whole rotations of the seats.

    The other arguments are those of `evaluate`.
    """
    match = new_match(env, agents, seed, on_failure, records)
    players, names = match.setup.players, list(match.agents)
    require(players > 1, "A tournament needs 2 or more players. Use evaluate for a solo game.")
    require(len(names) > 1, "A tournament needs 2 or more agents.")
    deals = -(-positive("games", games, MAX_GAMES) // players)
    require(deals > 1, f"Play over {players} games a table: intervals need two sets of dice.")
    tables = math.comb(len(names), players % len(names))
    require(
        tables * deals * players**2 <= 2 * MAX_GAMES,
        f"{len(names)} agents make {tables:,} tables of {players}, and {deals * players:,} games "
        "at each are too many. Enter fewer agents or play fewer games.",
    )
    # Rotating alone would leave each agent with the same neighbours in every game.
    orders = np.repeat(_tables(len(names), players), deals, axis=0)
    orders = np.random.default_rng(match.seed).permuted(orders, axis=1)
    played = play_all(match, rotated(orders), workers, ray, progress)

    meetings = Meetings(played.lineups, played.ranks, len(names))
    ratings = zip(names, meetings.ratings(tables, match.seed), strict=True)
    return Tournament(
        **vars(summarise(match, played)),
        tables=tables,
        ratings=dict(sorted(ratings, key=lambda pair: -pair[1].mean)),
        scores={
            name: {rival: s for j, rival in enumerate(names) if (s := meetings.score(i, j))}
            for i, name in enumerate(names)
        },
    )


def _tables(agents: int, players: int) -> Array:
    """Everyone gets as many seats as all can have, and each possible group gets those left over."""
    each, spare = divmod(players, agents)
    groups = itertools.combinations(range(agents), spare)
    return np.array([[*range(agents)] * each + [*group] for group in groups], np.int64)
