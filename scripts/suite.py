"""`icegames suite`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from icegames.agents.evaluation.folders import results_folder
from icegames.agents.measuring.suite import RESULTS, SuiteResult, suite
from icegames.agents.measuring.tasks import all_tasks
from icegames.envs.render.scene import printable
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, Ray, Resume, Workers
from icegames.scripts.results import (
    AGENT_FAILED,
    adjusted_cells,
    print_json,
    print_table,
    results_only,
    with_bounds,
)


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
        typer.Option(metavar="NAME,...", help=f"By default all: {', '.join(all_tasks())}."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. By default runs/suite-N."),
    ] = None,
    resume: Resume = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Score an agent on the named tasks, from 0 for random play to 1 for the reference.

    Example: icegames suite greedy --tasks pond,sprint
    """
    names = None if tasks is None else tasks.replace(",", " ").split()
    with results_folder(out, "suite", resume) as folder, results_only():
        result = suite(
            agent, tasks=names, workers=workers, ray=ray, progress=True, out=folder, resume=resume
        )
    if as_json:
        print_json(result.to_dict())
    else:
        _print_scores(result)
    print(f"Results: {folder / RESULTS}", file=sys.stderr)
    failed = [
        (t.name, t.evaluation)
        for t in result.tasks
        if t.score and t.evaluation and t.evaluation.failures
    ]
    for name, found in failed:
        count = f"It forfeited {len(found.failures):,} of {found.games:,} games."
        print(printable(f"{name}: {found.failures[0]} {count}"), file=sys.stderr)
    if failed:
        raise typer.Exit(AGENT_FAILED)


def _print_scores(result: SuiteResult) -> None:
    print(f"Suite {result.suite}, with the luck taken out. Brackets hold 95% intervals.")
    rows = [
        [task.name, with_bounds(task.score, ".3f"), *adjusted_cells(task.evaluation.agents[0])]
        if task.score and task.evaluation
        else [task.name, "does not fit"]
        for task in result.tasks
    ]
    if result.aggregate:
        played = sum(task.score is not None for task in result.tasks)
        rows.append(
            [f"mean of {played} of {len(all_tasks())}", with_bounds(result.aggregate, ".3f")]
        )
    print_table(["task", "score", "first", "reward"], rows)
    for task in result.tasks:
        if task.problem:
            print(printable(f"{task.name}: {task.problem}"))


if __name__ == "__main__":
    main("suite")
