"""The training loop of every algorithm: update, and now and then evaluate and save."""

import contextlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icegames.agents.evaluation.packing import fingerprint
from icegames.agents.networks.stored import WEIGHTS, save_agent
from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.agents.players.value.shipped import expert_means
from icegames.agents.registry import solver_of
from icegames.agents.tasks.definitions import task_named
from icegames.agents.training.algorithms import make_learner
from icegames.agents.training.config import Config
from icegames.agents.training.curves import CHANGES, START, Curves, Row, csv_text, task_in_words
from icegames.agents.training.interrupts import Interrupts
from icegames.agents.training.learner import Learner, StopTraining
from icegames.agents.training.opponents import keep_opponents, located, opponent_spec
from icegames.agents.training.reports import check_opponent, measure
from icegames.agents.training.run_folder import (
    BEST,
    CHECKPOINT,
    CONFIG,
    claimed,
    stored_config,
    write_provenance,
)
from icegames.agents.training.task_reports import has_final, task_run_of, with_final
from icegames.agents.training.task_runs import write_task_run
from icegames.envs.common.files import write_atomically
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import require

_FORMAT, _VERSION = "icegames-checkpoint", 1


@dataclass
class _Reports:
    """What a checkpoint holds beside the learner."""

    rows: list[Row]
    opponent: str  # the fingerprint of the opponent in the last row
    # If the checkpoint was saved before its report: the learner's measures and seconds for it.
    due: Row | None = None


def run(
    config: Config,
    folder: Path,
    resume: bool,
    progress: bool,
    policy: type | None,
    callback: Any,
    should_stop: Callable[[], bool] | None = None,
) -> None:
    """Train in `folder` until the config's steps or minutes are spent. See `train`.

    A caller that deals with signals itself gives `should_stop`, which is asked after each update.
    """
    on_report, sb3_callback = (callback, None) if callable(callback) else (None, callback)
    named, config = config, config.with_agents(lambda spec: located(spec, folder))
    with (
        expert_means(config.expert_version),
        make_learner(config, policy, sb3_callback, folder) as learner,
    ):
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
                _learn(config, folder, learner, reports, curves, progress, on_report, should_stop)
            if (
                config.task
                and config.is_spent(reports.rows)
                and not has_final(folder, learner.steps)
            ):
                _write_task_run(named, folder, reports.rows, learner)


def _restore(config: Config, folder: Path, learner: Learner) -> _Reports:
    """Put the learner where the folder's checkpoint is, if any, and return the reports so far."""
    path, (unit, budget) = folder / CHECKPOINT, config.budget()
    opponent = fingerprint(opponent_spec(located(config.reports.opponent, folder)))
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
    before = notes.get("opponent") or fingerprint(opponent_spec(stored.reports.opponent))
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
    should_stop: Callable[[], bool] | None,
) -> None:
    (unit, budget), count, rows = config.budget(), config.reports.count, reports.rows
    started = time.monotonic() - (reports.due or (rows[-1] if rows else {})).get("seconds", 0)
    opponent, interrupts = fingerprint(opponent_spec(config.reports.opponent)), Interrupts()
    is_interrupted = should_stop or (lambda: bool(interrupts.pending))

    def spent() -> float:
        return min(learner.steps if config.steps else time.monotonic() - started, budget)

    def save_unmeasured(measures: Row) -> None:
        """Keep what was learned. Resuming then starts with the report."""
        reports.due = measures | {"seconds": time.monotonic() - started}
        _save_checkpoint(config, folder, learner, reports)
        _publish(config, folder, learner, reports)

    def say_saved() -> None:
        bar.write(f"Saved. Go on with: --out {folder} --resume", file=sys.stderr)

    def report(measures: Row) -> bool:
        """Measure the learner and save it. Returns whether to stop."""
        if is_interrupted():  # a scheduler may not wait for the report's games
            save_unmeasured(measures)
        try:
            row = measure(config, learner) | measures
        except Exception:
            save_unmeasured(measures)
            say_saved()
            raise
        if rows and (changes := rows[-1].get(CHANGES, 0) + (opponent != reports.opponent)):
            row[CHANGES] = changes
        rows.append(row | {"seconds": time.monotonic() - started, "clock": time.time()})
        reports.opponent, reports.due = opponent, None
        _save_checkpoint(config, folder, learner, reports)
        _publish(config, folder, learner, reports)
        curves.write(rows)
        if config.task:
            _write_task_run(config, folder, rows, None)
        answer = on_report(dict(rows[-1])) if on_report else None
        bar.set_postfix_str(f"first {row['first']:.1%}")
        if interrupts.pending:
            say_saved()
            interrupts.deliver()
        return answer in (False,) or config.is_spent(rows) or bool(should_stop and should_stop())

    bar = progress_bar(
        shown=progress,
        desc=str(folder),
        total=budget,
        initial=spent(),
        unit=unit[:-1],
        unit_scale=True,
    )
    with bar, contextlib.nullcontext() if should_stop else interrupts:
        stop = report(reports.due) if reports.due else config.is_spent(rows)
        while not stop:
            before = spent()
            try:
                measures = learner.update(before / budget)
            except StopTraining:
                measures, stop = {}, True
            after = spent()
            bar.update(after - bar.n)
            stop = stop or after == budget
            if stop or is_interrupted() or after * count // budget != before * count // budget:
                stop = report(measures) or stop


def _write_task_run(config: Config, folder: Path, rows: list[Row], scored: Learner | None) -> None:
    """With a learner, the run is over, and that learner gets the standard score."""
    task = task_named(config.task)
    found = task_run_of(config, task, rows)
    write_task_run(
        folder, with_final(found, task, folder, scored.agent(), rows[-1]) if scored else found
    )


def _save_checkpoint(config: Config, folder: Path, learner: Learner, reports: _Reports) -> None:
    """The checkpoint is one file that is replaced whole, so a crash leaves the old or the new."""
    tensors, notes = learner.state()
    header = {"format": _FORMAT, "version": _VERSION, "algorithm": config.algorithm}
    write_tensors(
        folder / CHECKPOINT, tensors, header | notes | {"steps": learner.steps} | vars(reports)
    )


def _publish(config: Config, folder: Path, learner: Learner, reports: _Reports) -> None:
    """Save the agent, and in `best/` too unless an earlier, comparable report was better."""
    setup, weights, rows = config.setup(), learner.weights(), reports.rows
    column = "score" if config.task else "reward"
    column = "against_best_reply" if config.reports.exploit else column
    is_best = not reports.due and all(
        rows[-1].get(column, 0) >= row.get(column, 0)
        for row in rows
        if column != "reward" or row.get(CHANGES) == rows[-1].get(CHANGES)
    )
    for target in [folder, folder / BEST] if is_best else [folder]:
        save_agent(target, setup, learner.architecture, weights, learner.steps)
