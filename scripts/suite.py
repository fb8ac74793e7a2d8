"""`icegames suite`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from icegames.agents.evaluation.folders import results_folder
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.measuring.suite import RESULTS, SuiteResult, suite
from icegames.agents.tasks.definitions import all_tasks, tasks_named
from icegames.agents.tasks.scores import TaskResult
from icegames.envs.render.scene import printable
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, Ray, Resume, Workers, names_in
from icegames.scripts.results import (
    AGENT_FAILED,
    adjusted_cells,
    print_json,
    print_table,
    results_only,
    with_bounds,
)

# For each kind of task, what its table shows.
_TITLES = {
    "reward": "Suite v1, with the luck taken out.",
    "solved": "Solved tasks. A gap is how many points short of 50% the agent's chance to win is.",
    "match": "Matches, with the luck taken out. A score of 0.5 is level.",
}


def command(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="AGENT",
            help="Any agent, a folder of runs, or a name such as 'runs/{task}' or 'runs/{game}'.",
        ),
    ],
    tasks: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...", help=f"v2, v1 (the default), or any of: {', '.join(all_tasks())}."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. By default runs/suite-N."),
    ] = None,
    resume: Resume = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
    games: Annotated[
        int | None, typer.Option(help="Games for each task. The result is then not standard.")
    ] = None,
) -> None:
    """Score an agent on the benchmark's tasks.

    Example: icegames suite greedy --tasks v2
    """
    names = None if tasks is None else names_in(tasks)
    with results_folder(out, "suite", resume) as folder, results_only():
        result = suite(
            agent,
            tasks=names,
            games=games,
            workers=workers,
            ray=ray,
            progress=True,
            out=folder,
            resume=resume,
        )
    if as_json:
        print_json(result.to_dict())
    else:
        _print_scores(result)
    print(f"Results: {folder / RESULTS}", file=sys.stderr)
    failed = [task for task in result.tasks if task.score and task.forfeits]
    for task in failed:
        count = f"It forfeited {len(task.forfeits):,} of {task.games:,} games."
        print(printable(f"{task.name}: {task.forfeits[0]} {count}"), file=sys.stderr)
    if failed:
        raise typer.Exit(AGENT_FAILED)


def _print_scores(result: SuiteResult) -> None:
    known = tasks_named(result.suite.split("+"))
    for kind in dict.fromkeys(task.kind for task in result.tasks):
        own = [task for task in result.tasks if task.kind == kind]
        rows = [[task.name, *_cells(task)] for task in own]
        if mean := result.aggregates.get(kind):
            counts = sum(bool(task.score) for task in own), sum(task.kind == kind for task in known)
            rows.append(["mean of {} of {}".format(*counts), _shown(mean)])
        more = ["gap", "gap to the best reply"] if kind == "solved" else ["first", "reward"]
        print(f"{_TITLES[kind]} Brackets hold 95% intervals.")
        print_table(["task", "score", *more], rows)
        print()
    if result.aggregate and len(result.aggregates) > 1:
        print(f"The mean over all the tasks played is {_shown(result.aggregate)}.")
    if any(task.gap and task.games for task in result.tasks):
        print("Without action probabilities a gap is sampled, and is scored by its upper bound.")
    if not result.is_standard:
        print("This result is not standard, since --games was given.")
    for task in result.tasks:
        if task.trained_on_test_boards:
            print(f"{task.name}: This run trained on the test boards.")
        if task.chat:
            print(f"{task.name} took {task.chat}.")
        if task.problem:
            print(printable(f"{task.name}: {task.problem}"))


def _cells(task: TaskResult) -> list[str]:
    if not task.score:
        return ["does not fit"]
    if task.evaluation:
        return [_shown(task.score), *adjusted_cells(task.evaluation.agents[0])]
    reply = "" if task.best_reply_gap is None else f"{task.best_reply_gap:.3f}"
    return [_shown(task.score), _shown(task.gap), reply]


def _shown(figure: Estimate | None) -> str:
    """An exact figure needs no bounds."""
    is_exact = figure and figure.low == figure.high
    return f"{figure.mean:z.3f}" if figure and is_exact else with_bounds(figure, ".3f")


if __name__ == "__main__":
    main("suite")
