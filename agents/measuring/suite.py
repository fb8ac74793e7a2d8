"""Scoring an agent on the named tasks."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from icegames.agents.evaluation.evaluate import new_match, play_all, seated
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.journal import EXPERT_VERSION
from icegames.agents.evaluation.lineup import named
from icegames.agents.evaluation.results import Evaluation, summarise
from icegames.agents.evaluation.saving import SavedJobs, identity, saved_in_folder
from icegames.agents.measuring.tasks import (
    JUDGE_VERSION,
    VERSION,
    Entrant,
    Task,
    agent_for,
    all_tasks,
    check_keys,
)
from icegames.agents.players.value.shipped import default_version
from icegames.agents.registry import make_agent
from icegames.envs import IceGamesError
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath, write_atomically
from icegames.envs.common.validation import one_of, require
from icegames.envs.common.version import results_header

RESULTS = "suite.json"


@dataclass(frozen=True)
class TaskResult:
    """How an agent did on one task.

    Attributes:
        name: The task's name.
        score: Its mean reward with the luck taken out, on a scale on which `random` gets 0 and
            the task's reference 1. None if it does not fit the task.
        problem: Why it does not fit; otherwise None.
        evaluation: The games behind the score, with the agent first. None if it could not be made.
    """

    name: str
    score: Estimate | None
    problem: str | None
    evaluation: Evaluation | None = field(repr=False)


@dataclass(frozen=True)
class SuiteResult:
    """What `suite` found.

    Attributes:
        suite: The version of the tasks, such as "v1".
        tasks: A result for each task that was asked for.
        aggregate: The mean score over the tasks that the agent fits; None if it fits none.
    """

    suite: str
    tasks: tuple[TaskResult, ...]
    aggregate: Estimate | None

    def to_dict(self) -> dict[str, Any]:
        """Everything, JSON-ready."""
        tasks = [
            {
                "name": task.name,
                "score": task.score and asdict(task.score),
                "problem": task.problem,
                "evaluation": task.evaluation and task.evaluation.to_dict(),
            }
            for task in self.tasks
        ]
        head = results_header("suite") | {"suite": self.suite}
        return head | {"aggregate": self.aggregate and asdict(self.aggregate), "tasks": tasks}


def suite(
    agent: Entrant,
    *,
    tasks: Sequence[str] | None = None,
    workers: int | None = 1,
    ray: str | None = None,
    progress: bool = False,
    out: StrPath | None = None,
    resume: bool = False,
) -> SuiteResult:
    """Score an agent on the named tasks, each of which fixes its options, opponents and dice.

    An agent that raises or moves illegally forfeits that game. One that cannot be made for a
    task, or forfeits all its games, does not fit it.

    Args:
        agent: What `make_agent` takes. Since a network fits only some tasks, it may also be a
            folder of runs, a name in which `{task}` or `{game}` is filled in, or a dict of agents
            by the name of a task or a game.
        tasks: The names of the tasks to play; by default all.
        workers: As for `evaluate`.
        ray: As for `evaluate`.
        progress: Whether to show progress bars, on a terminal or in a notebook.
        out: A new or empty folder. It keeps the games as they finish, and then gets `suite.json`.
        resume: Go on from the games in `out`, if there are any.
    """
    require(out is not None or not resume, "Resuming goes on from a folder. Name it with out=.")
    known = all_tasks()
    require(
        tasks is None or (isinstance(tasks, list | tuple) and tasks),
        f"Give a list of tasks, from {', '.join(known)}; got {brief(tasks)}.",
    )
    names = dict.fromkeys(one_of("task", name, tuple(known)) for name in tasks or known)
    check_keys(agent)
    problems = {name: _problem_with(agent, known[name]) for name in names}
    # What goes wrong alike on every task there is, such as a mistyped name, is no matter of fit.
    first = next(iter(problems.values()))
    if first and all(_problem_with(agent, task) == first for task in known.values()):
        raise IceGamesError(first)

    def play(saved: SavedJobs | None) -> SuiteResult:
        results = [
            TaskResult(name, None, problem, None)
            if problem
            else _play(agent, known[name], workers, ray, progress, saved and saved.of_part(name))
            for name, problem in problems.items()
        ]
        return SuiteResult(VERSION, tuple(results), _mean([r.score for r in results if r.score]))

    if out is None:
        return play(None)
    settings = {"suite": VERSION, "tasks": list(names), EXPERT_VERSION: default_version()} | {
        f"the agent for {name}": _identity(agent, known[name]) for name in names
    }
    with saved_in_folder(out, settings, resume) as saved:
        result = play(saved)
        write_atomically(Path(out, RESULTS), json.dumps(result.to_dict(), indent=2) + "\n")
    return result


def _identity(entrant: Entrant, task: Task) -> list[str] | None:
    try:
        spec = agent_for(entrant, task)
    except IceGamesError:
        return None
    return [*named([spec]), identity(spec)]


def _problem_with(entrant: Entrant, task: Task) -> str | None:
    try:
        make_agent(agent_for(entrant, task), task.setup)
    except IceGamesError as error:
        return str(error)
    except Exception as error:  # a user's factory may refuse a game in any way
        return f"{type(error).__name__}: {error}"
    return None


def _play(
    entrant: Entrant,
    task: Task,
    workers: int | None,
    ray: str | None,
    progress: bool,
    saved: SavedJobs | None,
) -> TaskResult:
    agents = [agent_for(entrant, task), *task.opponents]
    match = new_match(task.setup, agents, task.seed, "forfeit", records=False, adjust_luck=True)
    match = replace(saved.as_begun(match) if saved else match, fixed_judge=JUDGE_VERSION)
    played = play_all(match, seated(match, task.games), workers, ray, progress, saved)
    found = summarise(match, played)
    own = found.agents[0]
    if own.forfeits == own.games:
        return TaskResult(
            task.name, None, f"It fails in every game: {found.failures[0].problem}", found
        )
    rewards = asdict(own.reward_adjusted or own.reward).values()
    scores = [(reward - task.random) / (task.reference - task.random) for reward in rewards]
    return TaskResult(task.name, Estimate(*scores), None, found)


def _mean(scores: Sequence[Any]) -> Estimate | None:
    """The tasks have dice of their own, so each side's errors add in squares."""
    if not scores:
        return None
    total = sum(score.mean for score in scores)
    below = math.hypot(*(score.mean - score.low for score in scores))
    above = math.hypot(*(score.high - score.mean for score in scores))
    return Estimate(*(value / len(scores) for value in (total, total - below, total + above)))
