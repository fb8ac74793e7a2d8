"""`icegames replay`"""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from icegames.envs.adapters.records import Record, read_record, scenes
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require
from icegames.envs.render.gif import to_gif
from icegames.envs.render.text import to_text
from icegames.scripts.cli import main
from icegames.scripts.results import claim_file, print_json


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of game records.")],
    game: Annotated[int, typer.Option(min=1, help="Which of its games, counted from 1.")] = 1,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save a GIF to this new file instead.")
    ] = None,
    delay: Annotated[float, typer.Option(help="Seconds to show each position for.")] = 0.6,
    theme: Annotated[str, typer.Option(help="The GIF's colours: light or dark.")] = "light",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the positions as JSON instead.")
    ] = False,
) -> None:
    """Show a recorded game in the terminal, or save it as a GIF.

    Example: icegames replay games.jsonl --game 3 --gif game.gif
    """
    require(0 <= delay <= 60, f"--delay is from 0 to 60 seconds; got {delay}.")
    record = read_record(file, game)
    if gif is not None:
        with claim_file(gif):
            write_atomically(gif, to_gif(scenes(record), delay, theme))
        print(f"Saved {gif}", file=sys.stderr)
    if as_json:
        print_json({"positions": [frame.table.position() for frame in record.frames()]}, "replay")
    elif gif is None:
        _show(record, delay)


def _show(record: Record, delay: float) -> None:
    """Animate on a terminal. Into a pipe, print every position at once."""
    live, console = sys.stdout.isatty(), Console()
    for number, scene in enumerate(scenes(record)):
        if live:
            time.sleep(delay if number else 0)
            console.clear()
        print(to_text(scene, color=live and not os.environ.get("NO_COLOR")), end="\n\n", flush=True)


if __name__ == "__main__":
    main("replay")
