"""Whether a run of ours has trained on a task's test boards."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from icegames.agents.evaluation.lineup import trained_for
from icegames.agents.networks.stored import CARD, run_setup
from icegames.agents.registry import AgentSpec, modules_of
from icegames.agents.tasks.definitions import Definition
from icegames.agents.training.run_folder import BEST, CONFIG, stored_config
from icegames.envs import IceGamesError, Setup


def met_test_boards(agent: AgentSpec, task: Definition) -> bool:
    """For any run or exported file that the agent needs. Of other agents nothing is known."""
    have_boards_in_common = modules_of(task.setup).have_boards_in_common
    if not (task.training and have_boards_in_common):
        return False
    return any(
        setup.id == task.setup.id and have_boards_in_common(setup, task.setup)
        for path, own in trained_for(agent).items()
        for setup in (own, *_other_setups(Path(path), set()))
    )


def _other_setups(run: Path, seen: set[Path]) -> Iterator[Setup]:
    """Those of a run's variants, and of the runs that it started from."""
    run = run.resolve().parent if run.resolve().name == BEST else run.resolve()
    if run in seen or not (run / CONFIG).is_file():
        return
    config = stored_config(run)
    for variant in config.td.variants:
        with contextlib.suppress(IceGamesError):  # an old run may name a file that is gone
            yield config.setup().with_options(**variant)
    if config.init and Path(config.init, CARD).is_file():
        yield run_setup(config.init)
        yield from _other_setups(Path(config.init), seen | {run})
