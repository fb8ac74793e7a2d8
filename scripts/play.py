"""`icegames play`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents.networks.stored import run_setup
from icegames.envs import make_setup
from icegames.envs.core.registry import game_names
from icegames.scripts.cli import main
from icegames.scripts.flags import with_game_options
from icegames.scripts.web.server import serve


@with_game_options
def command(
    options: dict[str, Any],
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="The game that the page starts with.")
    ] = None,
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", metavar="DIR", help="Offer this run as a player. May be repeated."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Play, watch, replay and design in the browser. The server answers this machine only.

    Example: icegames play glacier_collapse --players 3
    """
    first = run_setup(runs[0]) if runs and not game else make_setup(game or game_names()[0])
    serve(first.with_options(**options), runs or [], port, browser)


if __name__ == "__main__":
    main("play")
