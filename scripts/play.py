"""`icegames play`"""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
import typer

from icegames.envs import make_setup
from icegames.envs.core.registry import game_names
from icegames.scripts.cli import main
from icegames.scripts.flags import with_game_options
from icegames.scripts.web.players import Players
from icegames.scripts.web.server import serve


@with_game_options
def command(
    options: dict[str, Any],
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="The game that the page starts with.")
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option(
            "--run",
            metavar="AGENT",
            help="Offer a run folder, an ONNX file, sb3:model.zip or module:factory as a player. "
            "May be repeated.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="ICEGAMES_DATA",
            help="Where games and designs are saved. By default your user data folder.",
        ),
    ] = None,
) -> None:
    """Play, watch, replay and design in the browser. The server answers this machine only.

    Example: icegames play glacier_collapse --players 3
    """
    players = Players(runs or [])
    trained_for = None if game else next(iter(players.runs.values()), None)
    first = trained_for or make_setup(game or game_names()[0])
    folder = (data or platformdirs.user_data_path("icegames")).expanduser().absolute()
    serve(first.with_options(**options), players, folder, port, browser)


if __name__ == "__main__":
    main("play")
