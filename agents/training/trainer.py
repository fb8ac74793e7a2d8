"""The training loop: update, and now and then evaluate and save."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from sb3_contrib import MaskablePPO
from tqdm import tqdm

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.results import Evaluation
from icegames.agents.networks.stored import WEIGHTS, save_agent
from icegames.agents.registry import AgentSpec, make_agent, solver_of
from icegames.agents.sb3 import MovePolicy, SelfPlayVecEnv, agent_from_model
from icegames.agents.training.checkpoint import arrays, load_checkpoint, save_checkpoint
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row, task_in_words, write_curves
from icegames.agents.training.learner import build_env, build_model, torch_threads, update
from icegames.agents.training.run_folder import (
    BEST,
    CHECKPOINT,
    claimed,
    stored_config,
    write_provenance,
)
from icegames.envs.common.validation import require


def run(config: Config, folder: Path, resume: bool, progress: bool) -> None:
    # Whatever can refuse the settings comes before the folder is made.
    env = build_env(config)
    model = build_model(config, env)
    env.follow(model)
    if env.setup.players > 1:
        make_agent(config.reports.opponent, env.setup)
    if config.reports.exploit:
        solver_of(env.setup).solve(env.setup)

    with claimed(folder, resume), torch_threads(config.threads), _ctrl_c() as interrupted:
        rows: list[Row] = []
        if (folder / CHECKPOINT).exists():
            rows = load_checkpoint(folder / CHECKPOINT, model, env)
            _publish(config, folder, model, rows)  # a crash may have come between the two
        else:
            require(
                not (folder / WEIGHTS).exists(),
                f"{folder} has an agent but no {CHECKPOINT}, so it cannot be resumed. "
                "Restore that file, or start a new run.",
            )
        if model.num_timesteps < config.steps:
            write_provenance(folder, config)
        else:
            require(
                config.steps >= stored_config(folder).steps,
                f"{folder} has {model.num_timesteps:,} steps already, and steps is the total.",
            )
        started = time.monotonic() - (rows[-1]["seconds"] if rows else 0)
        bar = tqdm(
            desc=str(folder),
            total=config.steps,
            initial=min(model.num_timesteps, config.steps),
            unit="step",
            unit_scale=True,
            disable=None if progress else True,
        )
        with bar:
            while model.num_timesteps < config.steps:
                reports_before = _reports_due(config, model)
                measures = update(config, model, env)
                bar.update(min(model.num_timesteps, config.steps) - bar.n)
                if _reports_due(config, model) > reports_before or interrupted.is_set():
                    row = _measure(config, model, env) | measures
                    rows.append(row | {"seconds": time.monotonic() - started, "clock": time.time()})
                    save_checkpoint(folder / CHECKPOINT, model, env, rows)
                    _publish(config, folder, model, rows)
                    bar.set_postfix_str(f"first {row['first']:.1%}")
                    if interrupted.is_set():
                        print(f"\nSaved. Go on with: --out {folder} --resume", file=sys.stderr)
                        raise KeyboardInterrupt


def against_opponent(config: Config, agent: AgentSpec, games: int, seed: int) -> Evaluation:
    """Evaluate against the opponent of the run's reports, who takes every other seat."""
    setup = config.setup()
    lineup = [agent, config.reports.opponent][: setup.players]
    return evaluate(setup, lineup, games=max(games, 2 * setup.players), seed=seed)


def _reports_due(config: Config, model: MaskablePPO) -> int:
    return min(model.num_timesteps, config.steps) * config.reports.count // config.steps


def _measure(config: Config, model: MaskablePPO, env: SelfPlayVecEnv) -> Row:
    agent = agent_from_model(model, env.setup)
    # The same dice for every report, so that the curve shows the agent and not its luck.
    result = against_opponent(config, agent, config.reports.games, 2**32 + config.seed).agents[0]
    row: Row = {"steps": model.num_timesteps}
    for name, estimate in (("first", result.first), ("reward", result.reward)):
        ends = {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        row |= {column: value for column, value in ends.items() if value is not None}
    row |= {"length": result.length.mean} | {n: share.mean for n, share in result.fates.items()}
    if config.reports.exploit:
        row["against_best_reply"] = (
            solver_of(env.setup).exploit(env.setup, agent).against_best_reply
        )
    return row


def _publish(config: Config, folder: Path, model: MaskablePPO, rows: list[Row]) -> None:
    """Write what users read. All of it follows from the checkpoint."""
    assert isinstance(model.policy, MovePolicy)
    setup, weights = config.setup(), arrays(model.policy.network.state_dict())
    measure = "against_best_reply" if config.reports.exploit else "reward"
    is_best = all(rows[-1].get(measure, 0) >= row.get(measure, 0) for row in rows)
    for target in [folder, folder / BEST] if is_best else [folder]:
        save_agent(target, setup, config.network, weights, model.num_timesteps)
    write_curves(folder, rows, task_in_words(setup, config.reports.opponent))


@contextlib.contextmanager
def _ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the update finish, so that it can be saved. A second stops at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, before)
