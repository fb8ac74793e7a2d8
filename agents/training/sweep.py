"""Many runs, on this machine's cores or on Ray. Their folders show which are left to do."""

import contextlib
import functools
import hashlib
import itertools
import json
import math
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from icegames.agents.evaluation.cluster import WorkerDiedError
from icegames.agents.evaluation.packing import Packed, pack, unpack
from icegames.agents.evaluation.workers import map_jobs
from icegames.agents.players.stored import import_users, policy_class
from icegames.agents.registry import parse
from icegames.agents.training.config import Config, Source, load_config, merged, nested
from icegames.agents.training.curves import EVENTS, PROGRESS, read_rows
from icegames.agents.training.interrupts import Interrupts
from icegames.agents.training.opponents import OPPONENTS, keep_opponents
from icegames.agents.training.run_folder import CHECKPOINT, CONFIG, claimed, stored_config
from icegames.agents.training.start import check_policy, check_resumable
from icegames.agents.training.task_reports import has_final
from icegames.agents.training.trainer import run
from icegames.envs import IceGamesError
from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import require
from icegames.envs.jit.threads import core_count

MAX_RUNS = 10_000
_TUNED_WITH_INPUTS = {"inputs_version", "rolls", "gamma"}  # the presets changed these together
Files = dict[str, bytes]  # by their paths within a run folder


class Outcome(NamedTuple):
    run: Path
    status: str  # "trained", "kept" (it was finished before) or "failed"
    error: str | None = None


class _Job(NamedTuple):
    folder: Path
    config: Config
    # For a node that shares no disk with us: the run so far, and what its agents need.
    packed: tuple[Files, Packed] | None = None


