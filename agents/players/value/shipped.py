"""The networks that ship for `expert`, and their versions.

Each is a folder in `configs/experts`, named TASK or, for one player count, TASK_PLAYERS. From
version 2 on the name ends in _vN. Adding such a folder is all that a new version takes.
"""

import contextlib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from icegames.agents.players.value.inputs import ValueInputs
from icegames.envs import Setup
from icegames.envs.common.files import shipped_names, shipped_path
from icegames.envs.common.validation import positive

# What stored work without a version of its own was made with.
FIRST_VERSION = 1

_default: ContextVar[int | None] = ContextVar("expert_version", default=None)


def newest_version() -> int:
    endings = (re.search(r"_v(\d+)$", name) for name in shipped_names("experts"))
    return max((int(ending[1]) for ending in endings if ending), default=FIRST_VERSION)


def default_version() -> int:
    """What `expert` means without a `version`: the newest, except within `expert_means`."""
    return _default.get() or newest_version()


def checked_version(version: object) -> int:
    """A version that ships. None is the default one."""
    wanted = default_version() if version is None else version
    return positive("The version of expert", wanted, newest_version())


@contextlib.contextmanager
def expert_means(version: int) -> Iterator[None]:
    """Change the default version in this thread, so that stored work goes on with its own.

    Unlike a setting, this also reaches an `expert` that a search or a user's factory makes.
    """
    token = _default.set(version)
    try:
        yield
    finally:
        _default.reset(token)


def expert_folder(inputs: ValueInputs, setup: Setup, version: int | None = None) -> Path | None:
    """The newest network for a set-up up to that version, if there is one.

    Within a version, one for the set-up's player count comes first.
    """
    task, shipped = inputs.task(setup), shipped_names("experts")
    for number in range(checked_version(version), 0, -1):
        ending = "" if number == FIRST_VERSION else f"_v{number}"
        for name in (f"{task}_{setup.players}{ending}", f"{task}{ending}"):
            if name in shipped:
                return shipped_path("experts", name)
    return None
