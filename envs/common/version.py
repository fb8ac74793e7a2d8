"""The version of icegames, which results record so that they can be cited."""

import functools
from importlib import metadata
from typing import Any


@functools.cache
def package_version() -> str:
    return metadata.version("icegames")


def results_header(kind: str) -> dict[str, Any]:
    """The first keys of any results in JSON. "version" is that of the format."""
    return {"format": f"icegames-{kind}", "version": 1, "icegames_version": package_version()}
