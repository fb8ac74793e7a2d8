"""Learning curves: a run's reports as a CSV, TensorBoard events and a picture."""

import csv
import io
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from icegames.envs import IceGamesError, Setup
from icegames.envs.common.files import read_text, write_atomically
from icegames.envs.common.validation import require

Row = dict[str, float]

PROGRESS, PICTURE = "progress.csv", "curve.png"
_OURS = ".icegames"  # ends the names of our event files
_AXES = ("steps", "clock")
_SECONDS_BETWEEN_PICTURES = 30  # drawing one takes longer than many a report

# A panel's column, its title, and the columns of its 95% interval.
_PANELS = (
    ("first", "Share of games first", ("first_low", "first_high")),
    ("reward", "Mean reward", ("reward_low", "reward_high")),
    ("against_best_reply", "Exact chance against the best reply", None),
    ("entropy", "Policy entropy", None),
)
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")


def task_in_words(setup: Setup, opponent: str) -> str:
    rival = f" against {opponent}" if setup.players > 1 else ""
    return f"{setup.in_words()}{rival}"


class Curves:
    """A run's curves. Each start writes them anew from the checkpoint, which mends any crash."""

    def __init__(self, folder: Path, title: str, settings: Mapping[str, object]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._folder, self._title = folder, title
        self._logged, self._drawn_at = 0, -math.inf
        self._undrawn: Sequence[Row] = ()
        for earlier in folder.glob(f"events.out.tfevents*{_OURS}"):
            earlier.unlink()
        # Not `tensorboard.summary.Writer`, whose scalars `EventAccumulator.Scalars` cannot find.
        self._events = EventFileWriter(str(folder), filename_suffix=_OURS)
        shown = {k: v if isinstance(v, int | float) else str(v) for k, v in settings.items()}
        self._events.add_event(Event(wall_time=time.time(), summary=hparams_pb(shown)))

    def write(self, rows: Sequence[Row]) -> None:
        """`rows` are all the reports so far."""
        from tensorboard.compat.proto.event_pb2 import Event

        write_atomically(self._folder / PROGRESS, csv_text(rows))
        for row in rows[self._logged :]:
            scalars = [{"tag": k, "simple_value": v} for k, v in row.items() if k not in _AXES]
            when = {"step": int(row["steps"]), "wall_time": row["clock"]}
            self._events.add_event(Event(**when, summary={"value": scalars}))
        self._events.flush()
        self._logged, self._undrawn = len(rows), list(rows)
        if time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_PICTURES:
            self._draw()

    def close(self) -> None:
        self._events.close()
        if self._undrawn:
            self._draw()

    def _draw(self) -> None:
        write_atomically(self._folder / PICTURE, draw_curves({"": self._undrawn}, self._title))
        self._undrawn, self._drawn_at = (), time.monotonic()


def csv_text(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.12g}" for name, value in row.items()} for row in rows)
    return text.getvalue()


def read_rows(folder: Path) -> list[Row]:
    path = folder / PROGRESS
    require(
        path.exists(), f"{folder} has no {PROGRESS}. Give a folder that `icegames train` wrote."
    )
    try:
        lines = list(
            csv.DictReader(io.StringIO(read_text(path, "CSV file", 16 * 2**20)), strict=True)
        )
        rows = [{name: float(text) for name, text in line.items() if text != ""} for line in lines]
    except IceGamesError:
        raise
    except (ValueError, TypeError, csv.Error):
        rows = []
    whole = rows and all("steps" in row and "first" in row for row in rows)
    finite = all(math.isfinite(value) for row in rows for value in row.values())
    require(whole and finite, f"{path} is damaged. `icegames train --resume` writes it again.")
    return rows


def draw_curves(runs: Mapping[str, Sequence[Row]], title: str, kind: str = "png") -> bytes:
    """A panel for each measure and a line for each run. Bands are 95% intervals."""
    from matplotlib.figure import Figure  # not pyplot, which needs a screen and keeps state

    panels = [p for p in _PANELS if any(p[0] in row for rows in runs.values() for row in rows)]
    figure = Figure(figsize=(3.8 * len(panels), 3.4), layout="constrained")
    for axes, (column, label, band) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        lines = []
        for index, rows in enumerate(runs.values()):
            steps, colour = [row["steps"] / 1e6 for row in rows], _COLOURS[index % len(_COLOURS)]
            series = [[row.get(name, math.nan) for row in rows] for name in (column, *(band or ()))]
            lines += axes.plot(steps, series[0], _DASHES[index % 4], color=colour, marker=".")
            if band:
                axes.fill_between(steps, series[1], series[2], color=colour, alpha=0.15, lw=0)
        axes.set(title=label, xlabel="Million steps")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    if any(runs):
        legend = figure.legend(
            lines, [f" {name}" for name in runs], loc="outside lower center", ncols=3, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)  # names are users' text
    figure.suptitle(title, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=110)
    return picture.getvalue()
