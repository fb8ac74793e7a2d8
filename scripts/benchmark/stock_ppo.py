"""What stock MaskablePPO learns against `walker`, with only its documented arguments.

python -m icegames.scripts.benchmark.stock_ppo GAME [--view V] [--steps N] [--seeds N]
"""

import time
from typing import Annotated, Any

import torch
import typer
from sb3_contrib import MaskablePPO

from icegames.agents import evaluate
from icegames.agents.sb3 import MovePolicy, OneSeatVecEnv, PlanesExtractor, agent_from_model
from icegames.agents.seats import Opponents
from icegames.envs import Setup, make_setup
from icegames.scripts.flags import GameName, with_game_options

SHAPING, GAMMA, STEPS = 0.25, 0.97, 300_000

# Each view's policy, and what that needs.
POLICIES: dict[str, tuple[Any, dict[str, Any]]] = {
    "plain": ("MlpPolicy", {}),
    "compact": ("MlpPolicy", {}),
    "planes": ("CnnPolicy", {"features_extractor_class": PlanesExtractor}),
    "moves": (MovePolicy, {}),
}


def new_model(setup: Setup, seed: int, opponents: Opponents = "walker") -> MaskablePPO:
    """The README's recipe, in the view of `setup`."""
    policy, arguments = POLICIES[setup.view]
    envs = OneSeatVecEnv(setup, games=64, opponent=opponents)
    settings: dict[str, Any] = {"n_steps": 64, "batch_size": 512, "n_epochs": 4, "seed": seed}
    settings |= {"learning_rate": 1e-3, "ent_coef": 0.01, "gamma": setup.gamma, "gae_lambda": 0.5}
    return MaskablePPO(policy, envs, policy_kwargs={"ortho_init": False, **arguments}, **settings)


@with_game_options
def command(
    game: GameName,
    options: dict[str, Any],
    view: str = "compact",
    shaping: float = SHAPING,
    steps: int = STEPS,
    seeds: int = 3,
    games: Annotated[int, typer.Option(help="To evaluate each seed on.")] = 4000,
) -> None:
    """Train on one core for each seed, and evaluate against `walker`."""
    torch.set_num_threads(1)
    setup = make_setup(game, view=view, shaping=shaping, gamma=GAMMA, **options)
    new_model(setup, 0).learn(1)  # compiles
    for seed in range(seeds):
        began = time.process_time()
        model = new_model(setup, seed).learn(steps)
        seconds = time.process_time() - began
        lineup: list[Any] = [agent_from_model(model, setup), "walker"][: setup.players]
        result = evaluate(setup, lineup, games=games, seed=1000 + seed).agents[0]
        shares = {"first": result.first} | result.fates
        figures = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"seed {seed}: {seconds:.0f} s of CPU, {figures}", flush=True)


if __name__ == "__main__":
    typer.run(command)
