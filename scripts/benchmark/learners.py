"""Strength against training time, for both learners with their quick presets on one core.

python -m icegames.scripts.benchmark.learners sprint glacier --picture learners.png
"""

import csv
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from matplotlib.figure import Figure

from icegames.agents import evaluate, exploit
from icegames.agents.training.algorithms import make_learner
from icegames.agents.training.config import load_config
from icegames.envs.common.validation import one_of

_EXACT, _PLAYED = "% against the best reply", "% first against pretrained"
_TASKS = {
    "sprint": ("ice_dice", {}, _EXACT),
    "there_and_back": ("ice_dice", {"objective": "there_and_back"}, _EXACT),
    "around_the_world": ("ice_dice", {"objective": "around_the_world"}, _EXACT),
    "lagoon": ("ice_dice", {"board": "lagoon"}, _EXACT),
    "switchback": ("ice_dice", {"board": "switchback"}, _EXACT),
    "pinwheel": ("ice_dice", {"board": "pinwheel"}, _EXACT),
    "fjord": ("ice_dice", {"board": "fjord", "objective": "there_and_back"}, _EXACT),
    "king_of_the_hill": ("ice_dice", {"objective": "king_of_the_hill"}, _PLAYED),
    "glacier": ("glacier_collapse", {}, _PLAYED),
}
_COLUMNS = ("task", "algorithm", "seed", "steps", "seconds", "strength")


def _curve(task: str, algorithm: str, seed: int, points: int) -> Iterator[tuple[Any, ...]]:
    """Rows of `_COLUMNS`, each at twice the steps of the last. The seconds are the CPU's."""
    game, options, measure = _TASKS[task]
    settings = {"algorithm": algorithm, "seed": seed, "threads": 1, "options": options}
    config = load_config(game, None, settings)
    setup, total, seconds = config.setup(), config.budget()[1], 0.0
    with make_learner(config, None, None) as learner:
        learner.update(0)  # compiles
    with make_learner(config, None, None) as learner:
        for point in reversed(range(points)):
            began = time.process_time()
            while learner.steps < total / 2**point:
                learner.update(learner.steps / total)
            seconds += time.process_time() - began
            if measure == _EXACT:
                strength = exploit(setup, learner.agent()).against_best_reply
                assert strength is not None
            else:
                result = evaluate(setup, [learner.agent(), "pretrained"], games=2000, seed=seed)
                strength = result.agents[0].first.mean
            yield task, algorithm, seed, learner.steps, round(seconds, 1), round(100 * strength, 3)


def _draw(rows: list[dict[str, str]], tasks: list[str], picture: Path) -> None:
    figure = Figure(figsize=(5 * len(tasks), 3.6), layout="constrained")
    for task, axes in zip(tasks, figure.subplots(1, len(tasks), squeeze=False)[0], strict=True):
        own, lines = [row for row in rows if row["task"] == task], {}
        for run in sorted({(row["algorithm"], row["seed"]) for row in own}):
            curve = [row for row in own if (row["algorithm"], row["seed"]) == run]
            x, y = ([float(row[name]) for row in curve] for name in ("seconds", "strength"))
            lines[run[0]] = axes.plot(x, y, ".-", color="C0" if run[0] == "td" else "C1")[0]
        axes.axhline(50, color="gray", linewidth=0.8)
        axes.set(title=task, xscale="log", xlabel="seconds on one core", ylabel=_TASKS[task][2])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.legend(lines.values(), lines)
    figure.savefig(picture, dpi=90)


def command(
    tasks: Annotated[list[str], typer.Argument(help=", ".join(_TASKS))],
    algorithms: str = "td,ppo",
    seeds: int = 3,
    points: Annotated[int, typer.Option(min=1, help="Measurements in each run.")] = 5,
    table: Annotated[Path, typer.Option(help="Runs already in it are kept.")] = Path(
        "learners.csv"
    ),
    picture: Path | None = None,
) -> None:
    tasks = [one_of("task", task, tuple(_TASKS)) for task in tasks]

    def read() -> list[dict[str, str]]:
        return list(csv.DictReader(table.read_text().splitlines()))

    if not table.exists():
        table.write_text(",".join(_COLUMNS) + "\n")
    done = {(row["task"], row["algorithm"], int(row["seed"])) for row in read()}
    for run in ((t, a, s) for s in range(seeds) for t in tasks for a in algorithms.split(",")):
        if run not in done:
            rows = list(_curve(*run, points))
            print(*rows[-1], flush=True)
            with table.open("a", newline="") as file:
                csv.writer(file).writerows(rows)
    if picture:
        _draw(read(), tasks, picture)


if __name__ == "__main__":
    typer.run(command)
