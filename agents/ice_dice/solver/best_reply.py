"""How far an agent is from perfect, worked out exactly from its action probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from icegames.agents.ice_dice.solver.duel import Duels, Progress
from icegames.agents.ice_dice.solver.mistakes import Mistake, costliest, in_layer, mistake_at
from icegames.agents.ice_dice.solver.questions import Questions, Seating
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
    """Chances to win, averaged over both seats. A perfect agent has 0.5 for both."""

    against_perfect: float  # against `optimal`
    against_best_reply: float  # against the player who makes the most of this agent's habits
    positions_asked: int
    reads_clock: bool  # if so, the figures are for the agent with its clock stopped at `turn`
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
    questions = Questions(player, solution, turn, setup)
    duels, opening = Duels(solution, questions), _Opening(solution, questions)
    seatings = opening.seatings()
    reads_clock = questions.reads_clock(seatings[0])
    perfect, best_reply = np.zeros((2, *opening.own.shape))
    found = opening.mistakes() if mistakes else []
    hidden = None if progress else True
    for seating in tqdm(seatings, "Starts", delay=1, leave=False, disable=hidden):
        share = float(opening.against_perfect[seating])
        kept: dict[Progress, Array] | None = {} if mistakes and share else None
        perfect[seating], best_reply[seating] = duels.play(seating, share > 0, kept)
        for visits in duels.visits(seating, kept) if kept else ():
            found += in_layer(solution, questions, seating, visits, share, 2 * mistakes)
    return Report(
        against_perfect=float(np.nansum(opening.against_perfect * perfect)),
        against_best_reply=opening.worst_case(best_reply),
        positions_asked=questions.asked,
        reads_clock=reads_clock,
        turn=turn,
        mistakes=costliest(found, mistakes),
    )


class _Opening:
    """How homes are dealt. Arrays are `[the agent's seat, its home, its rival's home]`."""

    def __init__(self, solution: Solution, questions: Questions) -> None:
        self.solution, self.questions = solution, questions
        values, starts = solution.start_values, solution.plan.options.starts
        count = len(values)
        self.chosen = starts == "choose"
        # The part of a seating's chance that is up to the agent or to luck, and a perfect rival's.
        self.own, self.rival = np.zeros((2, count, count)), np.ones((2, count, count))
        if self.chosen:
            self.own[0] = questions.starts(None)[:, None] * ~np.eye(count, dtype=bool)
            self.own[1] = np.transpose([questions.starts(first) for first in range(count)])
            self.own[self.own < _NEVER] = 0
            self.rival[0], self.rival[1] = best_of(1 - values), best_of(np.nanmin(values, axis=1))
        elif starts == "random":
            self.own[:] = ~np.eye(count, dtype=bool) / (count * (count - 1))
        else:
            first, second = solution.given_starts()
            self.own[0, first, second] = self.own[1, second, first] = 1
        self.against_perfect = self.own * self.rival / 2

    def seatings(self) -> list[Seating]:
        return [Seating(*found) for found in np.argwhere(self.own > 0).tolist()]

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
            mistake_at(self.solution, self.questions.choosing(first), first_action + gray, times)
            for first, shares in choices
            for gray, times in enumerate(shares.tolist())
            if times > 0
        ]
