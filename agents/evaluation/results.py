"""What an evaluation or a tournament found."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from icegames.agents.evaluation.expert_versions import version_of_judge, version_of_player
from icegames.agents.evaluation.failures import Failure
from icegames.agents.evaluation.intervals import Estimate, length_of, mean_of
from icegames.agents.evaluation.jobs import Match, Played
from icegames.agents.evaluation.luck import FIRST, OPENNESS, REWARD, without_luck
from icegames.agents.players.models.transcript import ChatUsage, usage_of
from icegames.envs.adapters.records import Record
from icegames.envs.common.arrays import Array
from icegames.envs.common.version import results_header
from icegames.envs.core.game import OUT, PLAYING, TRUNCATED

Scores = dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Figures:
    """How an agent did, in all its seats or in one.

    Attributes:
        games: How many it played. A game counts once for each seat that the agent had in it.
        first: The share of them in which it took first place.
        reward: Its mean reward a game.
        length: The mean number of moves, by all players together.
        fates: Shares of its games, under the game's own words, such as "across".
        first_adjusted: `first` with the luck taken out; None without `adjust_luck`.
        reward_adjusted: `reward` with the luck taken out, likewise.
    """

    games: int
    first: Estimate
    reward: Estimate
    length: Estimate
    fates: dict[str, Estimate]
    first_adjusted: Estimate | None
    reward_adjusted: Estimate | None


@dataclass(frozen=True)
class AgentResult(Figures):
    """An agent's `Figures` over all its seats.

    Attributes:
        name: The agent's name in this evaluation.
        forfeits: How many games it forfeited.
        seats: Its `Figures` in each seat; None for one that it never had.
        expert_version: The version of `expert` that it is, or that guides it; otherwise None.
        chat: For a language model, its calls, tokens and bad replies; otherwise None.
    """

    name: str
    forfeits: int
    seats: tuple[Figures | None, ...]
    expert_version: int | None
    chat: ChatUsage | None = None


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes:
        game: The game's versioned name.
        options: Every option of the game.
        seed: The seed that repeats this result.
        games: How many were played.
        truncated: How many of them the time limit cut off.
        agents: Each agent's result, in the order given.
        failures: The forfeits, in the order of the games.
        records: Every game; empty unless asked for.
        rotate: Whether the agents took turns in the seats.
        judge_version: The version of `expert` that judged the luck, if one did.
    """

    game: str
    options: dict[str, Any]
    seed: int
    games: int
    truncated: int
    agents: tuple[AgentResult, ...]
    failures: tuple[Failure, ...]
    records: tuple[Record, ...] = field(compare=False, repr=False)
    rotate: bool
    judge_version: int | None

    def to_dict(self) -> dict[str, Any]:
        """Everything but the records, JSON-ready."""
        failures = [
            {key: value for key, value in vars(failure).items() if key != "record"}
            for failure in self.failures
        ]
        return {
            **results_header("evaluation"),
            "game": self.game,
            "options": self.options,
            "seed": self.seed,
            "games": self.games,
            "truncated": self.truncated,
            "rotate": self.rotate,
            "judge_version": self.judge_version,
            "agents": [{"name": agent.name} | asdict(agent) for agent in self.agents],
            "failures": failures,
        }


