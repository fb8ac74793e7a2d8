"""How far an agent is from perfect, worked out exactly from its action probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from icegames.agents.ice_dice.solver.mistakes import Mistake, costliest, in_layer, mistake_at
from icegames.agents.ice_dice.solver.policy_values import PolicyValues, Progress
from icegames.agents.ice_dice.solver.queries import Matchup, PolicyQueries
from icegames.agents.ice_dice.solver.solution import Solution, best_of, solve
from icegames.agents.players.protocol import BatchAgent
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require, whole_number

MAX_MISTAKES = 50
_NEVER = 1e-8  # a start chosen this rarely cannot move a figure by 1e-6
_MAX_KEPT_POSITIONS = 8_000_000  # the agent's answers take 128 bytes for each


@dataclass(frozen=True)
class Report:
    """What `exploit` found. Win probabilities average both seats; a perfect agent has 0.5.

    Attributes:
        against_perfect: The agent's win probability against `optimal`.
        against_best_reply: The same against the player who makes the most of its habits.
        positions_asked: How many positions the agent was asked about.
        reads_clock: Whether its policy depends on the turn counter. If so, the figures are for
            the agent with that counter stopped at `turn`.
        turn: The turn counter that the agent was shown.
        mistakes: As many as were asked for, the costliest first.
    """

    against_perfect: float
    against_best_reply: float
    positions_asked: int
    reads_clock: bool
    turn: int
    mistakes: tuple[Mistake, ...]


def exploit(
    setup: Setup,
    player: BatchAgent,
    *,
    starts: Sequence[Sequence[int]] | None = None,
    mistakes: int = 0,
    turn: int = 0,
    progress: bool = False,
) -> Report:
    """The exact method of `icegames.agents.exploit`, which documents the arguments."""
    require(
        whole_number(mistakes) in range(MAX_MISTAKES + 1),
        f"Ask for 0 to {MAX_MISTAKES} mistakes, not {brief(mistakes)}.",
    )
    played = setup if starts is None else setup.with_options(starts=starts)
    solution = solve(played, progress=progress)
    limit = int(setup.rules["turn_limit"][0])
    require(
        whole_number(turn) is not None and 0 <= turn < limit, f"turn goes from 0 to {limit - 1}."
    )
    require(
        not mistakes
        or (solution.plan.options.goal * solution.moves.count) ** 2 <= _MAX_KEPT_POSITIONS,
        "This race is too large to trace mistakes in. Ask for 0 mistakes.",
    )
    queries = PolicyQueries(player, solution, turn, setup)
    policy_values, opening = PolicyValues(solution, queries), _Opening(solution, queries)
    matchups = opening.matchups()
    reads_clock = queries.reads_clock(matchups[0])
    perfect, best_reply = np.zeros((2, *opening.own.shape))
    found = opening.mistakes() if mistakes else []
    hidden = None if progress else True
    for matchup in tqdm(matchups, "Starts", delay=1, leave=False, disable=hidden):
        share = float(opening.against_perfect[matchup])
        kept: dict[Progress, Array] | None = {} if mistakes and share else None
        perfect[matchup], best_reply[matchup] = policy_values.play(matchup, share > 0, kept)
        for visits in policy_values.visits(matchup, kept) if kept else ():
            found += in_layer(solution, queries, matchup, visits, share, 2 * mistakes)
    return Report(
        against_perfect=float(np.nansum(opening.against_perfect * perfect)),
        against_best_reply=opening.worst_case(best_reply),
        positions_asked=queries.asked,
        reads_clock=reads_clock,
        turn=turn,
        mistakes=costliest(found, mistakes),
    )


class _Opening:
    """How homes are dealt. Arrays are `[the agent's seat, its home, its rival's home]`."""

    def __init__(self, solution: Solution, queries: PolicyQueries) -> None:
        self.solution, self.queries = solution, queries
        values, starts = solution.start_values, solution.plan.options.starts
        count = len(values)
        self.chosen = starts == "choose"
        # A matchup's probability is `own` (the agent's choice, or luck) times `rival` (perfect).
        self.own, self.rival = np.zeros((2, count, count)), np.ones((2, count, count))
        if self.chosen:
            self.own[0] = queries.starts(None)[:, None] * ~np.eye(count, dtype=bool)
            self.own[1] = np.transpose([queries.starts(first) for first in range(count)])
            self.own[self.own < _NEVER] = 0
            self.rival[0], self.rival[1] = best_of(1 - values), best_of(np.nanmin(values, axis=1))
        elif starts == "random":
            self.own[:] = ~np.eye(count, dtype=bool) / (count * (count - 1))
        else:
            first, second = solution.given_starts()
            self.own[0, first, second] = self.own[1, second, first] = 1
        self.against_perfect = self.own * self.rival / 2

    def matchups(self) -> list[Matchup]:
        return [Matchup(*found) for found in np.argwhere(self.own > 0).tolist()]

    def worst_case(self, values: Array) -> float:
        """The agent's chance when its rival, if starts are chosen, takes the worst for it."""
        first, second = self.own * values
        if not self.chosen:
            return float(first.sum() + second.sum()) / 2
        np.fill_diagonal(first, np.inf)
        return float(first.min(axis=1).sum() + second.sum(axis=0).min()) / 2

    def mistakes(self) -> list[Mistake]:
        """Every choice of a start that the agent makes against a perfect player."""
        if not self.chosen:
            return []
        as_first, as_second = self.against_perfect
        choices = [(None, as_first.sum(axis=1)), *enumerate(as_second.T)]
        first_action = self.solution.setup.action_count - len(as_first)
        return [
            mistake_at(self.solution, self.queries.choosing(first), first_action + gray, times)
            for first, shares in choices
            for gray, times in enumerate(shares.tolist())
            if times > 0
        ]
