"""Running the `icegames` command as users do."""

import atexit
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-m", "icegames.scripts.cli"]

_LIBRARIES = ("gymnasium", "pettingzoo", "pydantic.main", "typer", "rich.table", "loky")
_LIBRARIES += ("scipy.sparse.linalg", "scipy.special", "matplotlib.figure")
_FOR_TRAINING = ("sb3_contrib", "torch._dynamo")
_OURS = ("ICEGAMES_", "PYTEST_")


def icegames(*words, cwd=None, code=0, memory=None, **settings):
    """Run it, check its exit code, and check that no traceback reached the user.

    It is a process of its own, forked from `fork_server.py`. With any `settings` for
    `subprocess.run`, it starts a new interpreter. `memory` limits a forked one's data, in bytes.
    """
    words = [*map(str, words)]
    if settings or not hasattr(os, "fork"):
        assert memory is None
        pipes = {"capture_output": True, "text": True}
        done = subprocess.run([*COMMAND, *words], cwd=cwd, **pipes, **settings)
    else:
        done = _forked(words, Path(cwd or ".").absolute(), memory)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


@functools.cache
def _server(libraries, variables):
    command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), *libraries]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    server = subprocess.Popen(command, **pipes, env=dict(variables), process_group=0)
    atexit.register(server.communicate)
    return server


def _forked(words, cwd, memory):
    libraries = _LIBRARIES + (_FOR_TRAINING if words[:1] == ["train"] else ())
    # Libraries read variables as they are imported, so other variables get another server.
    variables = frozenset(item for item in os.environ.items() if not item[0].startswith(_OURS))
    server = _server(libraries, variables)
    with tempfile.NamedTemporaryFile("r") as output, tempfile.NamedTemporaryFile("r") as errors:
        files = [os.devnull, output.name, errors.name]
        asked = {"words": words, "cwd": str(cwd), "variables": dict(os.environ), "files": files}
        try:
            print(json.dumps(asked | {"memory": memory}), file=server.stdin)
            code = int(server.stdout.readline())
        except BaseException:  # such as a test's time limit; the command may still be running
            os.killpg(server.pid, signal.SIGKILL)
            _server.cache_clear()
            raise
        return subprocess.CompletedProcess(words, code, output.read(), errors.read())
