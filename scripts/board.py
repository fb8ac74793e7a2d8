"""`icegames board`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from icegames.agents import check_board, generate_board, harden_board
from icegames.agents.evaluation.failures import told_as
from icegames.agents.ice_dice.solver.boards import BoardCheck
from icegames.agents.ice_dice.solver.hardening import HardenedBoard
from icegames.envs.common.files import write_atomically
from icegames.envs.render.sheet import picture_kind, save_sheet
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, parse_value
from icegames.scripts.results import claim_file, print_json, print_table, results_only

_MAX_COLUMNS = 16  # of the table of starts; --json has them all

command = typer.Typer(
    no_args_is_help=True,
    help="Check, generate and harden Ice Dice boards.\n\nExample: icegames board check crossword",
)


@command.command()
def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A board's file or shipped name.")],
    objective: Annotated[
        str | None, typer.Option(help="The race to check: a name, or stops such as 1,opposite.")
    ] = None,
    full_roll: Annotated[bool, typer.Option(help="The reading of the move rule.")] = True,
    quick: Annotated[bool, typer.Option("--quick", help="Only the one-player figures.")] = False,
    heat_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save one in this new .png or .svg file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether a board is valid and fair. An unfair board is a finding, and exits with 0.

    Example: icegames board check my_board.txt --heat-map heat.png
    """
    if heat_map:
        picture_kind(heat_map)
    race = None if objective is None else parse_value(objective)
    with claim_file(heat_map):
        found = check_board(file, race, full_roll=full_roll, quick=quick, progress=True)
        if heat_map:
            save_sheet([[found.heat_map()]], heat_map)
    if as_json:
        print_json(found.to_dict())
    else:
        _print(found)


@command.command()
def generate(
    seed: Annotated[int, typer.Option(help="The same seed gives the same board.")] = 0,
    size: Annotated[int, typer.Option(help="The side, from 9 to 64.")] = 13,
    wall_density: Annotated[float, typer.Option(help="From 0.1 to 0.4.")] = 0.2,
    style: Annotated[
        str, typer.Option(help="scattered black squares, or a maze of passages and loops.")
    ] = "scattered",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it to this new file instead.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a fair, connected board.

    Example: icegames board generate --seed 7 --size 11 --out my_board.txt
    """
    board = generate_board(seed, size, wall_density, style=style)
    if out:
        with claim_file(out):
            write_atomically(out, board.text())
    if as_json:
        print_json({"rows": list(board.rows)}, "board")
    elif not out:
        print(board.text(), end="")


@command.command()
def harden(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="This new file always holds the best board so far.")
    ],
    board: Annotated[
        str | None,
        typer.Argument(metavar="[BOARD]", help="Where to start; by default an open 9x9 board."),
    ] = None,
    against: Annotated[
        str, typer.Option(metavar="AGENT", help="Any agent with action probabilities.")
    ] = "greedy",
    objective: Annotated[
        str | None, typer.Option(help="The race: a name, or stops such as 1,opposite.")
    ] = None,
    full_roll: Annotated[bool, typer.Option(help="The reading of the move rule.")] = True,
    minutes: Annotated[float | None, typer.Option(help="How long to search (default 1).")] = None,
    steps: Annotated[
        int | None, typer.Option(help="In place of --minutes, how many changes to try.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed and steps give the same board.")] = 0,
    as_json: Json = False,
) -> None:
    """Search for a fair board on which an agent is as far from perfect as possible.

    Example: icegames board harden --against greedy --minutes 1 --out hard.txt
    """
    saved: HardenedBoard | None = None

    def save(best: HardenedBoard | None) -> None:
        nonlocal saved
        if best and (not saved or best.rows != saved.rows):
            write_atomically(out, best.text())
        saved = best

    try:
        with claim_file(out), results_only(), told_as(f"{against} could not be measured"):
            found = harden_board(
                board,
                None if objective is None else parse_value(objective),
                against=against,
                full_roll=full_roll,
                minutes=minutes,
                steps=steps,
                seed=seed,
                progress=True,
                callback=save,
            )
            save(found)
    except KeyboardInterrupt:
        if saved:
            print(
                f"Stopped after {saved.steps:,} steps. {out} holds the best board so far, on which "
                f"{against} wins about {saved.against_perfect:.0%} against a perfect player.",
                file=sys.stderr,
            )
        raise
    if as_json:
        print_json(found.to_dict() | {"agent": against, "seed": seed})
        return
    print(found.text())
    print(f"Exact chance of {against} to win on this board (a perfect player has 50%):")
    print(f"  against a perfect player  {found.against_perfect:.2%}")
    print(f"  against the best reply    {found.against_best_reply:.2%}")
    print(f"Against a perfect player, {found.truncated:.1%} of games reach the time limit.")
    print(f"Saved in {out}. To repeat this search, give --seed {seed} --steps {found.steps}.")


def _print(found: BoardCheck) -> None:
    print(*found.rows, "", found.verdict, sep="\n")
    print(
        f"Fair means that each start is within {found.tolerance['turns']:.0%} of the average turns"
        f" and within {100 * found.tolerance['win_chance']:.0f} points of winning half its games.\n"
    )
    names = [f"{start.area} {list(start.square)}" for start in found.starts]
    headings = ["start", "turns alone"]
    rows = [[name, f"{start.turns:.2f}"] for name, start in zip(names, found.starts, strict=True)]
    if found.win_chances:
        shown = _MAX_COLUMNS * (len(names) <= _MAX_COLUMNS)
        headings += ["wins", *(f"v {name}" for name in names[:shown])]
        for row, start, chances in zip(rows, found.starts, found.win_chances, strict=True):
            row += ["" if c is None else f"{c:.1%}" for c in (start.win_chance, *chances[:shown])]
    print_table(headings, rows)
    print()
    if found.first_mover is not None and found.skill:
        print(f"The first mover wins {found.first_mover:.1%}.")
        skill = " and ".join(f"{name} wins {chance:.1%}" for name, chance in found.skill.items())
        print(f"Skill: against perfect play {skill}. The lower, the more skill matters.")
    traps = ", ".join(str(list(trap)) for trap in found.traps) or "none"
    print(f"Traps, from which only a six leads back: {traps}.")
    if found.endless:
        print("Tokens can block each other for ever. Such a game counts as half a win.")
    for note in found.notes:
        print(note)


if __name__ == "__main__":
    main("board")
