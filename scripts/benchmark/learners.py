"""What a learner's quick preset reaches on one core, and in how long.

python -m icegames.scripts.benchmark.learners sprint glacier
"""

import time
from typing import Annotated

import typer

from icegames.agents import evaluate, exploit
from icegames.agents.registry import can_solve
from icegames.agents.training.algorithms import make_learner
from icegames.agents.training.config import load_config
from icegames.envs.common.validation import one_of

_SETUPS = {
    "sprint": ("ice_dice", {}),
    "there_and_back": ("ice_dice", {"objective": "there_and_back"}),
    "around_the_world": ("ice_dice", {"objective": "around_the_world"}),
    "lagoon": ("ice_dice", {"board": "lagoon"}),
    "switchback": ("ice_dice", {"board": "switchback"}),
    "pinwheel": ("ice_dice", {"board": "pinwheel"}),
    "fjord": ("ice_dice", {"board": "fjord", "objective": "there_and_back"}),
    "king_of_the_hill": ("ice_dice", {"objective": "king_of_the_hill"}),
    "glacier": ("glacier_collapse", {}),
}


def _run(name: str, algorithm: str, seed: int) -> str:
    game, options = _SETUPS[name]
    settings = {"algorithm": algorithm, "seed": seed, "threads": 1, "options": options}
    config = load_config(game, None, settings)
    setup, total = config.setup(), config.budget()[1]
    with make_learner(config, None, None) as learner:
        learner.update(0)  # compiles
    with make_learner(config, None, None) as learner:
        began = time.process_time()
        while learner.steps < total:
            learner.update(learner.steps / total)
        spent, agent = f"after {time.process_time() - began:.0f} s of CPU", learner.agent()
    if can_solve(setup):
        return f"{exploit(setup, agent).against_best_reply:.2%} against the best reply, {spent}"
    result = evaluate(setup, [agent, "pretrained"], games=2000, seed=seed, adjust_luck=True)
    return f"first in {result.agents[0].first_adjusted:.1%} against pretrained, {spent}"


def command(
    setups: Annotated[list[str], typer.Argument(help=", ".join(_SETUPS))],
    algorithm: str = "td",
    seeds: int = 3,
) -> None:
    """Train once for each seed. Games against `pretrained` have their luck taken out."""
    for name in [one_of("set-up", name, tuple(_SETUPS)) for name in setups]:
        for seed in range(seeds):
            print(f"{name}, seed {seed}: {_run(name, algorithm, seed)}", flush=True)


if __name__ == "__main__":
    typer.run(command)
