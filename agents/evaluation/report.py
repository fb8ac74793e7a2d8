"""A tournament's files: JSON, CSV and one HTML page that needs nothing else."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.plotting import Axes, Figure, PercentFormatter, matplotlib
from icegames.agents.evaluation.results import Tournament
from icegames.envs.adapters.records import records_text
from icegames.envs.common.files import write_atomically
from icegames.envs.common.version import package_version
from icegames.envs.render.scene import printable

REPORT, GAMES, FAILURES = "report.html", "games.jsonl", "failures.jsonl"
_FAILURES_SHOWN = 10  # for each agent
_INK = "#0b4f7c"
# Names stay text: not outlines, and never read as TeX. The salt makes the ids repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "icegames", "text.parse_math": False}


def write_report(result: Tournament, folder: Path) -> None:
    write_atomically(folder / "tournament.json", json.dumps(result.to_dict(), indent=2) + "\n")
    if result.failures:
        write_atomically(folder / FAILURES, records_text(f.record for f in result.failures))
    write_atomically(folder / "standings.csv", _standings_csv(result))
    write_atomically(folder / "pairs.csv", _pairs_csv(result))
    write_atomically(folder / REPORT, _page(result))


def _standings_csv(result: Tournament) -> str:
    figures = ["rating", "first", *result.agents[0].fates, "reward", "length"]
    if result.ratings_adjusted:
        figures += ["rating_adjusted", "first_adjusted", "reward_adjusted"]
    rows = []
    for agent in result.ranking:
        rating, fates = result.ratings[agent.name], agent.fates.values()
        estimates: tuple[Estimate | None, ...] = (
            rating,
            agent.first,
            *fates,
            agent.reward,
            agent.length,
        )
        if result.ratings_adjusted:
            estimates += (
                result.ratings_adjusted[agent.name],
                agent.first_adjusted,
                agent.reward_adjusted,
            )
        numbers = [number for estimate in estimates if estimate for number in astuple(estimate)]
        rows.append([_as_text(agent.name), agent.games, agent.forfeits, *numbers])
    return _csv(["agent", "games", "forfeits", *_with_bounds(figures)], rows)


def _pairs_csv(result: Tournament) -> str:
    kinds = {"score": result.scores}
    if result.scores_adjusted:
        kinds["score_adjusted"] = result.scores_adjusted
    rows = [
        [_as_text(name), _as_text(rival)]
        + [number for scores in kinds.values() for number in astuple(scores[name][rival])]
        for name in _ratings(result)
        for rival in result.scores[name]
    ]
    return _csv(["agent", "rival", *_with_bounds(kinds)], rows)


def _with_bounds(figures: Iterable[str]) -> list[str]:
    return [f"{figure}{end}" for figure in figures for end in ("", "_low", "_high")]


def _ratings(result: Tournament) -> dict[str, Estimate]:
    """Those that order the agents."""
    return result.ratings_adjusted or result.ratings


def _as_text(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, and turn `007` or `1-2` into numbers."""
    name = printable(name)
    return f"'{name}" if re.match(r"\s*[-=+@']|[\d\s.,:/eE+%-]+$", name) else name


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    return text.getvalue()


def _page(result: Tournament) -> str:
    source = resources.files("icegames.agents.evaluation").joinpath("report.html")
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    failures = [
        [(n, f) for n, f in enumerate(result.failures, 1) if f.agent == name][:_FAILURES_SHOWN]
        for name in _ratings(result)
    ]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        plots = _svg(_ratings_plot(result)), _svg(_seats_plot(result))
    return pages.from_string(source.read_text(encoding="utf-8")).render(
        result=result,
        names=list(_ratings(result)),
        plots=plots,
        failures=[pair for own in failures for pair in own],
        failures_file=FAILURES,
        options=json.dumps(result.options),
        version=package_version(),
    )


def _ratings_plot(result: Tournament) -> Figure:
    figure, axes = _agents_down_the_side(result, 0.36)
    _points(axes, list(_ratings(result).values()), 0, color=_INK)
    axes.set_xlabel("Rating, with the luck taken out" if result.ratings_adjusted else "Rating")
    return figure


def _seats_plot(result: Tournament) -> Figure:
    players = len(result.agents[0].seats)
    figure, axes = _agents_down_the_side(result, 0.2 + 0.12 * players)
    for seat in range(players):
        shares = [own.first for agent in result.ranking if (own := agent.seats[seat])]
        color = matplotlib.colormaps["viridis"](0.8 * seat / (players - 1))
        shift = 0.7 * (seat + 0.5) / players - 0.35
        _points(axes, shares, shift, color=color, label=f"player_{seat}", marker="os^D"[seat % 4])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Games in first place")
    figure.legend(loc="outside upper right", ncols=min(players, 6), frameon=False)
    return figure


def _agents_down_the_side(result: Tournament, row_inches: float) -> tuple[Figure, Axes]:
    names = [printable(name) for name in _ratings(result)]
    figure = Figure((9, 1 + row_inches * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [n if len(n) <= 36 else f"…{n[-35:]}" for n in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", color="#e3e9ef")
    return figure, axes


def _points(axes: Axes, estimates: list[Estimate], shift: float, **style: object) -> None:
    rows = [row + shift for row in range(len(estimates))]
    means = [estimate.mean for estimate in estimates]
    below = [0 if e.low is None else e.mean - e.low for e in estimates]
    above = [0 if e.high is None else e.high - e.mean for e in estimates]
    look: dict[str, Any] = {"marker": "o", "markersize": 5, "linestyle": ""} | style
    axes.errorbar(means, rows, xerr=[below, above], **look)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
