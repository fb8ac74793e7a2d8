"""The slow work that the server does only once, so that the page can say why it waits."""

import contextlib
from collections.abc import Iterator

from icegames.envs.jit.compile import compiling
from icegames.scripts.web.wording import with_titles

_solves: list[None] = []  # an entry for each that is running


@contextlib.contextmanager
def solving(is_needed: bool = True) -> Iterator[None]:
    _solves.extend([None] * is_needed)
    try:
        yield
    finally:
        del _solves[:is_needed]


def work_in_words() -> str:
    """Empty if there is none."""
    for subject in compiling[-1:]:
        return f"Compiling {with_titles(subject)}. This happens only once, and can take a minute."
    return "Solving this race. This happens only once for each board and race." if _solves else ""
