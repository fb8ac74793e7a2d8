"""A tournament's files: JSON, CSV and one HTML page that needs nothing else."""

import csv
import html
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from importlib import resources
from pathlib import Path

import jinja2

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.results import Tournament, usage_in_words, versions_in_words
from icegames.envs.adapters.records import records_text
from icegames.envs.common.errors import is_installed, needs_extra
from icegames.envs.common.files import write_atomically
from icegames.envs.common.version import package_version
from icegames.envs.render.scene import printable

REPORT, GAMES, FAILURES = "report.html", "games.jsonl", "failures.jsonl"
_FAILURES_SHOWN = 10  # for each agent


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
        versions = agent.expert_version, result.judge_version
        rows.append([as_text(agent.name), agent.games, agent.forfeits, *numbers, *versions])
    columns = ["agent", "games", "forfeits", *_with_bounds(figures)]
    return _csv([*columns, "expert_version", "judge_version"], rows)


def _pairs_csv(result: Tournament) -> str:
    kinds = {"score": result.scores}
    if result.scores_adjusted:
        kinds["score_adjusted"] = result.scores_adjusted
    versions = {agent.name: agent.expert_version for agent in result.agents}
    rows = [
        [
            *map(as_text, (name, rival)),
            *(number for scores in kinds.values() for number in astuple(scores[name][rival])),
            *(versions[name], versions[rival], result.judge_version),
        ]
        for name in _ratings(result)
        for rival in result.scores[name]
    ]
    columns = ["agent", "rival", *_with_bounds(kinds)]
    return _csv([*columns, "expert_version", "rival_expert_version", "judge_version"], rows)


def _with_bounds(figures: Iterable[str]) -> list[str]:
    return [f"{figure}{end}" for figure in figures for end in ("", "_low", "_high")]


def _ratings(result: Tournament) -> dict[str, Estimate]:
    """Those that order the agents."""
    return result.ratings_adjusted or result.ratings


def as_text(name: str) -> str:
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
    return pages.from_string(source.read_text(encoding="utf-8")).render(
        result=result,
        names=list(_ratings(result)),
        plots=_plots(result),
        failures=[pair for own in failures for pair in own],
        failures_file=FAILURES,
        options=json.dumps(result.options),
        version=package_version(),
        notes=" ".join([versions_in_words(result), *usage_in_words(result)]),
    )


def _plots(result: Tournament) -> tuple[str, str]:
    if not is_installed("matplotlib"):
        note = f"<p>{html.escape(needs_extra('matplotlib', 'plots', 'This chart'))}</p>"
        return note, note
    from icegames.agents.evaluation.report_plots import draw_plots

    return draw_plots(result, _ratings(result))
