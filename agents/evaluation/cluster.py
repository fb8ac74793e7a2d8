"""Playing jobs on a Ray cluster. Ray places them, and plays again those whose worker is lost."""

import logging
import os
import socket
from collections.abc import Callable
from types import ModuleType
from urllib.parse import urlsplit

from icegames.agents.evaluation.jobs import Job, Played
from icegames.agents.evaluation.parcels import Parcel, play_packed
from icegames.envs.common.errors import IceGamesError, brief, import_extra
from icegames.envs.common.validation import require

_ANSWER_SECONDS = 3
_RETRIES = 5
# How an HTTP/2 client opens: a greeting and an empty SETTINGS frame. A server's first frame is
# of that type too.
_SETTINGS = b"\x04"
_HELLO = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes(3) + _SETTINGS + bytes(5)


def play_on_cluster(
    address: str, parcel: Parcel, jobs: list[Job], collect: Callable[[Job, Played], None]
) -> None:
    """A program that has called `ray.init` keeps its own connection, whatever `address` is."""
    ray = import_extra("ray", "ray")
    if ray.is_initialized():
        _play(ray, parcel, jobs, collect)
        return
    if address != "auto":
        _check_answers(address)
    try:
        try:
            ray.init(address, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
            raise IceGamesError(f"Cannot join the Ray cluster {brief(address)}: {error}") from error
        _play(ray, parcel, jobs, collect)
    finally:
        ray.shutdown()


def _play(
    ray: ModuleType, parcel: Parcel, jobs: list[Job], collect: Callable[[Job, Played], None]
) -> None:
    task, shared = ray.remote(num_cpus=1, max_retries=_RETRIES)(play_packed), ray.put(parcel)
    waiting = {task.remote(shared, job): job for job in jobs}
    try:
        while waiting:
            (ready,), _ = ray.wait(list(waiting))
            collect(waiting.pop(ready), ray.get(ready))
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, IceGamesError | ImportError):
            raise IceGamesError(
                f"A Ray worker failed: {error.cause} (Every node needs this version of icegames, "
                "and the libraries that your agents import.)"
            ) from error
        raise
    except ray.exceptions.RayError as error:
        raise IceGamesError(f"The Ray cluster could not finish the games: {error}") from error
    finally:
        for unfinished in waiting:
            ray.cancel(unfinished)


def _check_answers(address: str) -> None:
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
        with socket.create_connection((host, port or 0), _ANSWER_SECONDS) as link:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            link.sendall(_HELLO)
            with link.makefile("rb") as reply:
                if reply.read(4)[3:] == _SETTINGS:
                    return
        reason = "something else is listening there"
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).lower()
    raise IceGamesError(
        f"No Ray cluster answers at {brief(address)}: {reason}. "
        "Use the address that `ray start --head` printed."
    )
