"""`icegames compare`"""

import csv
import io
import itertools
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.training.curves import CHANGES, draw_curves
from icegames.agents.training.groups import Group, Run, find_runs, grouped
from icegames.agents.training.statistics import (
    ENOUGH_SEEDS,
    MIN_SEEDS,
    interquartile_mean,
    probability_of_improvement,
)
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import one_of, require
from icegames.envs.common.version import package_version
from icegames.envs.render.scene import printable
from icegames.scripts.cli import main
from icegames.scripts.flags import Json
from icegames.scripts.results import claim_file, print_json, print_table, with_bounds

_PICTURE = Path("curves.png")


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR_OR_RUN...", help="Runs, or folders of runs.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A new .png, .svg or .pdf file.")
    ] = _PICTURE,
    measure: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column of progress.csv to compare.")
    ] = "first",
    wall_time: Annotated[
        bool, typer.Option("--wall-time", help="Draw against minutes in place of steps.")
    ] = False,
    csv_file: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also save the figures as CSV.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare runs, grouped by seed: learning curves, and final scores with intervals.

    Example: icegames compare runs/sweep --out sweep.png
    """
    kind = one_of("kind of picture", out.suffix.lower().lstrip("."), ("png", "svg", "pdf"))
    require(csv_file != out, "--out and --csv name the same file.")
    found = find_runs(runs)
    groups = grouped(found, by_time=wall_time or measure == "seconds")
    axis = "seconds" if wall_time else "steps"
    figures = [_figures(group, groups, measure) for group in groups]
    tasks = {group["task"] for group in figures}
    title = min(tasks) if len(tasks) == 1 else "Different tasks"
    with claim_file(None if out == _PICTURE else out), claim_file(csv_file):
        curves = {f"{g.name} ({_seeds(len(g.runs))})": g.curve(axis) for g in groups}
        picture = draw_curves(curves, title, kind, axis)
        out = _new_picture_file() if out == _PICTURE else out
        write_atomically(out, picture)
        if csv_file:
            write_atomically(csv_file, _csv(figures))
    notes = _notes(found, groups, figures)
    if as_json:
        fields = {"measure": measure, "groups": figures, "notes": notes, "picture": str(out)}
        print_json(fields, "comparison")
        return
    print(printable(title) if len(tasks) == 1 else "These runs were measured on different tasks.")
    for run in found:
        name, last = run.folder if len(tasks) == 1 else f"{run.folder} ({run.task})", run.rows[-1]
        print(printable(f"{name}: first in {last['first']:.1%} after {last['steps']:,.0f} steps"))
    _print_tables(figures, measure)
    print("", *map(printable, notes), f"The picture is in {out}.", sep="\n")


def _new_picture_file() -> Path:
    """`curves.png` or the next free `curves-N.png`, made at once so that no other job takes it."""
    file, number = _PICTURE, 1
    while True:
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            number += 1
            file = _PICTURE.with_stem(f"{_PICTURE.stem}-{number}")
        else:
            return file


def _figures(group: Group, groups: list[Group], measure: str) -> dict[str, Any]:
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
            other.name: asdict(probability_of_improvement(scores, other.scores(measure)))
            for other in groups
            if other is not group and other.runs[0].task == task
        },
    }


def _notes(runs: list[Run], groups: list[Group], figures: list[dict[str, Any]]) -> list[str]:
    counted = {run.folder for group in groups for run in group.runs}
    notes = [
        f"{run.folder} is not finished" + ("." if run.folder in counted else ", and is left out.")
        for run in runs
        if not run.is_finished
    ]
    if any(len(group["runs"]) < MIN_SEEDS for group in figures):
        notes.append(
            f"Too few seeds for an honest interval: a group needs {MIN_SEEDS}. The band of a "
            "smaller group is the range of its runs, or a single run's interval over games."
        )
    if any(MIN_SEEDS <= len(group["runs"]) < ENOUGH_SEEDS for group in figures):
        notes.append(
            "Too few seeds for an honest interval if some runs never learn: it may then "
            f"miss one time in five. With {ENOUGH_SEEDS} seeds it holds in that case too."
        )
    notes += [
        f"The earlier reports of {run.folder} were against another opponent."
        for run in runs
        if CHANGES in run.rows[-1]
    ]
    for group in figures:
        if len(group["runs"]) >= MIN_SEEDS and group["iqm"]["low"] is None:
            notes.append(f"The runs of {group['name']} scored too alike for an interval.")
        if len(set(group["seeds"])) < len(group["seeds"]):
            notes.append(f"Runs of {group['name']} share a seed, so they are not independent.")
    return notes


def _print_tables(figures: list[dict[str, Any]], measure: str) -> None:
    spec = ".1%" if measure in ("first", "against_best_reply") else ".4g"
    print(f"\n{measure} at the last report. IQM is the interquartile mean, with its 95% interval.")
    rows = [
        [g["name"], str(len(g["runs"])), with_bounds(Estimate(**g["iqm"]), spec)]
        + [format(end(g["scores"]), spec) for end in (min, max)]
        for g in figures
    ]
    print_table(["group", "seeds", "IQM", "lowest", "highest"], rows)
    ranked = sorted(figures, key=lambda group: -group["iqm"]["mean"])
    pairs = [
        [ours["name"], name, with_bounds(Estimate(**ours["beats"][name]), ".0%")]
        for ours, theirs in itertools.combinations(ranked, 2)
        if (name := theirs["name"]) in ours["beats"]
    ]
    if pairs:
        print()
        print_table(["a run of", "scores above one of", "with probability"], pairs)


def _csv(figures: list[dict[str, Any]]) -> str:
    """Every text starts with the name of a setting or a game, so none can be a formula."""
    rows = []
    for group in figures:
        row = {"group": group["name"], "task": group["task"], "seeds": len(group["runs"])}
        row |= {"lowest": min(group["scores"]), "highest": max(group["scores"])}
        estimates = {"iqm": group["iqm"]} | {f"beats {k}": v for k, v in group["beats"].items()}
        for name, ends in estimates.items():
            row |= {name: ends["mean"], f"{name}_low": ends["low"], f"{name}_high": ends["high"]}
        rows.append(row)
    text = io.StringIO()
    columns = [*dict.fromkeys(name for row in rows for name in row), "icegames_version"]
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"icegames_version": package_version()} for row in rows)
    return text.getvalue()


def _seeds(count: int) -> str:
    return "1 seed" if count == 1 else f"{count} seeds"


if __name__ == "__main__":
    main("compare")
