"""What an evaluation found."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from icegames.agents.evaluation.intervals import Estimate, mean_of, share_of
from icegames.agents.evaluation.jobs import Failure, Match, Played
from icegames.envs.adapters.records import Record
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import OUT, PLAYING, TRUNCATED


@dataclass(frozen=True)
class Figures:
    games: int  # a game counts once for each seat that the agent had in it
    first: Estimate  # the share of them in which it took first place
    reward: Estimate
    length: Estimate  # moves by all players together
    fates: dict[str, Estimate]  # shares, under the game's own words, such as "across"


@dataclass(frozen=True)
class AgentResult(Figures):
    name: str
    forfeits: int
    seats: tuple[Figures | None, ...]  # None for a seat that it never had


@dataclass(frozen=True)
class Evaluation:
    game: str
    options: dict[str, Any]
    seed: int
    games: int
    truncated: int  # games that the time limit cut off
    agents: tuple[AgentResult, ...]  # in the order given
    failures: tuple[Failure, ...]
    records: tuple[Record, ...] = field(compare=False, repr=False)  # empty unless asked for

    def to_dict(self) -> dict[str, Any]:
        """Everything but the records, JSON-ready."""
        failures = [
            {key: value for key, value in vars(failure).items() if key != "record"}
            for failure in self.failures
        ]
        return {
            "format": "icegames-evaluation",
            "version": 1,
            "game": self.game,
            "options": self.options,
            "seed": self.seed,
            "games": self.games,
            "truncated": self.truncated,
            "agents": [{"name": agent.name} | asdict(agent) for agent in self.agents],
            "failures": failures,
        }


def summarise(match: Match, played: Played) -> Evaluation:
    setup, agents = match.setup, []
    for index, name in enumerate(match.agents):
        own = played.lineups == index
        by_seat = [own & (np.arange(setup.players) == seat) for seat in range(setup.players)]
        agents.append(
            AgentResult(
                **vars(_figures(match, played, own)),
                name=name,
                forfeits=sum(failure.agent == name for failure in played.failures),
                seats=tuple(_figures(match, played, s) if s.any() else None for s in by_seat),
            )
        )
    return Evaluation(
        game=setup.id,
        options=setup.option_values(),
        seed=match.seed,
        games=len(played.lineups),
        truncated=int((played.endings == TRUNCATED).sum()),
        agents=tuple(agents),
        failures=tuple(played.failures),
        records=tuple(played.records),
    )


def _figures(match: Match, played: Played, seats: Array) -> Figures:
    games = np.nonzero(seats)[0]
    deals, standings = played.deals[games], played.standings[seats]
    fates = zip(match.setup.game.FATE_NAMES, (standings < PLAYING, standings == OUT), strict=False)
    return Figures(
        games=len(games),
        first=share_of(standings == 1, deals),
        reward=mean_of(played.rewards[seats], deals),
        length=mean_of(played.moves[games], deals),
        fates={name: share_of(met, deals) for name, met in fates},
    )
