"""`icegames bench`"""

from dataclasses import asdict
from typing import Annotated

import typer

from icegames.scripts.benchmark.suite import PARTS, Results, run_benchmarks
from icegames.scripts.benchmark.timing import FULL, QUICK
from icegames.scripts.cli import main
from icegames.scripts.flags import Json
from icegames.scripts.results import print_json, print_table, results_only


def command(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"Only these: {', '.join(PARTS)}."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Small batches and one short round: a rough look.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure our speed beside other libraries' in one run. A missing library is skipped.

    Example: icegames bench pettingzoo pgx
    """
    with results_only():
        results = run_benchmarks(parts or [], QUICK if quick else FULL)
    if as_json:
        print_json(asdict(results), "benchmark")
    else:
        _print(results)


def _print(results: Results) -> None:
    print(results.hardware)
    print(", ".join(f"{name} {version}" for name, version in results.versions.items()))
    if results.ratios:
        print("\nNo peer has our games, so each plays its nearest one. Play is random and legal.")
        rows = [
            [
                *(row.game, row.path, f"{row.steps_a_second:,.0f}"),
                *(row.peer, f"{row.peer_steps_a_second:,.0f}"),
                f"{row.ratio:.2f}x ({row.low:.2f} to {row.high:.2f})",
            ]
            for row in results.ratios
        ]
        print_table(["game", "path", "steps/s", "peer", "steps/s", "ratio (range)"], rows)
    if results.figures:
        print()
        rows = [[row.game, row.name, f"{row.value:,.2f} {row.unit}"] for row in results.figures]
        print_table(["game", "figure", "value"], rows)
    for part, reason in results.skipped.items():
        print(f"Skipped {part}. {reason}")


if __name__ == "__main__":
    main("bench")
