"""`icegames evaluate`"""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents import evaluate
from icegames.agents.evaluation.lineup import setup_for
from icegames.envs.adapters.records import records_text
from icegames.envs.common.files import write_atomically
from icegames.scripts.cli import main
from icegames.scripts.flags import (
    AdjustLuck,
    AgentNames,
    GameName,
    Json,
    Ray,
    Seed,
    Workers,
    with_game_options,
)
from icegames.scripts.results import (
    print_evaluation,
    print_json,
    report_failures,
    results_only,
)


@with_game_options
def command(
    game: GameName,
    agents: AgentNames,
    options: dict[str, Any],
    games: Annotated[int, typer.Option(min=1, help="How many games to play in all.")] = 1000,
    seed: Seed = 0,
    records: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each game to this new file.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the games in the --records file.")
    ] = False,
    adjust_luck: AdjustLuck = False,
    rotate: Annotated[
        bool, typer.Option(help="With --no-rotate, agents keep the seats of their order.")
    ] = True,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Play agents against each other with seats rotated. The last agent fills any spare seats.

    Example: icegames evaluate glacier_collapse greedy walker --players 4 --games 2000
    """
    setup = setup_for(game, options, agents)
    with results_only():
        result = evaluate(
            setup,
            agents,
            games=games,
            seed=seed,
            workers=workers,
            ray=ray,
            records=records or False,
            resume=resume,
            on_failure="forfeit",
            progress=True,
            adjust_luck=adjust_luck,
            rotate=rotate,
        )
    try:
        if result.failures:
            file = Path(tempfile.mkdtemp(prefix="icegames-"), "failures.jsonl")
            write_atomically(file, records_text(failure.record for failure in result.failures))
    finally:  # a full disk must not cost the results too
        if as_json:
            print_json(result.to_dict())
        else:
            print_evaluation(result)
    if result.failures:
        report_failures(result, file)


if __name__ == "__main__":
    main("evaluate")
