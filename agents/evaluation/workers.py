"""Where jobs are played: in this process, on this machine's cores, or on a Ray cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from tqdm import tqdm

from icegames.agents.evaluation.cluster import play_on_cluster
from icegames.agents.evaluation.jobs import Job, Match, Played, Referee, joined, split_into_jobs
from icegames.agents.evaluation.parcels import Parcel, pack, play_packed
from icegames.envs import IceGamesError
from icegames.envs.adapters.batch import MAX_THREADS
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import positive
from icegames.envs.jit.threads import core_count

Collect = Callable[[Job, Played], None]

_PATIENCE = 2.0  # seconds; about what it costs to start workers


def play_all(
    match: Match, lineups: Array, workers: int | None, ray: str | None, progress: bool
) -> Played:
    """With `workers=None`, start here and move to all cores if the games prove slow."""
    count = core_count() if workers is None else positive("workers", workers, MAX_THREADS)
    referee = Referee(match)  # so that a bad agent is reported before any worker starts
    jobs, done = split_into_jobs(lineups), {}
    with tqdm(total=len(lineups), unit="game", leave=False, disable=not progress or None) as bar:

        def collect(job: Job, played: Played) -> None:
            done[job.first_game] = played
            bar.update(len(job.lineups))

        if ray is not None:
            play_on_cluster(ray, pack(match, with_modules=True), jobs, collect)
        elif count == 1 or len(jobs) == 1:
            for job in jobs:
                collect(job, referee.play(job))
        else:
            if workers is None:
                _play_while_quick(referee, jobs, collect)
            if left := [job for job in jobs if job.first_game not in done]:
                _play_on_cores(pack(match, with_modules=False), left, count, collect)
    return joined([done[job.first_game] for job in jobs])


class _TooSlowError(Exception):
    pass


def _play_while_quick(referee: Referee, jobs: list[Job], collect: Collect) -> None:
    deadline = time.monotonic() + _PATIENCE

    def check_clock() -> None:
        if time.monotonic() > deadline:
            raise _TooSlowError

    for index, job in enumerate(jobs):
        if 2 * index >= len(jobs) and time.monotonic() < deadline:
            deadline = float("inf")  # the rest will be over before workers have started
        try:
            collect(job, referee.play(job, check_clock))
        except _TooSlowError:
            return


def _play_on_cores(parcel: Parcel, jobs: list[Job], count: int, collect: Collect) -> None:
    # A fork could inherit locks that torch's threads hold.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(count, len(jobs)), context, _start_worker)
    try:
        futures = {pool.submit(play_packed, parcel, job): job for job in jobs}
        for future in as_completed(futures):
            collect(futures[future], future.result())
    except BrokenProcessPool:
        raise IceGamesError(
            "A worker process died: an agent crashed it, memory ran out, or the calling script "
            'lacks `if __name__ == "__main__":`. Use one worker to see which.'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # each worker has one core
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    os.dup2(2, 1)  # what agents print must not mix with the results
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
