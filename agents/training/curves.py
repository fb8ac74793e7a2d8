"""Learning curves: a run's reports as a CSV, TensorBoard events and a picture."""

import contextlib
import csv
import io
import math
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from icegames.agents.training.spreadsheets import parse_reports
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.errors import is_installed, needs_extra
from icegames.envs.common.files import read_text, write_atomically
from icegames.envs.common.validation import require

Row = dict[str, float]

PROGRESS, START, PICTURE = "progress.csv", "start.csv", "curve.png"
CHANGES = "opponent_changes"  # a column from the first change of the reports' opponent on
EVENTS = "events.out.tfevents*.icegames"
_AXES = ("steps", "clock")
_SECONDS_BETWEEN_PICTURES = 30  # drawing one takes longer than many a report

# A panel's column and title. Its band, if any, is in the columns that end in _low and _high.
PANELS = {
    "score": "Quick score on the task",
    "first": "Share of games first",
    "reward": "Mean reward",
    "against_best_reply": "Exact chance against the best reply",
    "entropy": "Policy entropy",
}
_ENDS = ("", "_low", "_high")
_UNITS = {"steps": ("Million steps", 1e6), "seconds": ("Minutes", 60)}
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")


def task_in_words(setup: Setup, opponent: str) -> str:
    rival = f" against {opponent}" if setup.players > 1 else ""
    return f"{setup.in_words()}{rival}"


class _Events:
    """A file of TensorBoard events: a run's settings, and then its reports."""

    def __init__(self, folder: Path, settings: Mapping[str, object]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        # Not `tensorboard.summary.Writer`, whose scalars `EventAccumulator.Scalars` cannot find.
        self._file = EventFileWriter(str(folder), filename_suffix=".icegames")
        self._logged: set[float] = set()  # by their clocks, since a report may replace another
        shown = {k: v if isinstance(v, int | float) else str(v) for k, v in settings.items()}
        self._file.add_event(Event(wall_time=time.time(), summary=hparams_pb(shown)))

    def write(self, rows: Sequence[Row]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        for row in (row for row in rows if row["clock"] not in self._logged):
            scalars = [{"tag": k, "simple_value": v} for k, v in row.items() if k not in _AXES]
            when = {"step": int(row["steps"]), "wall_time": row["clock"]}
            self._file.add_event(Event(**when, summary={"value": scalars}))
        self._file.flush()
        self._logged = {row["clock"] for row in rows}

    def close(self) -> None:
        self._file.close()


class Curves:
    """A run's curves. Each start writes them anew from the checkpoint, which mends any crash.

    The light install can write only the CSV file, and says so.
    """

    def __init__(self, folder: Path, title: str, settings: Mapping[str, object]) -> None:
        self._folder, self._title = folder, title
        self._drawn_at, self._is_drawn = -math.inf, True
        self._rows: Sequence[Row] = []
        self._locked: set[str] = set()
        self._events: _Events | None = None
        self._draws = is_installed("matplotlib")
        if not self._draws:
            print(needs_extra("matplotlib", "plots", f"Drawing {PICTURE}"), file=sys.stderr)
        if is_installed("tensorboard"):
            for earlier in folder.glob(EVENTS):
                with self._unless_locked(earlier.name):
                    earlier.unlink()
            self._events = _Events(folder, settings)
        else:
            print(needs_extra("tensorboard", "plots", "Writing events"), file=sys.stderr)

    def write(self, rows: Sequence[Row]) -> None:
        """`rows` are all the reports so far."""
        self._rows, self._is_drawn = rows, False
        self._write_table()
        if self._events:
            self._events.write(rows)
        if self._draws and time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_PICTURES:
            self._draw()

    def close(self) -> None:
        if self._events:
            self._events.close()
        if PROGRESS in self._locked:
            self._write_table()
        if self._draws and (not self._is_drawn or PICTURE in self._locked):
            self._draw()

    def _write_table(self) -> None:
        with self._unless_locked(PROGRESS):
            write_atomically(self._folder / PROGRESS, csv_text(self._rows))

    def _draw(self) -> None:
        start: list[Row] = []
        with contextlib.suppress(IceGamesError):  # a log has none, or a spreadsheet has it open
            start = read_rows(self._folder, START)
        picture = draw_curves({"": [*start, *self._rows]}, self._title)
        with self._unless_locked(PICTURE):
            write_atomically(self._folder / PICTURE, picture)
        self._is_drawn, self._drawn_at = True, time.monotonic()

    @contextlib.contextmanager
    def _unless_locked(self, name: str) -> Iterator[None]:
        """Windows lets nobody replace a file that a spreadsheet or a viewer has open."""
        try:
            yield
            self._locked.discard(name)
        except (IceGamesError, PermissionError) as error:
            if not isinstance(error.__cause__ or error, PermissionError):
                raise
            if name not in self._locked:
                print(
                    f"{self._folder / name} is read-only or open in another program, so it is out "
                    "of date. Once it is free, the next report or --resume writes it again.",
                    file=sys.stderr,
                )
            self._locked.add(name)


def csv_text(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.12g}" for name, value in row.items()} for row in rows)
    return text.getvalue()


def read_curve(folder: Path) -> list[Row]:
    """The reports, after the measurement at step 0 if the run has one."""
    return (read_rows(folder, START) if (folder / START).exists() else []) + read_rows(folder)


def read_rows(folder: Path, name: str = PROGRESS) -> list[Row]:
    path = folder / name
    require(
        path.exists(), f"{folder} has no {PROGRESS}. Give a folder that `icegames train` wrote."
    )
    text = read_text(path, "CSV file", 16 * 2**20)
    try:
        return parse_reports(text, [name + end for name in PANELS for end in _ENDS])
    except (IceGamesError, csv.Error) as error:
        fix = "delete it" if name == START else "let `icegames train --resume` write it again"
        raise IceGamesError(f"{path} is damaged: {error}. Mend it, or {fix}.") from None


def draw_curves(
    runs: Mapping[str, Sequence[Row]], title: str, kind: str = "png", axis: str = "steps"
) -> bytes:
    """A panel for each measure and a line for each run, against "steps" or "seconds"."""
    from icegames.agents.evaluation.plotting import Figure

    panels = [p for p in PANELS if any(p in row for rows in runs.values() for row in rows)]
    (unit, scale), width = _UNITS[axis], 3.8 * max(len(panels), 2)
    legend_columns = min(max(int(width * 12) // (max(map(len, runs)) + 8), 1), 3)
    height = 3.2 + 0.22 * math.ceil(len(runs) / legend_columns)
    figure = Figure(figsize=(width, height), layout="constrained")
    for axes, column in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        lines = []
        for index, every_row in enumerate(runs.values()):
            rows = [row for row in every_row if column in row]
            x, colour = [row[axis] / scale for row in rows], COLOURS[index % len(COLOURS)]
            y, low, high = ([row.get(column + end, math.nan) for row in rows] for end in _ENDS)
            lines += axes.plot(x, y, DASHES[index % 4], color=colour, marker=".")
            axes.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
        axes.set(title=PANELS[column], xlabel=unit, xlim=(0, None))
        axes.locator_params("x", nbins=5)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    if any(runs):
        legend = figure.legend(
            lines,
            [f" {name}" for name in runs],
            loc="outside lower center",
            ncols=legend_columns,
            frameon=False,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)  # names are users' text
    figure.suptitle(title, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=110)
    return picture.getvalue()
