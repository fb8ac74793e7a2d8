"""`icegames compare`"""

from pathlib import Path
from typing import Annotated

import typer

from icegames.agents.networks.stored import run_setup
from icegames.agents.training.curves import draw_curves, read_rows, task_in_words
from icegames.agents.training.run_folder import stored_config
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import one_of
from icegames.scripts.cli import main
from icegames.scripts.results import claim_file


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A new .png, .svg or .pdf file.")
    ] = Path("curves.png"),
) -> None:
    """Draw the learning curves of several runs in one picture.

    Example: icegames compare runs/seed-0 runs/seed-1 runs/seed-2 --out seeds.png
    """
    kind = one_of("kind of picture", out.suffix.lower().lstrip("."), ("png", "svg", "pdf"))
    tasks = {run: _task(run) for run in runs}
    alike = len(set(tasks.values())) == 1
    curves = {str(run) if alike else f"{run} ({tasks[run]})": read_rows(run) for run in runs}
    with claim_file(out):
        write_atomically(
            out, draw_curves(curves, tasks[runs[0]] if alike else "Different tasks", kind)
        )
    print(tasks[runs[0]] if alike else "These runs were measured on different tasks.")
    for name, rows in curves.items():
        print(f"{name}: first in {rows[-1]['first']:.1%} after {rows[-1]['steps']:,.0f} steps")
    print(f"The picture is in {out}.")


def _task(run: Path) -> str:
    setup = run_setup(run)
    return task_in_words(setup, stored_config(run).reports.opponent)


if __name__ == "__main__":
    main("compare")
