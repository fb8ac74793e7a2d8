"""`icegames tournament`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents import tournament
from icegames.agents.evaluation.folders import results_folder
from icegames.agents.evaluation.lineup import setup_for
from icegames.agents.evaluation.results import Tournament
from icegames.scripts.cli import main
from icegames.scripts.flags import (
    AdjustLuck,
    AgentNames,
    GameName,
    Json,
    Ray,
    Resume,
    Seed,
    Workers,
    with_game_options,
)
from icegames.scripts.results import (
    ADJUSTED,
    adjusted_cells,
    cells,
    headings,
    headline,
    print_json,
    print_table,
    print_usage,
    report_failures,
    results_only,
    with_bounds,
)


@with_game_options
def command(
    game: GameName,
    agents: AgentNames,
    options: dict[str, Any],
    games: Annotated[int, typer.Option(min=1, help="How many games each table plays.")] = 400,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. By default runs/tournament-N."),
    ] = None,
    resume: Resume = False,
    records: Annotated[bool, typer.Option("--records", help="Write games.jsonl too.")] = False,
    adjust_luck: AdjustLuck = False,
    mixes: Annotated[
        bool,
        typer.Option("--mixes", help="Play every seating, and put the payoff tensor in the JSON."),
    ] = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Rate agents by playing every pairing or table, and write CSV, JSON and an HTML report.

    Example: icegames tournament ice_dice random walker greedy --out results
    """
    from icegames.agents.evaluation.report import FAILURES, REPORT

    setup = setup_for(game, options, agents)
    with results_folder(out, "tournament", resume) as folder, results_only():
        result = tournament(
            setup,
            agents,
            games=games,
            seed=seed,
            workers=workers,
            ray=ray,
            records=records,
            on_failure="forfeit",
            progress=True,
            adjust_luck=adjust_luck,
            mixes=mixes,
            out=folder,
            resume=resume,
        )
    if as_json:
        print_json(result.to_dict())
    else:
        _print_standings(result)
    print(f"Report: {folder / REPORT}", file=sys.stderr)
    if result.failures:
        report_failures(result, folder / FAILURES)


def _print_standings(result: Tournament) -> None:
    print(headline(result))
    rows = [[a.name, with_bounds(result.ratings[a.name], ".0f"), *cells(a)] for a in result.ranking]
    print_table(["agent", "rating", *headings(result)], rows)
    if ratings := result.ratings_adjusted:
        print(ADJUSTED)
        rows = [
            [a.name, with_bounds(ratings[a.name], ".0f"), *adjusted_cells(a)]
            for a in result.ranking
        ]
        print_table(["agent", "rating", "first", "reward"], rows)
    print_usage(result)


if __name__ == "__main__":
    main("tournament")
