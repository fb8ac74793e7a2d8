"""Scoring an agent on the named tasks."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from icegames.agents.evaluation.evaluate import MAX_GAMES
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.journal import EXPERT_VERSION
from icegames.agents.evaluation.lineup import named
from icegames.agents.evaluation.saving import SavedJobs, identity, saved_in_folder
from icegames.agents.players.value.shipped import default_version
from icegames.agents.tasks.definitions import FIRST_SUITE, Definition, tasks_named
from icegames.agents.tasks.entrants import Entrant, agent_for, check_keys
from icegames.agents.tasks.scores import Playing, TaskResult, problem_with, standard_score
from icegames.agents.training.leakage import met_test_boards
from icegames.envs import IceGamesError
from icegames.envs.common.files import StrPath, write_atomically
from icegames.envs.common.validation import positive, require
from icegames.envs.common.version import results_header

RESULTS = "suite.json"


@dataclass(frozen=True)
class SuiteResult:
    """What `suite` found.

    Attributes:
        suite: The version of the tasks: "v1", "v2" or, if both were asked for, "v1+v2".
        tasks: A result for each task that was asked for.
        aggregate: The mean score over the tasks that the agent fits; None if it fits none.
        aggregates: The same for each kind of task apart, since their scales differ.
        is_standard: False if `games` was given.
    """

    suite: str
    tasks: tuple[TaskResult, ...]
    aggregate: Estimate | None
    aggregates: dict[str, Estimate] = field(hash=False)
    is_standard: bool

    def to_dict(self) -> dict[str, Any]:
        """Everything, JSON-ready."""
        figures = asdict(replace(self, tasks=())) | {"tasks": [t.to_dict() for t in self.tasks]}
        return results_header("suite") | dict.fromkeys(("suite", "aggregate")) | figures


def suite(
    agent: Entrant,
    *,
    tasks: Sequence[str] | None = None,
    games: int | None = None,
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
        tasks: The names of tasks, such as "v2/sprint", or of whole suites, such as "v2". A bare
            name is a task of v1, and the default is all of those.
        games: How many to play in each task, in place of its own number. The result is then not
            standard. An exact score plays none.
        workers: As for `evaluate`. Solved tasks are worked out in this process.
        ray: Likewise.
        progress: Whether to show progress bars, on a terminal or in a notebook.
        out: A new or empty folder. It keeps the games as they finish, and then gets `suite.json`.
        resume: Go on from the games in `out`, if there are any.
    """
    require(out is not None or not resume, "Resuming goes on from a folder. Name it with out=.")
    chosen = tasks_named([FIRST_SUITE] if tasks is None else tasks)
    version = "+".join(sorted({task.suite for task in chosen}))
    games = None if games is None else positive("games", games, MAX_GAMES)
    check_keys(agent)
    problems = [_problem_with(agent, task) for task in chosen]
    # What goes wrong alike on every task there is, such as a mistyped name, is no matter of fit.
    if problems[0] and all(
        _problem_with(agent, task) == problems[0] for task in tasks_named([chosen[0].suite])
    ):
        raise IceGamesError(problems[0])

    def score(task: Definition, problem: str | None, saved: SavedJobs | None) -> TaskResult:
        if problem:
            return TaskResult(task.name, None, problem, None, task.kind)
        how = Playing(games, workers, ray, progress, saved and saved.of_part(task.name))
        result = standard_score(entered := agent_for(agent, task), task, how)
        return replace(result, trained_on_test_boards=met_test_boards(entered, task))

    def play(saved: SavedJobs | None) -> SuiteResult:
        results = [score(*pair, saved) for pair in zip(chosen, problems, strict=True)]
        scored = [result for result in results if result.score]
        kinds = {r.kind: _mean([s for s in scored if s.kind == r.kind]) for r in scored}
        aggregate = _mean(scored) if scored else None
        return SuiteResult(version, tuple(results), aggregate, kinds, games is None)

    if out is None:
        return play(None)
    settings: dict[str, Any] = {"suite": version, "tasks": [task.name for task in chosen]}
    settings |= {"games": games, EXPERT_VERSION: default_version()}
    settings |= {f"the agent for {task.name}": _identity(agent, task) for task in chosen}
    with saved_in_folder(out, settings, resume) as saved:
        result = play(saved)
        write_atomically(Path(out, RESULTS), json.dumps(result.to_dict(), indent=2) + "\n")
    return result


def _identity(entrant: Entrant, task: Definition) -> list[str] | None:
    try:
        spec = agent_for(entrant, task)
    except IceGamesError:
        return None
    return [*named([spec]), identity(spec)]


def _problem_with(entrant: Entrant, task: Definition) -> str | None:
    try:
        return problem_with(agent_for(entrant, task), task)
    except IceGamesError as error:
        return str(error)


def _mean(results: Sequence[TaskResult]) -> Estimate:
    """The tasks have dice of their own, so each side's errors add in squares."""
    scores: list[Any] = [result.score for result in results]
    total = sum(score.mean for score in scores)
    below = math.hypot(*(score.mean - score.low for score in scores))
    above = math.hypot(*(score.high - score.mean for score in scores))
    return Estimate(*(value / len(scores) for value in (total, total - below, total + above)))
