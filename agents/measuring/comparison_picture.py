"""Learning curves for each task, and for each kind of task the IQMs and performance profiles."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from icegames.agents.evaluation.plotting import Axes, Figure
from icegames.agents.measuring.comparison import SCORE, Entry, complete, tasks_by_kind
from icegames.agents.training.curves import COLOURS, DASHES
from icegames.agents.training.groups import middle_curve
from icegames.agents.training.statistics import aggregate_iqm, performance_profile

_COLUMNS = 4
_KINDS = {"solved": "Solved tasks", "match": "Matches", "reward": "Suite v1"}


def draw_comparison(entries: Sequence[Entry], measure: str, axis: str, kind: str) -> bytes:
    """A picture in the format `kind`, with curves against `axis`: "steps" or "seconds"."""
    kinds = tasks_by_kind(entries)
    tasks = [task for listed in kinds.values() for task in listed]
    columns = min(max(len(tasks), 2), _COLUMNS)
    curve_rows, other_rows = (math.ceil(n / columns) for n in (len(tasks), 2 * len(kinds)))
    labels = [f" {entry.name} ({entry.track})" for entry in entries]  # `_` would hide one
    legend_columns = min(max(columns * 40 // (max(map(len, labels)) + 8), 1), 4)
    height = 2.7 * (curve_rows + other_rows) + 0.25 * math.ceil(len(entries) / legend_columns)
    figure = Figure(figsize=(3.5 * columns, height), layout="constrained")
    grid = figure.add_gridspec(curve_rows + other_rows, columns)
    styles: dict[int, dict[str, Any]] = {
        id(entry): {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}
        for i, entry in enumerate(entries)
    }

    def panel(number: int, title: str) -> Axes:
        axes = figure.add_subplot(grid[number])
        axes.set_title(title, fontsize=11, parse_math=False)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    for number, task in enumerate(tasks):
        axes = panel(number, task)
        for entry in complete(entries, [task]):
            _draw_curve(axes, entry, task, measure, axis, styles[id(entry)])
        axes.set(xscale="log", xlabel=axis)
        axes.set_ylabel(measure, parse_math=False)
    for number, (name, own) in enumerate(kinds.items()):
        shown = [(e.scores(own, measure), styles[id(e)]) for e in complete(entries, own)]
        first = curve_rows * columns + 2 * number
        _draw_means(panel(first, f"{_KINDS[name]}: IQM"), shown, measure)
        _draw_profiles(panel(first + 1, f"{_KINDS[name]}: performance profile"), shown, measure)
    lines = [figure.axes[0].plot([], [], **style)[0] for style in styles.values()]
    legend = figure.legend(lines, labels, loc="outside lower center", ncols=legend_columns)
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # names are users' text
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=100)
    return picture.getvalue()


def _draw_curve(
    axes: Axes, entry: Entry, task: str, measure: str, axis: str, style: dict[str, Any]
) -> None:
    """The line is of the quick scores, and the diamond is the standard score."""
    rows = [row for row in middle_curve(entry.curves(task), axis, measure) if row[axis] > 0]
    x, y, low, high = (
        [row[name] for row in rows] for name in (axis, measure, f"{measure}_low", f"{measure}_high")
    )
    axes.plot(x, y, marker=".", **style)
    axes.fill_between(x, low, high, color=style["color"], alpha=0.15, lw=0)
    if measure == SCORE:
        spent = np.median([getattr(found.run.final, axis) for found in entry.runs[task]])
        score = aggregate_iqm(entry.scores([task], measure)).mean
        axes.plot(max(spent, 1), score, "D", color=style["color"], markeredgecolor="white")


def _draw_means(axes: Axes, shown: Sequence[tuple[Any, dict[str, Any]]], measure: str) -> None:
    for row, (scores, style) in enumerate(shown):
        iqm = aggregate_iqm(scores)
        if iqm.low is not None and iqm.high is not None:
            axes.barh(-row, iqm.high - iqm.low, 0.5, iqm.low, color=style["color"], alpha=0.4)
        axes.plot(iqm.mean, -row, "D", color=style["color"])
        place = {"xytext": (0, 9), "textcoords": "offset points", "ha": "center", "fontsize": 9}
        axes.annotate(f"{iqm.mean:.3f}", (iqm.mean, -row), **place)  # type: ignore[arg-type]
    axes.use_sticky_edges = False
    axes.margins(x=0.15)
    axes.set(yticks=[], ylim=(0.4 - max(len(shown), 1), 0.8))
    axes.set_xlabel(measure, parse_math=False)


def _draw_profiles(axes: Axes, shown: Sequence[tuple[Any, dict[str, Any]]], measure: str) -> None:
    every = np.concatenate([[0.0], *(task for scores, _ in shown for task in scores)])
    thresholds = np.linspace(every.min(), every.max() + 0.05 * np.ptp(every), 200)
    for scores, style in shown:
        shares, low, high = performance_profile(scores, thresholds)
        axes.plot(thresholds, shares, **style)
        axes.fill_between(thresholds, low, high, color=style["color"], alpha=0.15, lw=0)
    axes.set(ylabel="share of runs above it", ylim=(-0.03, 1.03))
    axes.set_xlabel(measure, parse_math=False)