@dataclass(frozen=True)
class Tournament(Evaluation):
    """What `tournament` found: an `Evaluation` of all its games, and more.

    Attributes:
        tables: How many lineups played.
        ratings: Each agent's rating on the Elo scale, best first.
        scores: `[agent][rival]`: the share of their meetings in which the agent finished ahead.
            Finishing level counts a half.
        payoffs: With `mixes`, a float64 array for each seat, of shape `[agents] * players`:
            `payoffs[seat][a, b, c]` is that seat's mean reward when agent `a` has seat 0, `b` seat
            1 and `c` seat 2. Agents are numbered in the order given. Otherwise None.
        ratings_adjusted: `ratings` with the luck taken out; None without `adjust_luck`.
        scores_adjusted: `scores` with the luck taken out, likewise.
        payoffs_adjusted: `payoffs` with the luck taken out, likewise.
    """

    tables: int
    ratings: dict[str, Estimate]
    scores: Scores
    payoffs: list[Array] | None = field(compare=False)
    ratings_adjusted: dict[str, Estimate] | None = None
    scores_adjusted: Scores | None = None
    payoffs_adjusted: list[Array] | None = field(default=None, compare=False)

    @property
    def ranking(self) -> list[AgentResult]:
        """The agents, best first: by their adjusted ratings, if there are any."""
        ratings = self.ratings_adjusted or self.ratings
        return sorted(self.agents, key=lambda agent: -ratings[agent.name].mean)

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict() | results_header("tournament")
        found["tables"] = self.tables
        for ending, ratings, scores, payoffs in (
            ("", self.ratings, self.scores, self.payoffs),
            ("_adjusted", self.ratings_adjusted, self.scores_adjusted, self.payoffs_adjusted),
        ):
            found[f"payoffs{ending}"] = payoffs and [seat.tolist() for seat in payoffs]
            for agent in found["agents"]:
                name = agent["name"]
                agent[f"rating{ending}"] = ratings and asdict(ratings[name])
                agent[f"against{ending}"] = scores and {
                    k: asdict(v) for k, v in scores[name].items()
                }
        return found


def summarise(match: Match, played: Played) -> Evaluation:
    setup, agents = match.setup, []
    tables = np.unique(np.sort(played.lineups, axis=1), axis=0, return_inverse=True)[1]
    for index, (name, spec) in enumerate(match.agents.items()):
        own = played.lineups == index
        by_seat = [own & (np.arange(setup.players) == seat) for seat in range(setup.players)]
        agents.append(
            AgentResult(
                **vars(_figures(match, played, tables, own)),
                name=name,
                forfeits=sum(failure.agent == name for failure in played.failures),
                seats=tuple(
                    _figures(match, played, tables, s) if s.any() else None for s in by_seat
                ),
                expert_version=version_of_player(spec, setup, match.expert_version),
                chat=usage_of([row for _, agent, row in played.chat_counts if agent == name]),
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
        rotate=match.rotates,
        judge_version=version_of_judge(match.adjust_luck, setup, match.judge_version),
    )


def versions_in_words(result: Evaluation) -> str:
    """A sentence that names each version of `expert` in a result; empty if there is none."""
    users = [(agent.name, agent.expert_version) for agent in result.agents]
    users.append(("judging the luck", result.judge_version))
    told = [f"{version} for {user}" for user, version in users if version]
    return f"The version of expert is {', and '.join(told)}." if told else ""


def usage_in_words(result: Evaluation) -> list[str]:
    """A sentence for each language model."""
    return [f"{agent.name} took {agent.chat}." for agent in result.agents if agent.chat]


def _figures(match: Match, played: Played, tables: Array, seats: Array) -> Figures:
    options, games = match.setup.options, np.nonzero(seats)[0]
    deals, standings = match.deals(len(seats))[games], played.standings[seats]
    fates = zip(match.setup.game.FATE_NAMES, (standings < PLAYING, standings == OUT), strict=False)
    firsts, rewards = standings == 1, played.rewards[seats]
    possible = np.append(rewards, options.reward_range)  # a forfeit may be outside the range
    limits = float(possible.min()), float(possible.max())

    def mean(values: Array, least: float = 0.0, most: float = 1.0) -> Estimate:
        return mean_of(values, deals, least, most, tables[games])

    def adjusted(results: Array, kind: int, *limits: float) -> Estimate | None:
        if not match.adjust_luck:
            return None
        luck = played.luck[seats][:, [kind, OPENNESS]]
        return mean(without_luck(results, luck, deals), *limits)

    return Figures(
        games=len(games),
        first=mean(firsts),
        reward=mean(rewards, *limits),
        length=length_of(played.moves[games], deals, options.most_moves),
        fates={name: mean(met) for name, met in fates},
        first_adjusted=adjusted(firsts, FIRST),
        reward_adjusted=adjusted(rewards, REWARD, *limits),
    )
