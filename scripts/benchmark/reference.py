"""A learner's column of the suite's reference table: one run for each task, and its score.

python -m icegames.scripts.benchmark.reference td [TASK...]
"""

import tempfile
import time
from typing import Annotated, Any

import torch
import typer

from icegames.agents import suite, train
from icegames.agents.measuring.tasks import Task, all_tasks
from icegames.agents.sb3 import agent_from_model
from icegames.envs.common.validation import one_of
from icegames.scripts.benchmark import stock_ppo

_LEARNERS = ("td", "ppo", *stock_ppo.POLICIES)


def _trained(learner: str, task: Task, seed: int, folder: str) -> Any:
    unseen = task.options.get("board_seeds") == "test"
    setup = task.setup.with_options(board_seeds="train") if unseen else task.setup
    if learner in stock_ppo.POLICIES:
        setup = setup.with_options(view=learner, shaping=stock_ppo.SHAPING, gamma=stock_ppo.GAMMA)
        model = stock_ppo.learn(setup, stock_ppo.STEPS, seed)
        return agent_from_model(model, task.setup.with_view(learner))
    reports = {"count": 1, "games": 4, "final_games": 0}
    return train(setup, out=folder, algorithm=learner, seed=seed, threads=1, reports=reports)


def command(
    learner: Annotated[str, typer.Argument(help="td, ppo, or a view for stock MaskablePPO.")],
    tasks: Annotated[list[str] | None, typer.Argument(help="By default all.")] = None,
    seed: int = 0,
) -> None:
    """Train on one core with the learner's usual settings, and play the task."""
    one_of("learner", learner, _LEARNERS)
    torch.set_num_threads(1)
    for name in [one_of("task", name, tuple(all_tasks())) for name in tasks or all_tasks()]:
        with tempfile.TemporaryDirectory() as folder:
            began = time.process_time()
            agent = _trained(learner, all_tasks()[name], seed, folder)
            seconds = time.process_time() - began
            result = suite(agent, tasks=[name]).tasks[0]
        score = result.problem or f"{result.score:.3f}"
        print(f"{learner} on {name}: {score}, after {seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    typer.run(command)
