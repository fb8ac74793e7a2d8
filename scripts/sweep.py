"""`icegames sweep`"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents.tasks.definitions import tasks_named
from icegames.agents.training.config import Config
from icegames.agents.training.sweep import MAX_RUNS, Outcome, sweep
from icegames.envs import make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require
from icegames.envs.render.scene import printable
from icegames.scripts import train
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, names_in, with_game_options
from icegames.scripts.results import AGENT_FAILED, print_json, results_only


@with_game_options
def command(
    options: dict[str, Any],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for all the runs.")],
    game: train.Game = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME,...", help="Train for these tasks, or for all of v2."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="A setting and its values. Lists go in brackets."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=MAX_RUNS, help="Runs for each mix.")] = 5,
    seed: Annotated[int | None, typer.Option(help="The first seed.")] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="Runs at once; by default one a core."),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on the Ray cluster here.")
    ] = None,
    config: train.ConfigFile = None,
    algorithm: train.Algorithm = None,
    steps: train.Steps = None,
    minutes: train.Minutes = None,
    device: train.Device = None,
    init: train.Init = None,
    policy: train.Policy = None,
    changes: train.Changes = None,
    resume: Annotated[bool, typer.Option("--resume", help="A sweep always does.")] = False,
    as_json: Json = False,
) -> None:
    """Train a grid of settings over several seeds. Run it again to do only what is missing.

    Example: icegames sweep ice_dice --grid learning.epochs=1,2 --seeds 5 --out runs/epochs
    """
    flags = {"algorithm": algorithm, "steps": steps, "minutes": minutes, "device": device}
    settings = train.settings_of(
        changes, **flags, seed=seed, options=options, init=init, policy=policy
    )
    values: dict[str, list[Any]] = {}
    if task is not None:
        require("task" not in settings, "'task' is given twice. Keep one.")
        values["task"] = [each.name for each in tasks_named(names_in(task))]
    for text in grid or []:
        key, listed = _axis(text, game)
        section, _, name = key.partition(".")
        given = settings.get(section, {})
        is_set = name in given if name and isinstance(given, dict) else section in settings
        require(not is_set and key not in values, f"{brief(key)} is given twice. Keep one.")
        values[key] = listed
    outcomes: list[Outcome] = []

    def report(outcome: Outcome) -> None:
        outcomes.append(outcome)
        line = f"{outcome.run}: {outcome.status}. {outcome.error or ''}"
        print(printable(line.strip()), file=sys.stderr)

    with results_only():
        sweep(game, config, settings, values, seeds, out, workers=workers, ray=ray, report=report)
    count = {s: sum(o.status == s for o in outcomes) for s in ("trained", "kept", "failed")}
    if as_json:
        print_json({"runs": [o._asdict() | {"run": str(o.run)} for o in sorted(outcomes)]}, "sweep")
    else:
        print(", ".join(f"{n} {status}" for status, n in count.items()), end=". ")
        print(f"Compare the runs with: icegames compare {out}")
    if count["failed"]:
        raise typer.Exit(AGENT_FAILED)


def _axis(text: str, game: str | None) -> tuple[str, list[Any]]:
    key, _, listed = text.partition("=")
    items, depth = [""], 0
    for piece in re.findall(r'"[^"]*"|.', listed):
        depth += (piece in ("[", "{")) - (piece in ("]", "}"))
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
    require(
        key and all(item.strip() for item in items) and not depth,
        f"--grid takes KEY=A,B, with any list in brackets: KEY=[1,2],[3,4]; got {brief(text)}.",
    )
    require(key != "seed", "Give seeds with --seeds, and the first one with --seed.")
    require(key != "game", "A sweep is for one game, or for the tasks that --task lists.")
    if game and key not in Config.model_fields and key in make_setup(game).option_values():
        key = f"options.{key}"
    return key, [_value(item.strip()) for item in items]


def _value(text: str) -> Any:
    """As for --set, but `[1,opposite]` needs no quotes."""
    if re.fullmatch(r'\[[^][{"]+\]', text):
        return [train.setting_value(item.strip()) for item in text[1:-1].split(",")]
    return train.setting_value(text)


if __name__ == "__main__":
    main("sweep")
