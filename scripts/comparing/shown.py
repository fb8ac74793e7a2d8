"""What a comparison prints and saves."""

import csv
import io
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.report import as_text
from icegames.agents.training.statistics import ENOUGH_SEEDS, MIN_SEEDS
from icegames.envs.common.version import package_version
from icegames.scripts.results import with_bounds
from icegames.scripts.tables import TextTable

# A group of runs, JSON-ready: "name", "task", "runs", "seeds", "scores", "iqm", "beats" and more.
Figures = dict[str, Any]


class Comparison(NamedTuple):
    measure: str
    heading: list[str]
    tables: list[TextTable]
    groups: list[Figures]
    aggregates: list[Figures]  # each has a list of "tasks" in place of "task"
    notes: list[str]
    draw: Callable[[str], bytes]  # gives the picture in a format such as "png"


def improvement_table(title: str, groups: Sequence[Figures]) -> list[TextTable]:
    """Each two groups that were compared, the better one first. No table if there are none."""
    ranked = sorted(groups, key=lambda group: -group["iqm"]["mean"])
    pairs = [
        [ours["name"], name, with_bounds(Estimate(**ours["beats"][name]), ".0%")]
        for ours, theirs in itertools.combinations(ranked, 2)
        if (name := theirs["name"]) in ours["beats"]
    ]
    headings = ["a run of", "scores above one of", "with probability"]
    return [TextTable(title, headings, pairs)] if pairs else []


def notes_on_seeds(groups: Sequence[Figures]) -> list[str]:
    notes = []
    if any(len(group["runs"]) < MIN_SEEDS for group in groups):
        notes.append(
            f"Too few seeds for an honest interval: a group needs {MIN_SEEDS}. The band of a "
            "smaller group is the range of its runs, or a single run's interval over games."
        )
    if any(MIN_SEEDS <= len(group["runs"]) < ENOUGH_SEEDS for group in groups):
        notes.append(
            "Too few seeds for an honest interval if some runs never learn: it may then "
            f"miss one time in five. With {ENOUGH_SEEDS} seeds it holds in that case too."
        )
    for group in groups:
        if len(group["runs"]) >= MIN_SEEDS and group["iqm"]["low"] is None:
            notes.append(f"Some runs of {group['name']} scored too alike for an interval.")
        if len(set(group["seeds"])) < len(group["seeds"]):
            notes.append(f"Runs of {group['name']} share a seed, so they are not independent.")
    return list(dict.fromkeys(notes))


def csv_of(comparison: Comparison) -> str:
    rows = []
    for group in [*comparison.groups, *comparison.aggregates]:
        task = group.get("task") or f"{group['kind']} tasks"
        row = {"group": as_text(group["name"]), "task": task, "seeds": len(group["runs"])}
        row |= {"lowest": min(group["scores"]), "highest": max(group["scores"])}
        estimates = {"iqm": group["iqm"]} | {f"beats {k}": v for k, v in group["beats"].items()}
        for name, ends in estimates.items():
            row |= {name: ends["mean"], f"{name}_low": ends["low"], f"{name}_high": ends["high"]}
        rows.append(row | {k: group[k] for k in ("track", "steps") if k in group})
    text = io.StringIO()
    columns = [*dict.fromkeys(name for row in rows for name in row), "icegames_version"]
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"icegames_version": package_version()} for row in rows)
    return text.getvalue()
