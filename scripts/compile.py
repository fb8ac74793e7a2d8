"""`icegames compile`"""

import tempfile
from typing import Annotated, Any

import typer

from icegames.agents import evaluate, exploit, make_agent, train
from icegames.agents.registry import modules_of
from icegames.agents.tasks.definitions import all_tasks
from icegames.envs import Batch, GameEnv, Setup, Table, make_setup
from icegames.envs.common.validation import require
from icegames.envs.core.registry import game_names
from icegames.scripts.cli import main
from icegames.scripts.flags import with_game_options


@with_game_options
def command(
    options: dict[str, Any],
    game: Annotated[
        str | None,
        typer.Argument(metavar="[GAME]", help=f"{' or '.join(game_names())}. By default both."),
    ] = None,
) -> None:
    """Compile the environments, the agents and td now, so that later runs start at once.

    Without options it covers every set-up in the suites.

    Example: icegames compile glacier_collapse --size 40
    """
    require(game or not options, "Name the game that these options are for.")
    for name in [game] if game else game_names():
        chosen = make_setup(name, **options)
        in_suites = [task.setup for task in all_tasks().values() if task.setup.id == chosen.id]
        # Set-ups whose packed rules have one type share their kernels.
        distinct = {setup.rules.dtype: setup for setup in [*in_suites, chosen]}
        for setup in [chosen] if options else distinct.values():
            # Kernels are compiled when they are first used, so short games use each of them.
            short = setup.with_options(max_cycles=3)
            _use_environments(short)
            _use_agents(short)
        if modules_of(chosen).solver:  # any race compiles it, and the suite's first is quick
            exploit(in_suites[0], "walker", mistakes=1)
        print(f"Compiled {chosen.in_words()}.")


def _use_environments(setup: Setup) -> None:
    for view in setup.game.VIEWS:
        shown = setup.with_options(view=view, shaping=1)
        env, batch = GameEnv(shown), Batch(shown, 2)
        env.reset()
        env.reset(options={"position": env.position()})
        env.step(env.last()[0]["action_mask"].argmax())
        env.table().observation()
        batch.step(batch.reset().action_mask.argmax(1))
    table = Table(setup)
    while not table.is_over:
        table.key()
        if table.chances:
            table.roll(0)
        else:
            table.play(table.legal_actions()[0])


def _use_agents(setup: Setup) -> None:
    evaluate(setup, [make_agent("greedy", setup)], games=setup.players, records=True)
    for name in ("search", "expert"):
        # A time limit has kernels of its own.
        agent = make_agent(name, setup, seconds=0.001)
        evaluate(setup, [agent], games=setup.players, workers=1)
    with tempfile.TemporaryDirectory() as folder:
        reports = {"count": 1, "games": setup.players, "final_games": 0}
        train(setup, out=folder, algorithm="td", steps=1, td={"rollout": 1}, reports=reports)


if __name__ == "__main__":
    main("compile")
