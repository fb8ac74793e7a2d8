"""`icegames puzzles`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from icegames.agents import score_puzzles
from icegames.agents.ice_dice.solver.puzzles import BOARDS, make_puzzles
from icegames.agents.measuring.puzzles import puzzles_text
from icegames.envs.common.files import write_atomically
from icegames.envs.common.progress import progress_bar
from icegames.envs.render.scene import printable
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, Seed, parse_value
from icegames.scripts.results import AGENT_FAILED, claim_file, print_json, results_only, with_bounds

command = typer.Typer(
    no_args_is_help=True,
    help="Make Ice Dice positions with the exact value of every move, and score agents on them."
    "\n\nExample: icegames puzzles make --count 1000 --out puzzles.jsonl",
)


@command.command()
def make(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new JSON Lines file.")],
    count: Annotated[int, typer.Option(min=1, help="How many puzzles to make.")] = 1000,
    boards: Annotated[str, typer.Option(help=f"One of: {', '.join(BOARDS)}.")] = "generated",
    split: Annotated[str, typer.Option(help="train or test. They share no board.")] = "train",
    size: Annotated[
        int | None, typer.Option(help="The side of generated boards and mazes (default 11).")
    ] = None,
    objective: Annotated[str, typer.Option(help="The race.")] = "sprint",
    stake: Annotated[
        float, typer.Option(help="The least chance to win between the best move and the worst.")
    ] = 0.05,
    seed: Seed = 0,
) -> None:
    """Write puzzles from real two-player races, in a form that `datasets.load_dataset` reads.

    Example: icegames puzzles make --count 500 --split test --boards hard --out test.jsonl
    """
    with claim_file(out):
        puzzles = make_puzzles(count, boards, split, size, parse_value(objective), stake, seed)
        with progress_bar(puzzles, shown=True, total=count, unit="puzzle", leave=False) as bar:
            write_atomically(out, puzzles_text(bar))
    print(f"Saved {count:,} puzzles in {out}", file=sys.stderr)


@command.command()
def score(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `icegames puzzles make`.")],
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Any agent that `evaluate` takes.")],
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the result and a model's replies."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the replies in --out.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Give an agent's mean loss a move, and its share of best moves.

    Example: icegames puzzles score puzzles.jsonl greedy
    """
    with results_only():
        found = score_puzzles(file, agent, seed=seed, progress=True, out=out, resume=resume)
    if as_json:
        print_json(found.to_dict())
    else:
        print(f"{found.puzzles:,} puzzles. Brackets hold 95% intervals.")
        print(f"  chance to win lost, a move  {with_bounds(found.loss, '.2%')}")
        print(f"  best moves                  {with_bounds(found.best, '.1%')}")
        if found.chat:
            print(f"That took {found.chat}.")
    if found.forfeits:
        count = f"It forfeited {len(found.forfeits):,} puzzles."
        print(printable(f"{found.forfeits[0]} {count}"), file=sys.stderr)
        raise typer.Exit(AGENT_FAILED)


if __name__ == "__main__":
    main("puzzles")
