"""How commands show and save their results."""

import contextlib
import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.results import (
    Evaluation,
    Figures,
    usage_in_words,
    versions_in_words,
)
from icegames.envs import IceGamesError
from icegames.envs.common.version import results_header
from icegames.envs.render.scene import printable

AGENT_FAILED = 1  # the exit code
ADJUSTED = "\nWith the luck taken out:"


@contextlib.contextmanager
def claim_file(file: Path | None) -> Iterator[None]:
    """Check that a new file can be made, before the work that will make it.

    Nothing stands in its place meanwhile, so a command that is killed can be run again.
    """
    if file is None:
        yield
        return
    made = [folder for folder in file.parents if not folder.exists()]
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        raise IceGamesError(f"{str(file)!r} exists already. Remove it or name another.") from None
    file.unlink()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # unless they hold something
            for folder in made:
                folder.rmdir()


@contextlib.contextmanager
def own_standard_output() -> Iterator[None]:
    """Let only `sys.stdout` reach standard output, and only within this block.

    What C libraries and child processes write to file descriptor 1 goes to standard error, and
    still does when they flush their buffers at exit.
    """
    if sys.stdout is not sys.__stdout__:  # a program that calls us has redirected it
        yield
        return
    # A closed descriptor's number would go to the next file that we open.
    while (nowhere := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(nowhere, True)
    sys.stderr = sys.stderr or os.fdopen(nowhere, "w", errors="backslashreplace")
    encoding = getattr(sys.stdout, "encoding", None)
    # A name that the code page lacks is shown with escapes.
    results = os.fdopen(os.dup(1), "w", encoding=encoding, errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = results
    try:
        yield
    finally:
        sys.stdout = sys.stderr
        try:
            results.close()
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            pass
        except OSError as error:
            raise IceGamesError(f"Cannot print the results: {error.strerror}.") from None


def print_json(fields: Mapping[str, object], kind: str | None = None) -> None:
    """`kind` names the format, unless the fields do."""
    head = results_header(kind) if kind else {}
    print(json.dumps({**head, **fields}, indent=2))


def results_only() -> contextlib.AbstractContextManager[object]:
    """Keeps what users' agents and other libraries print out of the results."""
    return contextlib.redirect_stdout(sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    console, rows = Console(width=None if sys.stdout.isatty() else 1000), list(rows)
    widths = (max(map(len, column)) for column in zip(headings, *rows, strict=False))
    is_tight = sum(width + 2 for width in widths) > console.width
    table = Table(*headings, box=None, pad_edge=False, padding=(0, int(not is_tight), 0, 1))
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        texts = [printable(cell) for cell in row]
        if is_tight:  # bounds go under their figures
            texts = [re.sub(r" (\[[-\d.]+,)( (?=-))? ?", r"\n\1\2", text) for text in texts]
        table.add_row(*map(Text, texts))
    console.print(table)


def print_evaluation(result: Evaluation) -> None:
    rows: list[tuple[str, Figures]] = []
    for agent in result.agents:
        rows.append((agent.name, agent))
        if len(agent.seats) > 1:
            rows += [(f"  player_{i}", seat) for i, seat in enumerate(agent.seats) if seat]
    print(headline(result))
    print_table(["agent", *headings(result)], ([name, *cells(row)] for name, row in rows))
    if result.agents[0].first_adjusted:
        print(ADJUSTED)
        print_table(["agent", "first", "reward"], ([n, *adjusted_cells(row)] for n, row in rows))
    print_usage(result)


def print_usage(result: Evaluation) -> None:
    for sentence in usage_in_words(result):
        print(printable(sentence))


def headline(result: Evaluation) -> str:
    cut_off = f" ({result.truncated:,} cut off by the time limit)" if result.truncated else ""
    pinned = "" if result.rotate else ", seats pinned"
    versions = printable(versions_in_words(result))
    return (
        f"{result.game}, {result.games:,} games{cut_off}, seed {result.seed}{pinned}. "
        f"Brackets hold 95% intervals. {versions}"
    ).rstrip()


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


def headings(result: Evaluation) -> list[str]:
    return ["games", "first", *result.agents[0].fates, "reward", "moves"]


def cells(figures: Figures) -> list[str]:
    shares = [with_bounds(share, ".1%") for share in (figures.first, *figures.fates.values())]
    means = with_bounds(figures.reward, ".3f"), with_bounds(figures.length, ".1f")
    return [f"{figures.games:,}", *shares, *means]


def adjusted_cells(figures: Figures) -> list[str]:
    return [with_bounds(figures.first_adjusted, ".1%"), with_bounds(figures.reward_adjusted, ".3f")]


def with_bounds(estimate: Estimate | None, spec: str) -> str:
    """Such as `65.8% [63.0, 68.5]`."""
    if estimate is None:
        return ""
    mean = format(estimate.mean, f"z{spec}")
    if estimate.low is None or estimate.high is None:
        return mean
    return f"{mean} " + f"[{estimate.low:z{spec}}, {estimate.high:z{spec}}]".replace("%", "")
