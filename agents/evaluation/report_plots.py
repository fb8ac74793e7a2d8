"""The two charts in a tournament's report."""

import io
import warnings
from typing import Any

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.plotting import Axes, Figure, PercentFormatter, matplotlib
from icegames.agents.evaluation.results import Tournament
from icegames.envs.render.scene import printable

_INK = "#0b4f7c"
# Names stay text: not outlines, and never read as TeX. The salt makes the ids repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "icegames", "text.parse_math": False}


def draw_plots(result: Tournament, ratings: dict[str, Estimate]) -> tuple[str, str]:
    """As SVG: the ratings, and each seat's share of first places."""
    ranked = [ratings[agent.name] for agent in result.ranking]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        return _svg(_ratings_plot(result, ranked)), _svg(_seats_plot(result))


def _ratings_plot(result: Tournament, ratings: list[Estimate]) -> Figure:
    figure, axes = _agents_down_the_side(result, 0.36)
    _points(axes, ratings, 0, color=_INK)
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
    names = [printable(agent.name) for agent in result.ranking]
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
