"""Jobs on a Ray cluster. Ray places them, and runs again those whose worker is lost."""

import contextlib
import itertools
import logging
import socket
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from icegames.envs.common.errors import IceGamesError, brief, import_extra
from icegames.envs.common.validation import require

_CONNECT_SECONDS = 3
_RETRIES = 5
_JOBS_AT_ONCE = 2000  # more than a cluster has cores; each wait takes time for every one


class WorkerDiedError(IceGamesError):
    """A job took its process down."""


@contextlib.contextmanager
def connected(address: str, modules: Iterable[str]) -> Iterator[dict[str, ModuleType]]:
    """Join the cluster, which gets the user's `modules` and those imported from beside them.

    A program that has called `ray.init` keeps its own connection, whatever `address` is. Ray
    uploads files only in that call, so this then yields the modules, to be pickled by value.
    """
    ray = import_extra("ray", "ray")
    own = {name: root for name in modules if (root := _import_root(name))}
    roots = {name: root for name in list(sys.modules) if (root := _import_root(name))}
    beside = {name: root for name, root in roots.items() if root in own.values()}
    with contextlib.ExitStack() as stack:
        if ray.is_initialized():
            for name in beside:
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            yield {name: sys.modules[name] for name in own if name != "__main__"}
            return
        if address != "auto":
            _check_listening(address)
        tops = {root / name.partition(".")[0] for name, root in beside.items()}
        paths = [str(p) for top in tops for p in (top, top.with_suffix(".py")) if p.exists()]
        stack.callback(ray.shutdown)
        try:
            ray.init(address, logging_level=logging.ERROR, runtime_env={"py_modules": paths})
        except (OSError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
            raise IceGamesError(f"Cannot join the Ray cluster {brief(address)}: {error}") from error
        yield {}


def run_on_cluster(
    call: Callable[[bytes, Any], Any],
    pickled: bytes,
    jobs: Iterable[Any],
    collect: Callable[[Any, Any], None],
) -> None:
    """`collect(job, call(pickled, job))` for each job, on the cluster that is `connected`."""
    ray = import_extra("ray", "ray")
    task, shared = ray.remote(num_cpus=1, max_retries=_RETRIES)(call), ray.put(pickled)
    sent = ((task.remote(shared, job), job) for job in jobs)
    waiting = dict(itertools.islice(sent, _JOBS_AT_ONCE))
    try:
        while waiting:
            (ready,), _ = ray.wait(list(waiting))
            collect(waiting.pop(ready), ray.get(ready))
            waiting.update(itertools.islice(sent, 1))
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, IceGamesError | ImportError):
            raise IceGamesError(
                f"A Ray worker failed: {error.cause} (Every node needs this version of icegames, "
                "and the libraries that your agents import.)"
            ) from error
        raise
    except ray.exceptions.RayError as error:
        raise WorkerDiedError(f"The Ray cluster could not finish the work: {error}") from error
    finally:
        for unfinished in waiting:
            ray.cancel(unfinished)


def _import_root(name: str) -> Path | None:
    """The folder on the import path that a loaded module came from. None for a library's."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if not isinstance(file, str) or name.partition(".")[0] == "icegames" or "-packages" in file:
        return None
    path, depth = Path(file).absolute(), name.count(".") + file.endswith("__init__.py")
    if path.is_relative_to(sysconfig.get_path("stdlib")) or depth >= len(path.parents):
        return None
    return path.parents[depth] if path.exists() else None


def _check_listening(address: str) -> None:
    """Ray itself goes on trying a dead address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    require(
        host and port and parts.scheme in ("", "ray"),
        f"A Ray address is HOST:PORT, ray://HOST:PORT or auto; got {brief(address)}.",
    )
    try:
        socket.create_connection((host, port or 0), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).lower()
        raise IceGamesError(
            f"No Ray cluster answers at {brief(address)}: {reason}. "
            "Use the address that `ray start --head` printed."
        ) from None
