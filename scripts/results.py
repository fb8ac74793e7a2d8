"""What `evaluate` and `tournament` share: their flags, and how they show results."""

import contextlib
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from icegames.agents.evaluation.results import Evaluation, Figures
from icegames.envs import IceGamesError
from icegames.envs.render.text import printable

AGENT_FAILED = 1  # the exit code

AgentNames = Annotated[
    list[str],
    typer.Argument(
        metavar="AGENT...",
        help="random, walker, greedy, search, optimal, pretrained, a run folder or module:factory",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="Processes to play in. By default all cores, if games prove slow."),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on the Ray cluster at this address.")
]


@contextlib.contextmanager
def claim_file(file: Path | None) -> Iterator[None]:
    """Make a new, empty file before the work that will fill it, and remove it if that fails."""
    if file is None:
        yield
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        raise IceGamesError(f"{str(file)!r} exists already. Remove it or name another.") from None
    try:
        yield
    except BaseException:
        file.unlink(missing_ok=True)
        raise


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1))
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def print_evaluation(result: Evaluation) -> None:
    print(headline(result))
    rows = []
    for agent in result.agents:
        rows.append([agent.name, *_cells(agent)])
        if len(agent.seats) > 1:
            rows += [[f"  player_{i}", *_cells(seat)] for i, seat in enumerate(agent.seats) if seat]
    print_table(["agent", "games", "first", *result.agents[0].fates, "reward", "moves"], rows)


def headline(result: Evaluation) -> str:
    cut_off = f" ({result.truncated:,} cut off by the time limit)" if result.truncated else ""
    return (
        f"{result.game}, {result.games:,} games{cut_off}, seed {result.seed}. "
        "Brackets hold 95% intervals."
    )


def report_failures(result: Evaluation, file: Path) -> None:
    """Tell of each agent's first failure, and exit. `file` holds the failures' records in order."""
    for agent in result.agents:
        own = [(n, f) for n, f in enumerate(result.failures, 1) if f.agent == agent.name]
        if own:
            number, failure = own[0]
            lines = [
                str(failure),
                f"  It forfeited {len(own):,} of its {agent.games:,} games. Replay that one with:",
                f"  icegames replay {shlex.quote(str(file))} --game {number}",
            ]
            print(*map(printable, lines), sep="\n", file=sys.stderr)
    raise typer.Exit(AGENT_FAILED)


def _cells(figures: Figures) -> list[str]:
    shares = [f"{share:.1%}" for share in (figures.first, *figures.fates.values())]
    return [f"{figures.games:,}", *shares, f"{figures.reward:.3f}", f"{figures.length:.1f}"]
