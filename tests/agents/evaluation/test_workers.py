import contextlib
import multiprocessing
import os
import subprocess
import sys
import time

import psutil
import pytest

from icegames.agents import evaluate
from icegames.agents.evaluation.workers import map_jobs
from icegames.envs import IceGamesError, make_setup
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


CELL = """
import os, time, pytest
from icegames.agents import evaluate
from icegames.agents.evaluation.workers import map_jobs
from icegames.envs import IceGamesError, make_setup

class First:
    def __init__(self, env):
        pass

    def act(self, env):
        return env.observe(env.agent_selection)["action_mask"].argmax()

if __name__ == "__main__":
    given = make_setup("ice_dice", board="pond", max_cycles=2), ["__main__:First", First(None)]
    assert evaluate(*given, games=102, workers=2) == evaluate(*given, games=102)
    with pytest.raises(IceGamesError, match="died"):
        map_jobs(lambda job: job(), [lambda: time.sleep(1000), lambda: os._exit(3)], id, workers=2)
"""


def test_workers_run_from_an_editors_cell_in_a_slim_image(tmp_path):
    """The editor names the file as `__file__`. The image has neither psutil nor pgrep."""
    (tmp_path / "cells.py").write_text("open('other_cell_ran', 'w')")
    cell = "import sys; sys.modules['psutil'] = None; __file__ = 'cells.py'" + CELL
    env = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", cell], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert not (tmp_path / "other_cell_ran").exists()


@pytest.mark.parametrize(("how", "imports"), [("-", False), ("script.py", True)])
def test_workers_import_a_script_but_not_piped_code(how, imports, tmp_path):
    program = """
import sys
from icegames.agents.evaluation.workers import map_jobs
if __name__ == "__main__":
    map_jobs(lambda name: hasattr(sys.modules["__main__"], name), ["map_jobs"], print, workers=1)
"""
    (tmp_path / "script.py").write_text(program)
    done = subprocess.run(
        [sys.executable, how], input=program, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == f"map_jobs {imports}\n", done.stderr


def test_a_worker_of_another_pool_plays_the_games_itself():
    given = make_setup("ice_dice", board="pond", max_cycles=2), ["random"]
    expected = evaluate(*given, games=102)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(evaluate, given, {"games": 102, "workers": 2}) == expected
