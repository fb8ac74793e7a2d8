"""Progress bars."""

import io
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(items: Iterable[Any] | None = None, *, shown: bool, **style: Any) -> "tqdm[Any]":
    """A tqdm bar on standard error, unless that is a file or a pipe. `style` is passed to tqdm.

    tqdm's own test accepts only terminals, so it would hide the bar in a notebook.
    """
    is_redirected = isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty()
    return tqdm(items, disable=not shown or is_redirected, **style)
