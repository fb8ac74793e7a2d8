"""Comparing runs of any algorithms on the suites' tasks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.measuring.comparison import (
    SCORE,
    Entry,
    Found,
    complete,
    entries_of,
    task_runs,
    tasks_by_kind,
)
from icegames.agents.training.statistics import (
    aggregate_iqm,
    performance_profile,
    probability_of_improvement,
)
from icegames.scripts.comparing.shown import Comparison, Figures, improvement_table, notes_on_seeds
from icegames.scripts.results import with_bounds
from icegames.scripts.tables import TextTable

_TITLES = {
    "solved": "Solved tasks: 0 is random play, and 1 is within 0.001 points of perfect play.",
    "match": "Matches: 0.5 is level with the suite's network.",
    "reward": "Suite v1: 0 is random play, and 1 is the task's reference.",
}
_FLAG = "(trained on test boards)"


def compare_on_tasks(
    folders: Sequence[Path], measure: str, axis: str, with_reference: bool
) -> Comparison:
    found = task_runs(folders, with_reference)
    entries = entries_of(found)
    names = _names(entries)
    groups: list[Figures] = []
    aggregates: list[Figures] = []
    tables, notes = [], []
    for kind, tasks in tasks_by_kind(entries).items():
        by_task = [
            {"task": task} | figures
            for task in tasks
            for figures in _figures(entries, names, [task], measure)
        ]
        overall = [
            {"kind": kind, "tasks": tasks} | f for f in _figures(entries, names, tasks, measure)
        ]
        title = (
            _TITLES[kind] if measure == SCORE else f"{measure} at the last report, {kind} tasks."
        )
        tables.append(_table(title, entries, names, tasks, by_task, overall))
        tables += improvement_table("Probability of improvement, over those tasks", overall)
        groups, aggregates = groups + by_task, aggregates + overall
        notes += [
            f"{names[id(entry)]} has no finished run of {', '.join(lacking)}, so it gets no IQM "
            f"over the {kind} tasks."
            for entry in entries
            if 0 < len(lacking := [task for task in tasks if task not in entry.runs]) < len(tasks)
        ]
    notes += [
        f"{each.folder} is not finished, and is left out." for each in found if not each.run.final
    ]
    notes += [f"{each.folder} trained on the test boards." for each in found if _is_flagged(each)]
    notes += notes_on_seeds([group for group in groups if None not in group["runs"]])

    def draw(kind: str) -> bytes:
        from icegames.agents.measuring.comparison_picture import draw_comparison

        return draw_comparison(entries, measure, axis, kind)

    heading = ["Each figure is an interquartile mean (IQM) over runs, with its 95% interval."]
    return Comparison(measure, heading, tables, groups, aggregates, notes, draw)


def _names(entries: Sequence[Entry]) -> dict[int, str]:
    """By `id`. An algorithm that has runs on both tracks is named with each."""
    counts = Counter(entry.name for entry in entries)
    return {id(e): e.name + f" ({e.track})" * (counts[e.name] > 1) for e in entries}


def _is_flagged(found: Found) -> bool:
    return bool(found.run.final and found.run.final.trained_on_test_boards)


def _figures(
    entries: Sequence[Entry], names: dict[int, str], tasks: Sequence[str], measure: str
) -> list[Figures]:
    """For each entry that has all these tasks, over those."""
    scored = [(entry, entry.scores(tasks, measure)) for entry in complete(entries, tasks)]
    figures = []
    for entry, scores in scored:
        runs = [found for task in tasks for found in entry.runs[task]]
        thresholds = np.unique(np.concatenate(scores))
        profile = thresholds, *performance_profile(scores, thresholds)
        beats = {
            names[id(other)]: asdict(probability_of_improvement(scores, theirs))
            for other, theirs in scored
            if other is not entry
        }
        figures.append(
            {
                "name": names[id(entry)],
                "track": entry.track,
                "settings": entry.settings,
                "runs": [found.folder and str(found.folder) for found in runs],
                "seeds": [found.run.seed for found in runs],
                "steps": int(np.median([f.run.final.steps for f in runs if f.run.final])),
                "trained_on_test_boards": any(map(_is_flagged, runs)),
                "scores": np.concatenate(scores).tolist(),
                "iqm": asdict(aggregate_iqm(scores)),
                "profile": dict(
                    zip(("above", "share", "low", "high"), np.array(profile).tolist(), strict=True)
                ),
                "beats": beats,
            }
        )
    return figures


def _table(
    title: str,
    entries: Sequence[Entry],
    names: dict[int, str],
    tasks: Sequence[str],
    by_task: list[Figures],
    overall: list[Figures],
) -> TextTable:
    columns = [*tasks, "IQM"] if len(tasks) > 1 else tasks
    cells = {(each["name"], each.get("task", "IQM")): _cell(each) for each in by_task + overall}
    rows = []
    for entry in entries:
        if runs := [entry.runs[task] for task in tasks if task in entry.runs]:
            steps = [found.run.final.steps for own in runs for found in own if found.run.final]
            about = [entry.track, _range(steps), _range(map(len, runs))]
            figures = [cells.get((names[id(entry)], column), "") for column in columns]
            rows.append([entry.name, *about, *figures])
    return TextTable(title, ["algorithm", "track", "steps", "seeds", *columns], rows)


def _cell(figures: Figures) -> str:
    text = with_bounds(Estimate(**figures["iqm"]), ".3f")
    return f"{text} {_FLAG}" if figures["trained_on_test_boards"] else text


def _range(counts: Iterable[int]) -> str:
    """Such as "5", "300k" or "1.5M to 4M"."""
    listed = sorted(counts)
    return " to ".join(dict.fromkeys(map(_rounded, (listed[0], listed[-1]))))


def _rounded(count: int) -> str:
    number = float(f"{count:.3g}")
    size, letter = next(
        (s, c) for s, c in ((1e6, "M"), (1e3, "k"), (1, "")) if number >= s or s == 1
    )
    return f"{number / size:g}{letter}"
