"""Calling a function on many jobs, on this machine's cores or on a Ray cluster."""

import functools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from multiprocessing.connection import Connection, wait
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
) -> None:
    """Call `function` on each job in other processes, which have one core each.

    The first exception, there or in `collect`, stops the other jobs and is raised here.

    Args:
        function: Each worker unpickles it once, so it may keep what it has loaded.
        jobs: Its arguments.
        collect: Called here with each job and its result, in the order that they finish.
        workers: How many processes to start on this machine. On Windows, loky caps them.
        ray: The address of a Ray cluster to use instead.
        modules: Names of imported modules that the cluster's nodes lack, such as a user's agent.
    """
    if ray is not None:
        with connected(ray, modules) as by_value:
            run_on_cluster(_call, _pickled(function, by_value), jobs, collect)
        return
    import loky  # slow to import

    pickled, (lifeline, held) = _pickled(function, {}), multiprocessing.Pipe(duplex=False)
    # As with `spawn`, workers import the main module, and so know what it defines and registers.
    context = loky.backend.get_context("loky_init_main")
    count = max(min(workers, len(jobs)), 1)
    pool = loky.ProcessPoolExecutor(count, context=context, initializer=_start, initargs=[lifeline])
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


def _pickled(function: object, modules: Mapping[str, object]) -> bytes:
    try:
        return bytes(cloudpickle.dumps((function, modules)))
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        raise IceGamesError(
            f"An agent cannot be sent to other processes ({error}). "
            "Give it as module:factory, or use one worker."
        ) from error


@functools.lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Any:
    function, modules = pickle.loads(pickled)
    sys.modules.update(modules)
    return function


def _call(pickled: bytes, job: object) -> Any:
    function = _unpickled(pickled)
    with threadpool_limits(1):  # a worker has loaded NumPy before it hears of us
        return function(job)


def _start(lifeline: Connection) -> None:
    # For the libraries that are yet to load.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    os.dup2(2, 1)  # what agents print must not mix with the results
    # The pipe closes when the parent ends, however it does.
    threading.Thread(target=lambda: (wait([lifeline]), os._exit(1)), daemon=True).start()
