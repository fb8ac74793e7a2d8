"""`icegames replay`"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from icegames.agents.players.models.transcript import Reply, digest, read_replies, replies_beside
from icegames.envs import Table
from icegames.envs.adapters.records import Record, read_record, scenes
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require
from icegames.envs.render.gif import to_gif
from icegames.envs.render.scene import printable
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
    """Show a recorded game in the terminal, with any replies of a language model, or save a GIF.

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
        _show(record, delay, _replies(replies_beside(file), game))


def _replies(file: Path, game: int) -> list[Reply]:
    return [r for r in read_replies(file) if r.question.game == game] if file.is_file() else []


def _told(replies: list[Reply], move: int, table: Table) -> Iterator[str]:
    """What a language model said about this move. A resumed game may have taken another course."""
    for question, completion, problem, is_random in replies:
        if question.move == move and question.prompt == digest(table.prompt()):
            yield f"Reply {question.attempt}:"
            yield from (f"  {printable(line)}" for line in completion.text.splitlines())
            if problem:
                yield f"Refused: {printable(problem)}" + " A random move follows." * is_random


def _show(record: Record, delay: float, replies: list[Reply]) -> None:
    """Animate on a terminal. Into a pipe, print every position at once."""
    live, console = sys.stdout.isatty(), Console()
    for number, (scene, frame) in enumerate(zip(scenes(record), record.frames(), strict=True)):
        if live:
            time.sleep(delay if number else 0)
            console.clear()
        told = () if frame.table.is_over else _told(replies, number + 1, frame.table)
        picture = to_text(scene, color=live and not os.environ.get("NO_COLOR"))
        print(picture, *told, sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main("replay")
