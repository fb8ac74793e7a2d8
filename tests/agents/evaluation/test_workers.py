import contextlib
import os
import subprocess
import sys
import time

import psutil
import pytest

from icegames.agents.evaluation.workers import map_jobs
from icegames.envs import IceGamesError
from icegames.envs.jit.threads import core_count

pytestmark = pytest.mark.slow


def test_workers_have_one_thread_each(monkeypatch):
    def threads(job):
        import scipy.linalg  # noqa: F401 (it loads another BLAS than NumPy's)
        from threadpoolctl import threadpool_info

        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    found = {}
    map_jobs(threads, "ab", found.__setitem__, workers=1)
    assert found == {"a": {1}, "b": {1}}


@pytest.mark.parametrize(
    ("fail", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(3), IceGamesError)]
)
def test_a_failure_stops_the_other_jobs(fail, error):
    with pytest.raises(error):
        map_jobs(lambda job: job(), [lambda: time.sleep(1000), fail], print, workers=2)


def test_workers_end_with_a_parent_that_is_killed():
    program = (
        "import os, time; from icegames.agents.evaluation.workers import map_jobs; "
        "map_jobs(lambda _: [print(os.getpid(), flush=True), time.sleep(100)], [0], id, workers=1)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stderr.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    with contextlib.suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_the_default_number_of_workers_keeps_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert core_count() == 1