def sweep(
    game: str | None,
    config: Source | None,
    settings: Mapping[str, Any],
    grid: Mapping[str, Sequence[Any]],
    seeds: int,
    out: Path,
    *,
    workers: int | None,
    ray: str | None,
    report: Callable[[Outcome], None],
) -> None:
    """Train every mix of the grid's values with each seed, in `out/SETTINGS/seed-N`.

    Ctrl-C and SIGTERM save the runs in progress on this machine before they take effect.

    Args:
        game: The game's name; None if each run has a task.
        config: As for `train`.
        settings: Changes to it that all runs share. Their seeds count up from its seed.
        grid: The values of each setting, under names such as "learning.epochs".
        seeds: How many runs each mix gets.
        out: The sweep's folder.
        workers: How many runs to train at once on this machine; by default as many as fit.
        ray: The address of a Ray cluster to train on instead.
        report: Called once for each run, as soon as its outcome is known.
    """
    count = seeds * math.prod(map(len, grid.values()))
    require(count <= MAX_RUNS, f"That is {count:,} runs, and the limit is {MAX_RUNS:,}.")
    require(out.is_dir() or not out.exists(), f"{out} is a file. Choose another --out.")
    require(not (out / CONFIG).exists(), f"{out} is a single run. Choose another --out.")
    mixes = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    folders = {out / _folder_name(mix): mix for mix in mixes}
    require(len(folders) == len(mixes), "The grid gives one of its values twice.")
    jobs, known, begun = [], [], _first_config(out)
    for folder, mix in folders.items():
        try:
            changes = merged(settings, nested(mix))
            first = _as_begun(game, config, changes, _first_config(folder) or begun)
            check_policy(first, changes.get("policy") and policy_class(changes["policy"]))
            require(first.seed + seeds <= 2**32, "Seeds end at 2**32 - 1. Lower --seed.")
        except IceGamesError as error:
            known.append(Outcome(folder, "failed", str(error)))
            continue
        for seed in range(first.seed, first.seed + seeds):
            job = _Job(folder / f"seed-{seed}", first.model_copy(update={"seed": seed}))
            try:
                if _is_finished(job):
                    known.append(Outcome(job.folder, "kept"))
                else:
                    jobs.append(job)
            except IceGamesError as error:
                known.append(Outcome(job.folder, "failed", str(error)))
    if not jobs and all(outcome.error for outcome in known):
        raise IceGamesError(known[0].error or "")
    for outcome in known:
        report(outcome)
    # Seed by seed, so that a sweep that is stopped early has something of every mix.
    jobs.sort(key=lambda job: job.config.seed)
    threads = max((job.config.threads or core_count() for job in jobs), default=1)
    workers = workers or max(core_count() // threads, 1)
    if ray is not None:
        _train_all(jobs, workers, ray, report, None)
        return
    with tempfile.TemporaryDirectory(prefix="icegames-") as scratch:
        stop_file = Path(scratch, "stop")  # the workers look for it after each update
        with Interrupts(stop_file.touch) as interrupts:
            _train_all(jobs, workers, None, report, stop_file)
            if interrupts.pending:
                print("Saved. Run the same command again to go on.", file=sys.stderr)


def _first_config(folder: Path) -> Config | None:
    """That of a run which has begun in the folder, at any depth."""
    for config in sorted(folder.glob(f"**/seed-*/{CONFIG}")):
        with contextlib.suppress(IceGamesError):  # that run's outcome will tell of it
            return stored_config(config.parent)
    return None


def _as_begun(
    game: str | None, source: Source | None, changes: Mapping[str, Any], begun: Config | None
) -> Config:
    """A mix's config. Where a later release changed what is left unsaid, `begun` decides."""
    earlier: dict[str, Any] = {"expert_version": begun.expert_version} if begun else {}
    config = load_config(game, source, changes, earlier)
    if not (begun and begun.game == config.game and begun.algorithm == config.algorithm == "td"):
        return config
    if begun.td.inputs_version >= config.td.inputs_version:
        return config
    earlier |= {"td": begun.td.model_dump(include=_TUNED_WITH_INPUTS)}
    earlier |= {"steps": begun.steps} if begun.steps else {}
    return load_config(game, source, changes, earlier)


def _folder_name(mix: Mapping[str, Any]) -> str:
    """Readable, safe on any system, and different for different values."""
    text = "__".join(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in mix.items())
    safe = re.sub(r"[^a-z0-9_.=-]+", "_", text.lower())[:100].strip(".")
    return (
        text if safe == text else f"{safe}-{hashlib.sha256(ascii(text).encode()).hexdigest()[:6]}"
    )


def _is_finished(job: _Job) -> bool:
    if not (job.folder / CONFIG).exists():
        return False
    stored = stored_config(job.folder)
    check_resumable(job.folder, stored, job.config)
    with contextlib.suppress(IceGamesError):  # resuming writes a missing or damaged file again
        is_same = (stored.budget(), _needs(stored)) == (job.config.budget(), _needs(job.config))
        rows = read_rows(job.folder)
        is_scored = not stored.task or has_final(job.folder, rows[-1]["steps"])
        return is_same and stored.is_spent(rows) and is_scored
    return False


def _train_all(
    jobs: list[_Job],
    workers: int,
    ray: str | None,
    report: Callable[[Outcome], None],
    stop_file: Path | None,
) -> None:
    left = {job.folder: _packed(job) if ray else job for job in jobs}
    needs = {name for job in jobs for name in _needs(job.config)} if ray else set()
    modules = {module for name in needs for module in parse(name).modules()}
    for name in modules:
        with contextlib.suppress(IceGamesError):  # the runs that need it will report that
            import_users(name, "module")

    def is_stopped() -> bool:
        return stop_file is not None and stop_file.exists()

    def collect(job: _Job, result: Files | str) -> None:
        error = result if isinstance(result, str) else _error_of(_bring_back, job, result)
        del left[job.folder]
        if error or not is_stopped():
            report(Outcome(job.folder, "failed" if error else "trained", error))

    def survives(some: list[_Job]) -> bool:
        try:
            map_jobs(
                functools.partial(_train, is_stopped),
                some,
                collect,
                workers=workers,
                ray=ray,
                modules=modules,
                ignore_signals=True,
            )
        except WorkerDiedError:
            return is_stopped()  # the signal ends a worker that is still starting
        return True

    while left and not is_stopped() and not survives(list(left.values())):
        # A dead worker takes the others down. To find its run, try the oldest ones alone.
        for job in list(left.values())[:workers]:
            if not survives([job]):
                collect(job, "Its process died: something crashed it, or memory ran out.")


def _train(is_stopped: Callable[[], bool], job: _Job) -> Files | str:
    """In a worker. Returns the error, or the files that the caller does not have."""
    tqdm.set_lock(threading.RLock())  # tqdm's own is a semaphore, which a killed worker would leak
    if is_stopped():
        return {}
    if job.packed is None:
        return _error_of(_run, job.config, job.folder, is_stopped) or {}
    with tempfile.TemporaryDirectory(prefix="icegames-") as scratch:
        (files, others), folder = job.packed, Path(scratch, "run")
        _write(folder, files)
        copies = unpack(others, Path(scratch))
        config = job.config.with_agents(lambda agent: str(parse(agent).moved(copies)))
        return _error_of(_run, config, folder, is_stopped) or _files(folder)


def _run(config: Config, folder: Path, is_stopped: Callable[[], bool]) -> None:
    policy = policy_class(config.policy) if config.policy else None
    run(config, folder, (folder / CONFIG).exists(), False, policy, None, is_stopped)


def _error_of(function: Callable[..., None], *arguments: Any) -> str | None:
    try:
        function(*arguments)
    except Exception as error:  # users' agents and policies may raise anything
        is_ours = isinstance(error, IceGamesError)
        return str(error) if is_ours else f"{type(error).__name__}: {error}"
    return None


def _needs(config: Config) -> list[str]:
    """The agents and classes that a run names."""
    return config.agents() + ([config.policy] if config.policy else [])


def _packed(job: _Job) -> _Job:
    return job._replace(packed=(_files(job.folder), pack(*_needs(job.config))))


def _files(folder: Path) -> Files:
    """A run's files, but not its copies of opponents, whose names depend on the machine's paths."""
    paths = {p.relative_to(folder).as_posix(): p for p in folder.rglob("[!.]*") if p.is_file()}
    return {name: p.read_bytes() for name, p in paths.items() if not name.startswith(OPPONENTS)}


def _write(folder: Path, files: Files) -> None:
    """Write them in the trainer's order, so that a crash leaves a run that can be resumed."""
    order = {CONFIG: 0, CHECKPOINT: 1, PROGRESS: 3}
    for name in sorted(files, key=lambda name: order.get(name, 2)):
        write_atomically(folder / name, files[name])


def _bring_back(job: _Job, files: Files) -> None:
    if files:
        with claimed(job.folder, resume=(job.folder / CONFIG).exists()):
            for earlier in job.folder.glob(EVENTS):
                earlier.unlink()
            _write(job.folder, files | {CONFIG: job.config.toml().encode()})  # with our paths
            keep_opponents(job.config, job.folder)
