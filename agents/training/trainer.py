"""The training loop of every algorithm: update, and now and then evaluate and save."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icegames.agents.evaluation.packing import fingerprint
from icegames.agents.networks.stored import WEIGHTS, save_agent
from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.agents.registry import solver_of
from icegames.agents.training.algorithms import make_learner
from icegames.agents.training.config import Config
from icegames.agents.training.curves import CHANGES, START, Curves, Row, csv_text, task_in_words
from icegames.agents.training.learner import Learner, StopTraining
from icegames.agents.training.opponents import keep_opponents, located
from icegames.agents.training.reports import check_opponent, measure
from icegames.agents.training.run_folder import (
    BEST,
    CHECKPOINT,
    CONFIG,
    claimed,
    stored_config,
    write_provenance,
)
from icegames.envs.common.files import write_atomically
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import require

_FORMAT, _VERSION = "icegames-checkpoint", 1


@dataclass
class _Reports:
    """What a checkpoint holds beside the learner."""

    rows: list[Row]
    opponent: str  # the fingerprint of the last row's
    due: Row | None = None  # the learner's measures and seconds, if a report on it is yet to come


def run(
    config: Config, folder: Path, resume: bool, progress: bool, policy: type | None, callback: Any
) -> None:
    """Train in `folder` until the config's steps or minutes are spent. See `train`."""
    on_report, sb3_callback = (callback, None) if callable(callback) else (None, callback)
    named, config = config, config.with_agents(lambda spec: located(spec, folder))
    with make_learner(config, policy, sb3_callback) as learner:
        # Whatever can refuse the settings comes before the folder is made.
        setup = config.setup()
        check_opponent(config)
        if config.reports.exploit:
            solver_of(setup).solve(setup)
        if config.init and not (folder / CHECKPOINT).exists():
            learner.start_from(Path(config.init))
        with claimed(folder, resume):
            reports = _restore(named, folder, learner)
            if not learner.steps:  # kept apart from the reports, so that it is never the best one
                start = measure(config, learner) | {"seconds": 0}
                write_atomically(folder / START, csv_text([start]))
            title = task_in_words(setup, named.reports.opponent)
            with contextlib.closing(Curves(folder, title, named.flat())) as curves:
                if reports.rows:  # a crash may have come between the checkpoint and the other files
                    _publish(config, folder, learner, reports)
                    curves.write(reports.rows)
                _learn(config, folder, learner, reports, curves, progress, on_report)


def _restore(config: Config, folder: Path, learner: Learner) -> _Reports:
    """Put the learner where the folder's checkpoint is, if any, and return the reports so far."""
    path, (unit, budget) = folder / CHECKPOINT, config.budget()
    opponent = fingerprint(located(config.reports.opponent, folder))
    if not path.exists():
        require(
            not (folder / WEIGHTS).exists(),
            f"{folder} has an agent but no {CHECKPOINT}, so it cannot be resumed. "
            "Restore that file, or start a new run.",
        )
        write_provenance(folder, config)
        return _Reports([], opponent)
    tensors, notes = read_tensors(path, _FORMAT, _VERSION)
    require(
        notes.get("algorithm", "ppo") == config.algorithm and learner.restore(tensors, notes),
        f"{path} does not fit the config beside it. Undo any edits to that config.",
    )
    stored = stored_config(folder)
    before = notes.get("opponent") or fingerprint(stored.reports.opponent)
    reports = _Reports(notes["rows"], before, notes.get("due"))
    if reports.due or not config.is_spent(reports.rows):
        write_provenance(folder, config)
        return reports
    (unit_before, budget_before), seconds = stored.budget(), reports.rows[-1]["seconds"]
    require(
        unit == unit_before and budget >= budget_before,
        f"{folder} has {learner.steps:,} steps already, from {seconds / 60:.3g} "
        f"minutes, and {'steps' if config.steps else 'minutes'} is the total.",
    )
    if opponent != before:  # a run's last report is against the opponent that its config names
        reports.due = {"seconds": seconds}
    if config != stored:
        write_atomically(folder / CONFIG, config.toml())
        keep_opponents(config, folder)
    return reports


def _learn(
    config: Config,
    folder: Path,
    learner: Learner,
    reports: _Reports,
    curves: Curves,
    progress: bool,
    on_report: Callable[[Row], object] | None,
) -> None:
    (unit, budget), count, rows = config.budget(), config.reports.count, reports.rows
    started = time.monotonic() - (reports.due or (rows[-1] if rows else {})).get("seconds", 0)
    opponent = fingerprint(config.reports.opponent)

    def spent() -> float:
        return min(learner.steps if config.steps else time.monotonic() - started, budget)

    def report(measures: Row) -> bool:
        """Measure the learner and save it. Returns whether to stop."""
        try:
            row = measure(config, learner) | measures
        except Exception:  # what was learned is kept, and resuming starts with this report
            reports.due = measures | {"seconds": time.monotonic() - started}
            _save_checkpoint(config, folder, learner, reports)
            _publish(config, folder, learner, reports)
            print(f"\nSaved. Go on with: --out {folder} --resume", file=sys.stderr)
            raise
        if rows and (changes := rows[-1].get(CHANGES, 0) + (opponent != reports.opponent)):
            row[CHANGES] = changes
        rows.append(row | {"seconds": time.monotonic() - started, "clock": time.time()})
        reports.opponent, reports.due = opponent, None
        _save_checkpoint(config, folder, learner, reports)
        _publish(config, folder, learner, reports)
        curves.write(rows)
        answer = on_report(dict(rows[-1])) if on_report else None
        bar.set_postfix_str(f"first {row['first']:.1%}")
        return answer in (False,) or config.is_spent(rows) or interrupted.is_set()

    bar = progress_bar(
        shown=progress,
        desc=str(folder),
        total=budget,
        initial=spent(),
        unit=unit[:-1],
        unit_scale=True,
    )
    with bar, _ctrl_c() as interrupted:
        stop = report(reports.due) if reports.due else config.is_spent(rows)
        while not stop:
            before = spent()
            try:
                measures = learner.update(before / budget)
            except StopTraining:
                measures, stop = {}, True
            after = spent()
            bar.update(after - bar.n)
            stop = stop or after == budget or interrupted.is_set()
            if stop or after * count // budget != before * count // budget:
                stop = report(measures) or stop
    if interrupted.is_set():
        print(f"\nSaved. Go on with: --out {folder} --resume", file=sys.stderr)
        raise KeyboardInterrupt


def _save_checkpoint(config: Config, folder: Path, learner: Learner, reports: _Reports) -> None:
    """The checkpoint is one file that is replaced whole, so a crash leaves the old or the new."""
    tensors, notes = learner.state()
    header = {"format": _FORMAT, "version": _VERSION, "algorithm": config.algorithm}
    write_tensors(
        folder / CHECKPOINT, tensors, header | notes | {"steps": learner.steps} | vars(reports)
    )


def _publish(config: Config, folder: Path, learner: Learner, reports: _Reports) -> None:
    """Save the agent, also as the best if no report that can be compared with its was better."""
    setup, weights, rows = config.setup(), learner.weights(), reports.rows
    column = "against_best_reply" if config.reports.exploit else "reward"
    is_best = not reports.due and all(
        rows[-1].get(column, 0) >= row.get(column, 0)
        for row in rows
        if config.reports.exploit or row.get(CHANGES) == rows[-1].get(CHANGES)
    )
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
