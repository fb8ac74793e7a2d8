"""The training loop of every algorithm: update, and now and then evaluate and save."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.results import Evaluation
from icegames.agents.networks.stored import WEIGHTS, save_agent
from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.agents.registry import AgentSpec, make_agent, solver_of
from icegames.agents.training.config import Config
from icegames.agents.training.curves import START, Curves, Row, csv_text, task_in_words
from icegames.agents.training.learner import Learner, StopTraining, make_learner
from icegames.agents.training.run_folder import (
    BEST,
    CHECKPOINT,
    claimed,
    stored_config,
    write_provenance,
)
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require

_FORMAT, _VERSION = "icegames-checkpoint", 1


def run(
    config: Config, folder: Path, resume: bool, progress: bool, policy: type | None, callback: Any
) -> None:
    """Train in `folder` until the config's steps or minutes are spent. See `train`."""
    on_report, sb3_callback = (callback, None) if callable(callback) else (None, callback)
    with make_learner(config, policy, sb3_callback) as learner:
        # Whatever can refuse the settings comes before the folder is made.
        setup = config.setup()
        if setup.players > 1:
            make_agent(config.reports.opponent, setup)
        if config.reports.exploit:
            solver_of(setup).solve(setup)
        if config.init and not (folder / CHECKPOINT).exists():
            learner.start_from(Path(config.init))
        with claimed(folder, resume):
            rows = _restore(config, folder, learner)
            if not rows:  # kept apart from the reports, so that it never counts as the best one
                start = _measure(config, learner) | {"seconds": 0}
                write_atomically(folder / START, csv_text([start]))
            title = task_in_words(setup, config.reports.opponent)
            with contextlib.closing(Curves(folder, title, config.flat())) as curves:
                if rows:  # a crash may have come between the checkpoint and the other files
                    _publish(config, folder, learner, rows)
                    curves.write(rows)
                _learn(config, folder, learner, rows, curves, progress, on_report)


def _restore(config: Config, folder: Path, learner: Learner) -> list[Row]:
    """Put the learner where the folder's checkpoint is, if any, and return the reports so far."""
    path, (unit, budget) = folder / CHECKPOINT, config.budget()
    rows: list[Row] = []
    if path.exists():
        tensors, notes = read_tensors(path, _FORMAT, _VERSION)
        require(
            notes.get("algorithm", "ppo") == config.algorithm and learner.restore(tensors, notes),
            f"{path} does not fit the config beside it. Undo any edits to that config.",
        )
        rows = notes["rows"]
    require(
        rows or not (folder / WEIGHTS).exists(),
        f"{folder} has an agent but no {CHECKPOINT}, so it cannot be resumed. "
        "Restore that file, or start a new run.",
    )
    if config.is_spent(rows):
        unit_before, budget_before = stored_config(folder).budget()
        require(
            unit == unit_before and budget >= budget_before,
            f"{folder} has {learner.steps:,} steps already, from {rows[-1]['seconds'] / 60:.3g} "
            f"minutes, and {'steps' if config.steps else 'minutes'} is the total.",
        )
    else:
        write_provenance(folder, config)
    return rows


def _learn(
    config: Config,
    folder: Path,
    learner: Learner,
    rows: list[Row],
    curves: Curves,
    progress: bool,
    on_report: Callable[[Row], object] | None,
) -> None:
    (unit, budget), count = config.budget(), config.reports.count
    started = time.monotonic() - (rows[-1]["seconds"] if rows else 0)

    def spent() -> float:
        return min(learner.steps if config.steps else time.monotonic() - started, budget)

    bar = tqdm(
        desc=str(folder),
        total=budget,
        initial=spent(),
        unit=unit[:-1],
        unit_scale=True,
        disable=None if progress else True,
    )
    stop = config.is_spent(rows)
    with bar, _ctrl_c() as interrupted:
        while not stop:
            before = spent()
            try:
                measures = learner.update(before / budget)
            except StopTraining:
                measures, stop = {}, True
            after = spent()
            bar.update(after - bar.n)
            stop = stop or after == budget or interrupted.is_set()
            if not stop and after * count // budget == before * count // budget:
                continue
            row = _measure(config, learner) | measures
            rows.append(row | {"seconds": time.monotonic() - started, "clock": time.time()})
            _save_checkpoint(config, folder, learner, rows)
            _publish(config, folder, learner, rows)
            curves.write(rows)
            answer = on_report(dict(rows[-1])) if on_report else None
            stop = stop or answer in (False,) or config.is_spent(rows) or interrupted.is_set()
            bar.set_postfix_str(f"first {row['first']:.1%}")
    if interrupted.is_set():
        print(f"\nSaved. Go on with: --out {folder} --resume", file=sys.stderr)
        raise KeyboardInterrupt


def against_opponent(config: Config, agent: AgentSpec, games: int, seed: int) -> Evaluation:
    """Evaluate against the opponent of the run's reports, who takes every other seat."""
    setup = config.setup()
    lineup = [agent, config.reports.opponent][: setup.players]
    return evaluate(setup, lineup, games=max(games, 2 * setup.players), seed=seed)


def _measure(config: Config, learner: Learner) -> Row:
    agent, setup = learner.agent(), config.setup()
    # The same dice for every report, so that the curve shows the agent and not its luck.
    result = against_opponent(config, agent, config.reports.games, 2**32 + config.seed).agents[0]
    row: Row = {"steps": learner.steps}
    for name, estimate in (("first", result.first), ("reward", result.reward)):
        ends = {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        row |= {column: value for column, value in ends.items() if value is not None}
    row |= {"length": result.length.mean} | {n: share.mean for n, share in result.fates.items()}
    if config.reports.exploit:
        row["against_best_reply"] = solver_of(setup).exploit(setup, agent).against_best_reply
    return row


def _save_checkpoint(config: Config, folder: Path, learner: Learner, rows: list[Row]) -> None:
    """The checkpoint is one file that is replaced whole, so a crash leaves the old or the new."""
    tensors, notes = learner.state()
    header = {"format": _FORMAT, "version": _VERSION, "algorithm": config.algorithm}
    write_tensors(
        folder / CHECKPOINT, tensors, header | notes | {"steps": learner.steps, "rows": rows}
    )


def _publish(config: Config, folder: Path, learner: Learner, rows: list[Row]) -> None:
    """Save the agent, also as the best if no report was better."""
    setup, weights = config.setup(), learner.weights()
    measure = "against_best_reply" if config.reports.exploit else "reward"
    is_best = all(rows[-1].get(measure, 0) >= row.get(measure, 0) for row in rows)
    for target in [folder, folder / BEST] if is_best else [folder]:
        save_agent(target, setup, learner.architecture, weights, learner.steps)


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
