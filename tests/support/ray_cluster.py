"""Ray, confined to loopback. Left alone it looks for an outside address and probes cloud metadata.

Nothing that imports Ray may run in the test's own process. Run it with `Confined.run` or `start`:

    with Confined() as box:
        address = box.start_cluster()
        box.run(sys.executable, "example.py", address)

Without `start_cluster`, the program may call `ray.init(include_dashboard=False,
_node_ip_address="127.0.0.1")` itself. Leaving the block ends every process that was started in it.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOOPBACK = "127.0.0.1"

# `ray start` adds no second node while Ray is held to loopback, but Ray's own test cluster does.
# It leaves its token in the private HOME.
_CLUSTER = f"""
import os, pathlib, signal
from ray.cluster_utils import Cluster

cluster = Cluster()
for node in "01":
    os.environ["NODE"] = node
    cluster.add_node(node_ip_address="{LOOPBACK}", include_dashboard=False)
(pathlib.Path.home() / "address").write_text(cluster.address)
signal.pause()
"""

# The namespace's first process. It reaps orphans, and when its input closes all the others end.
_KEEPER = (
    "import signal, subprocess, sys; subprocess.run('ip link set lo up'.split(), check=True); "
    "signal.signal(signal.SIGCHLD, signal.SIG_IGN); print('ready', flush=True); sys.stdin.read()"
)


class Confined:
    """A network namespace with only `lo` up, its own process ids, and a private HOME."""

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            # Short, because Ray's socket paths must fit in 107 bytes.
            self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray")))
            (self.home / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
            self.env = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")} | {
                "HOME": str(self.home),
                "TMPDIR": str(self.home),
                "RAY_TMPDIR": str(self.home),
                "RAY_USAGE_STATS_ENABLED": "0",
                "RAY_worker_niceness": "0",  # at its default, 15, workers starve beside other tests
                "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
                "OMP_NUM_THREADS": "1",
            }
            self._started = []
            stack.callback(self._reap)
            as_user = ["--map-root-user"] if os.geteuid() else []
            unshare = ["unshare", "-n", *as_user, "--pid", "--fork", "--mount-proc", "--kill-child"]
            keeper = subprocess.Popen(
                [*unshare, sys.executable, "-c", _KEEPER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(keeper)
            assert keeper.stdout.readline() == "ready\n", "Cannot confine Ray, so it is not run."
            spaces = f"/proc/{keeper.pid}/ns"
            self._enter = ["nsenter", f"--net={spaces}/net", f"--mount={spaces}/mnt"]
            self._enter += [f"--pid={spaces}/pid_for_children"]
            self._enter += [f"--user={spaces}/user", "--preserve-credentials"] if as_user else []
            links = json.loads(self.run("ip", "-json", "link", "show", "up").stdout)
            assert [link["ifname"] for link in links if link] == ["lo"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def start(self, *words, cwd=None, env=None, **settings):
        """Start a program inside, and return its `Popen`."""
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        command = [*self._enter, "env", f"--chdir={cwd or self.home}", *map(str, words)]
        process = subprocess.Popen(command, env=self.env | (env or {}), text=True, **settings)
        self._started.append(process)
        return process

    def run(self, *words, code=0, timeout=600, **settings):
        """Run a program inside to its end, and check its exit code."""
        process = self.start(*words, **settings)
        output, errors = process.communicate(timeout=timeout)
        assert process.returncode == code, errors
        return subprocess.CompletedProcess(words, code, output, errors)

    def start_cluster(self, hidden=None):
        """Start two nodes with a CPU each, and return the address.

        The folder `hidden` looks empty to the nodes. Workers find their node's number in `NODE`.
        """
        words = [sys.executable, "-c", _CLUSTER]
        if hidden:
            cover = 'mount -t tmpfs none "$0" && exec "$@"'
            words = ["unshare", "--mount", "sh", "-c", cover, hidden, *words]
        log, address = self.home / "cluster.log", self.home / "address"
        with log.open("w") as file:
            process = self.start(*words, stdout=file, stderr=file)
        wait_for(lambda: address.exists() and address.read_text(), process, log)
        return address.read_text()

    def _reap(self):
        for process in self._started:
            with process:  # closes its pipes
                process.wait(timeout=60)


def wait_for(condition, process, log=None, seconds=300):
    """Wait until `condition()` holds. Fail if `process` ends first."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, log.read_text() if log else process.communicate()
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.2)
