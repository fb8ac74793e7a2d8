"""The runs of `icegames compare --reference`: td, and stock MaskablePPO on both tracks.

python -m icegames.scripts.benchmark.reference runs/reference
"""

import json
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import torch
import typer

from icegames.agents import make_task
from icegames.agents.measuring.task import Task
from icegames.agents.tasks.definitions import tasks_named
from icegames.agents.training.algorithms import make_learner
from icegames.agents.training.config import load_config
from icegames.agents.training.groups import run_folders
from icegames.agents.training.task_runs import TaskRun, read_task_run
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import one_of
from icegames.scripts.benchmark import stock_ppo

_LEARNERS = ("td", "plain", "compact")
# Thousands of steps for each of those. With its reports and its score, a run takes about a minute.
_STEPS = {
    "v2/sprint": (4000, 300, 500),
    "v2/pinwheel": (4000, 400, 500),
    "v2/fjord": (4000, 400, 500),
    "v2/unseen_boards": (4000, 400, 500),
    "v2/king_of_the_hill": (2000, 300, 500),
    "v2/glacier_fair": (1100, 40, 440),
    "v2/glacier_large": (800, 20, 360),
    "v2/glacier_4": (750, 48, 440),
}
_REPORTS = 5  # each after twice the steps of the last

Progress = Iterator[tuple[Any, int]]  # the agent and its steps, at each report


def _td(task: Task, seed: int, goals: list[int]) -> Progress:
    settings = {"task": task.name, "algorithm": "td", "seed": seed, "threads": 1}
    with make_learner(load_config(None, None, settings), None, None) as learner:
        for goal in goals:
            while learner.steps < goal:
                learner.update(learner.steps / goals[-1])
            yield learner.agent(), learner.steps


def _ppo(task: Task, seed: int, goals: list[int]) -> Progress:
    # With no shaping, a new policy earns nothing against `walker` alone.
    opponents = ["walker"] if task.setup.shaping else ["walker", "random"]
    model = stock_ppo.new_model(task.setup, seed, opponents)
    for goal in goals:
        model.learn(goal - model.num_timesteps, reset_num_timesteps=False)
        yield model, model.num_timesteps


def _run(out: Path, name: str, learner: str, seed: int) -> None:
    """A run that was stopped starts again, and its reports replace the earlier ones."""
    aids: dict[str, Any] = {} if learner == "td" else {"view": learner, "gamma": stock_ppo.GAMMA}
    task = make_task(name, shaping=stock_ppo.SHAPING * (learner == "compact"), **aids)
    log = task.log(
        out / learner / f"{name}-{seed}",
        algorithm="td" if learner == "td" else "MaskablePPO",
        seed=seed,
        track="raw" if learner == "plain" else "aided",
    )
    if log.is_finished:
        return
    steps, learn = 1000 * _STEPS[name][_LEARNERS.index(learner)], _td if learner == "td" else _ppo
    goals = [steps >> halvings for halvings in reversed(range(_REPORTS))]
    seconds, began = 0.0, time.process_time()
    for agent, done in learn(task, seed, goals):
        seconds += time.process_time() - began
        log.report(agent, done, cpu_seconds=seconds)
        began = time.process_time()
    print(f"{log.folder}: {log.finish(agent).score:.3f}, after {seconds:.0f} s", flush=True)


def _shipped(run: TaskRun) -> str:
    """Only what `compare` shows. The times are the processor's, since runs share the machine."""
    assert run.final
    reports = [
        {"steps": row["steps"], "seconds": row["cpu_seconds"], "score": row["score"]}
        for row in run.rows()
    ]
    final = run.final.model_dump(exclude={"evaluation", "forfeits", "kind"})
    kept = {"reports": reports, "final": final | {"seconds": reports[-1]["seconds"]}}
    rounded = json.loads(json.dumps(kept), parse_float=lambda text: round(float(text), 4))
    return json.dumps(run.stored() | rounded, separators=(",", ":"))


def command(
    out: Path,
    tasks: Annotated[list[str] | None, typer.Option("--task", help="By default all of v2.")] = None,
    learners: Annotated[list[str] | None, typer.Option("--learner")] = None,
    seeds: int = 5,
    ship: Annotated[
        Path | None, typer.Option(help="Write the figures here, as in configs/benchmarks.")
    ] = None,
) -> None:
    """Train on one core whatever is missing in OUT. Jobs with other tasks may share that folder."""
    torch.set_num_threads(1)
    names = [one_of("task", task.name, tuple(_STEPS)) for task in tasks_named(tasks or ["v2"])]
    chosen = [one_of("learner", learner, _LEARNERS) for learner in learners or _LEARNERS]
    for seed, name, learner in product(range(seeds), names, chosen):
        _run(out, name, learner, seed)
    if ship:
        runs = [run for run in map(read_task_run, run_folders([out])) if run.final]
        write_atomically(ship, "[\n" + ",\n".join(map(_shipped, runs)) + "\n]\n")


if __name__ == "__main__":
    typer.run(command)
