"""Calling a function on many jobs, on this machine's cores or on a Ray cluster."""

import functools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from icegames.agents.evaluation.cluster import WorkerDiedError, connected, run_on_cluster
from icegames.envs import IceGamesError

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    collect: Callable[[Job, Result], None],
    *,
    workers: int,
    ray: str | None = None,
    modules: Iterable[str] = (),
    from_main: Iterable[str] = (),
    ignore_signals: bool = False,
) -> None:
    """Call `function` on each job in other processes, which have one core each.

    The first exception, there or in `collect`, stops the other jobs and is raised here. A
    daemon process, such as a worker of `multiprocessing.Pool`, may start no others and does the
    jobs itself.

    Args:
        function: Each worker unpickles it once, so it may keep what it has loaded.
        jobs: Its arguments.
        collect: Called here with each job and its result, in the order that they finish.
        workers: How many processes to start on this machine. On Windows, loky caps them.
        ray: The address of a Ray cluster to use instead.
        modules: Names of imported modules that the cluster's nodes lack, such as a user's agent.
        from_main: The names that jobs look up in `__main__`. They are sent to any worker that
            does not import it.
        ignore_signals: Whether the workers live through a Ctrl-C or SIGTERM that the whole
            process group gets. The caller must then tell the jobs to stop.
    """
    main, imports_main = vars(sys.modules["__main__"]), ray is None and _main_is_a_script()
    definitions = {name: main[name] for name in from_main if name in main and not imports_main}
    if ray is not None:
        with connected(ray, modules) as by_value:
            run_on_cluster(_call, _pickled(function, by_value, definitions), jobs, collect)
        return
    if multiprocessing.current_process().daemon:
        for job in jobs:
            collect(job, function(job))
        return
    import loky  # slow to import

    from icegames.agents.evaluation.processes import worker_context

    pickled = _pickled(function, {}, definitions)
    lifeline, held = multiprocessing.Pipe(duplex=False)
    # As with `spawn`, workers import a script, and so know what it defines and registers.
    context = worker_context(imports_main)
    count = max(min(workers, len(jobs)), 1)
    pool = loky.ProcessPoolExecutor(
        count, context=context, initializer=_start, initargs=[lifeline, ignore_signals]
    )
    try:
        futures = {pool.submit(_call, pickled, job): job for job in jobs}
        for future in loky.as_completed(futures):
            collect(futures.pop(future), future.result())
    except loky.BrokenProcessPool:
        raise WorkerDiedError(
            "A worker process died: an agent crashed it, memory ran out, or the calling script "
            'lacks `if __name__ == "__main__":`. Use one worker to see which.'
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
        held.close()


def _main_is_a_script() -> bool:
    """False for piped code and for an editor's cell, although both have a `__file__`."""
    main = vars(sys.modules["__main__"])
    was_read_from_file = isinstance(main.get("__loader__"), SourceFileLoader)
    return was_read_from_file and Path(main.get("__file__", "")).resolve().is_file()


def _pickled(
    function: object, modules: Mapping[str, object], definitions: Mapping[str, object]
) -> bytes:
    try:
        return bytes(cloudpickle.dumps((function, modules, definitions)))
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        raise IceGamesError(
            f"An agent cannot be sent to other processes ({error}). "
            "Give it as module:factory, or use one worker."
        ) from error


@functools.lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Any:
    function, modules, definitions = pickle.loads(pickled)
    sys.modules.update(modules)
    vars(sys.modules["__main__"]).update(definitions)
    return function


def _call(pickled: bytes, job: object) -> Any:
    function = _unpickled(pickled)
    with threadpool_limits(1):  # for the libraries that were loaded before `_start`
        return function(job)


def _start(lifeline: Connection, ignore_signals: bool) -> None:
    # For the libraries that are yet to load.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    for number in (signal.SIGINT, signal.SIGTERM) if ignore_signals else ():
        signal.signal(number, lambda *_: None)  # an agent's subprocess would inherit SIG_IGN
    os.dup2(2, 1)  # what agents print must not mix with the results
    # The pipe closes when the parent ends, however it does.
    threading.Thread(target=lambda: (wait([lifeline]), os._exit(1)), daemon=True).start()
