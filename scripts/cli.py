"""The `icegames` command."""

import importlib
import os
import sys
from typing import Annotated

import typer

from icegames.envs import IceGamesError
from icegames.envs.common.version import package_version
from icegames.scripts.flags import fold_switches
from icegames.scripts.results import own_standard_output

# Each is a module here whose `command` is a function or, for subcommands, a Typer app.
COMMANDS = (
    "train",
    "sweep",
    "evaluate",
    "tournament",
    "exploit",
    "suite",
    "compare",
    "export",
    "replay",
    "board",
    "puzzles",
    "play",
    "bench",
    "compile",
)

BAD_INPUT, INTERRUPTED = 2, 130


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def icegames(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Train, measure and play agents for Ice Dice and Glacier Collapse.

        Example: icegames evaluate ice_dice greedy walker
        """

    for name in names:
        command = importlib.import_module(f"icegames.scripts.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"icegames {package_version()}")
        raise typer.Exit


def main(*first_words: str) -> None:
    """Run the command line. A script passes its own name, so that it can be run as a file."""
    os.environ.pop("MPLBACKEND", None)  # a notebook's, which may not be installed here
    words = fold_switches([*first_words, *sys.argv[1:]])
    app = build_app((words[0],) if words and words[0] in COMMANDS else COMMANDS)
    try:
        with own_standard_output():
            app(words, prog_name="icegames")
    except (IceGamesError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
