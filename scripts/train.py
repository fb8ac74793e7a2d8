"""`icegames train`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from icegames.agents.registry import BUILT_IN
from icegames.agents.training.config import merged, nested
from icegames.agents.training.curves import PICTURE, PROGRESS
from icegames.agents.training.opponents import located
from icegames.agents.training.reports import against_opponent
from icegames.agents.training.run_folder import stored_config
from icegames.agents.training.start import train
from icegames.agents.training.task_runs import read_task_run
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require
from icegames.envs.core.registry import game_names
from icegames.scripts.cli import main
from icegames.scripts.flags import Json, parse_value, with_game_options
from icegames.scripts.results import print_evaluation, print_json, results_only

# The arguments that `sweep` shares.
Game = Annotated[
    str | None,
    typer.Argument(metavar="[GAME]", help=f"{' or '.join(game_names())}. --task names it too."),
]
ConfigFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="A TOML file, or a preset's name.")
]
Algorithm = Annotated[
    str | None, typer.Option(help="ppo (the default), or td, which is much quicker.")
]
Steps = Annotated[int | None, typer.Option(help="Moves for the learner to make in all.")]
Minutes = Annotated[
    float | None, typer.Option(help="Train for this long in all, in place of --steps.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1, mps or auto.")]
Init = Annotated[
    Path | None, typer.Option(metavar="RUN", help="Start from this run's network and weights.")
]
Policy = Annotated[
    str | None, typer.Option(metavar="MODULE:CLASS", help="Your own SB3 policy class.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change any setting: learning.epochs=4."),
]


@with_game_options
def command(
    options: dict[str, Any],
    game: Game = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train for a task such as v2/sprint, and get its score."),
    ] = None,
    config: ConfigFile = None,
    algorithm: Algorithm = None,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Annotated[int | None, typer.Option(help="The same seed repeats the run.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder (default runs/GAME-N).")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, or the newest in runs/.")
    ] = False,
    device: Device = None,
    init: Init = None,
    policy: Policy = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Train an agent by self-play, then evaluate it.

    Example: icegames train ice_dice --players 3 --steps 500000 --out runs/three
    """
    flags = {"algorithm": algorithm, "steps": steps, "minutes": minutes, "device": device}
    flags |= {"task": task}
    settings = settings_of(changes, **flags, seed=seed, options=options, init=init, policy=policy)
    with results_only():
        folder = train(game, config, out=out, resume=resume, progress=True, **settings)

    used = stored_config(folder).with_agents(lambda spec: located(spec, folder))
    games = used.reports.final_games
    agent = f"./{folder}" if str(folder) in BUILT_IN else str(folder)  # a run may be named "walker"
    agent += f":policy={settings['policy']}" if used.policy else ""
    with results_only():
        result = against_opponent(used, agent, games, used.seed) if games else None
    final = read_task_run(folder).final if used.task else None
    if as_json:
        found = {"run": str(folder), "evaluation": result and result.to_dict()}
        print_json(found | {"task": used.task, "final": final and final.model_dump()}, "training")
        return
    if result:
        print_evaluation(result)
    if final:
        flag = ", but it trained on the test boards" if final.trained_on_test_boards else ""
        print(f"Its standard score on {used.task} is {final.estimate.mean:.3f}{flag}.")
    curve = PICTURE if (folder / PICTURE).exists() else PROGRESS
    print(f"The run is in {folder}; its learning curve is {curve}.")


def settings_of(changes: list[str] | None, **flags: Any) -> dict[str, Any]:
    """What `--set` and the flags that were given ask for."""
    settings: dict[str, Any] = {}
    for change in changes or []:
        key, equals, text = change.partition("=")
        require(key and equals, f"--set takes KEY=VALUE, such as seed=1; got {brief(change)}.")
        settings = merged(settings, nested({key: setting_value(text)}))
    settings = merged(settings, {name: flag for name, flag in flags.items() if flag is not None})
    reserved = settings.keys() & {"game", "config", "out", "resume", "progress", "callback"}
    require(not reserved, f"{min(reserved, default='')!r} is not a setting that --set can change.")
    return settings


def setting_value(text: str) -> Any:
    return {"true": True, "false": False}.get(text, parse_value(text))


if __name__ == "__main__":
    main("train")
