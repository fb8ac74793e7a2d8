"""Comparing runs of `train` and `sweep` by their last reports."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.training.curves import CHANGES, draw_curves
from icegames.agents.training.groups import Group, Run, grouped, read_runs
from icegames.agents.training.statistics import interquartile_mean, probability_of_improvement
from icegames.scripts.comparing.shown import Comparison, Figures, improvement_table, notes_on_seeds
from icegames.scripts.results import with_bounds
from icegames.scripts.tables import TextTable


def compare_settings(folders: Sequence[Path], measure: str, axis: str) -> Comparison:
    runs = read_runs(folders)
    groups = grouped(runs, by_time="seconds" in (axis, measure))
    figures = [_figures(group, groups, measure) for group in groups]
    tasks = {group["task"] for group in figures}
    heading = [min(tasks) if len(tasks) == 1 else "These runs were measured on different tasks."]
    for run in runs:
        name, last = run.folder if len(tasks) == 1 else f"{run.folder} ({run.task})", run.rows[-1]
        heading.append(f"{name}: first in {last['first']:.1%} after {last['steps']:,.0f} steps")

    def draw(kind: str) -> bytes:
        curves = {f"{g.name} ({_seeds(len(g.runs))})": g.curve(axis) for g in groups}
        return draw_curves(curves, min(tasks) if len(tasks) == 1 else "Different tasks", kind, axis)

    tables = [_table(figures, measure), *improvement_table("Probability of improvement", figures)]
    return Comparison(measure, heading, tables, figures, [], _notes(runs, groups, figures), draw)


def _figures(group: Group, groups: list[Group], measure: str) -> Figures:
    scores, task = group.scores(measure), group.runs[0].task
    return {
        "name": group.name,
        "task": task,
        "settings": group.settings,
        "runs": [str(run.folder) for run in group.runs],
        "seeds": [run.config.seed for run in group.runs],
        "scores": scores.tolist(),
        "iqm": asdict(interquartile_mean(scores)),
        "beats": {
            other.name: asdict(probability_of_improvement([scores], [other.scores(measure)]))
            for other in groups
            if other is not group and other.runs[0].task == task
        },
    }


def _notes(runs: list[Run], groups: list[Group], figures: list[Figures]) -> list[str]:
    counted = {run.folder for group in groups for run in group.runs}
    unfinished = [
        f"{run.folder} is not finished" + ("." if run.folder in counted else ", and is left out.")
        for run in runs
        if not run.is_finished
    ]
    changed = [
        f"The earlier reports of {run.folder} were against another opponent."
        for run in runs
        if CHANGES in run.rows[-1]
    ]
    return unfinished + notes_on_seeds(figures) + changed


def _table(figures: list[Figures], measure: str) -> TextTable:
    spec = ".1%" if measure in ("first", "against_best_reply") else ".4g"
    title = f"{measure} at the last report. IQM is the interquartile mean, with its 95% interval."
    rows = [
        [g["name"], str(len(g["runs"])), with_bounds(Estimate(**g["iqm"]), spec)]
        + [format(end(g["scores"]), spec) for end in (min, max)]
        for g in figures
    ]
    return TextTable(title, ["group", "seeds", "IQM", "lowest", "highest"], rows)


def _seeds(count: int) -> str:
    return "1 seed" if count == 1 else f"{count} seeds"
