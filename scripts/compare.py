"""`icegames compare`"""

from pathlib import Path
from typing import Annotated

import typer

from icegames.agents.measuring.comparison import SCORE
from icegames.agents.training.groups import run_folders
from icegames.agents.training.task_runs import TASK_RUN
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import one_of, require
from icegames.envs.render.scene import printable
from icegames.scripts.cli import main
from icegames.scripts.comparing.settings import compare_settings
from icegames.scripts.comparing.shown import csv_of
from icegames.scripts.comparing.tasks import compare_on_tasks
from icegames.scripts.flags import Json
from icegames.scripts.results import claim_file, print_json, print_table, results_only
from icegames.scripts.tables import SUFFIXES, tables_as

_PICTURE = Path("curves.png")


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR_OR_RUN...", help="Runs, or folders of runs.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A new .png, .svg or .pdf file.")
    ] = _PICTURE,
    measure: Annotated[
        str,
        typer.Option(
            metavar="COLUMN",
            help="The column of progress.csv to compare: first or, for runs on tasks, score.",
            show_default=False,
        ),
    ] = "first",
    wall_time: Annotated[
        bool, typer.Option("--wall-time", help="Draw against time in place of steps.")
    ] = False,
    csv_file: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also save the figures as CSV.")
    ] = None,
    as_json: Json = False,
    reference: Annotated[
        bool, typer.Option("--reference", help="Add the shipped runs of td and MaskablePPO.")
    ] = False,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the tables as .md or .tex.")
    ] = None,
    context: typer.Context = None,  # type: ignore[assignment]
) -> None:
    """Compare runs over their seeds and tasks: learning curves, and scores with intervals.

    Example: icegames compare runs/dqn --reference --table results.md
    """
    kind = one_of("kind of picture", out.suffix.lower().lstrip("."), ("png", "svg", "pdf"))
    suffix = one_of("kind of table", table.suffix.lower(), SUFFIXES) if table else ""
    files = [file for file in (out, csv_file, table) if file]
    require(len(set(files)) == len(files), "Two of --out, --csv and --table name the same file.")
    folders, axis = run_folders(runs), "seconds" if wall_time else "steps"
    source = context.get_parameter_source("measure") if context else None
    is_chosen = measure != "first" or (source is not None and source.name == "COMMANDLINE")
    with claim_file(None if out == _PICTURE else out), claim_file(csv_file), claim_file(table):
        if reference or any((folder / TASK_RUN).is_file() for folder in folders):
            with results_only():
                found = compare_on_tasks(folders, measure if is_chosen else SCORE, axis, reference)
        else:
            found = compare_settings(folders, measure, axis)
        picture = found.draw(kind)
        out = _new_picture_file() if out == _PICTURE else out
        write_atomically(out, picture)
        if csv_file:
            write_atomically(csv_file, csv_of(found))
        if table:
            write_atomically(table, tables_as(suffix, found.tables))
    if as_json:
        fields = {"measure": found.measure, "groups": found.groups, "aggregates": found.aggregates}
        print_json(fields | {"notes": found.notes, "picture": str(out)}, "comparison")
        return
    print(*map(printable, found.heading), sep="\n")
    for title, headings, rows in found.tables:
        print(f"\n{printable(title)}")
        print_table(headings, rows)
    print("", *map(printable, found.notes), f"The picture is in {out}.", sep="\n")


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


if __name__ == "__main__":
    main("compare")
