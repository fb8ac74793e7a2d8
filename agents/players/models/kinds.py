"""Telling what kind of model a name or an object is, without importing torch."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from icegames.agents.players.stored import search_here
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

SB3_PREFIX, ONNX_SUFFIX = "sb3:", ".onnx"


def is_onnx(name: str) -> bool:
    return name.lower().endswith(ONNX_SUFFIX)


def model_file(name: str) -> Path | None:
    """The file that an agent's name, without its settings, gives: `FILE.onnx` or `sb3:FILE`."""
    # A shell leaves `~` as it is after a prefix. Unlike `Path`, `os.path` takes any text.
    file = os.path.expanduser(name.removeprefix(SB3_PREFIX))  # noqa: PTH111
    is_model = name.startswith(SB3_PREFIX) or is_onnx(name)
    return Path(file) if is_model and os.path.isfile(file) else None  # noqa: PTH113


def refuse_other_files(name: str, is_factory: bool) -> None:
    """Say why a name that looks like a file's gives no model. It may look like a factory's too."""
    file = name.removeprefix(SB3_PREFIX)
    is_there, shown = os.path.isfile(file), brief(file, 200)  # noqa: PTH113
    if file != name:  # a user's module may be called sb3
        search_here()
        is_users = is_factory and ("sb3" in sys.modules or find_spec("sb3"))
        require(is_users, f"There is no file at {shown}. Give its whole name.")
    if is_factory:
        return
    require(
        is_there or not name.lower().endswith((".zip", ONNX_SUFFIX, ".pt", ".pth")),
        f"There is no file at {shown}.",
    )
    require(
        not name.lower().endswith(".zip"),
        f"SB3 loads {shown} by unpickling, which can run any code. If you trust the file, "
        f"give it as {SB3_PREFIX}{name}.",
    )
    require(
        not is_there,
        f"{shown} is a file, but not an .onnx file. Give a run folder, {SB3_PREFIX}FILE for an "
        "SB3 model, or a module:factory that loads it.",
    )


def is_sb3(thing: object) -> bool:
    library = sys.modules.get("stable_baselines3")
    return library is not None and isinstance(
        thing, (library.common.base_class.BaseAlgorithm, library.common.policies.BasePolicy)
    )
