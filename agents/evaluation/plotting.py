"""Matplotlib, for pictures that go to files. It is slow to import, so import this late."""

import contextlib
import os
import sys

from icegames.envs.common.errors import import_extra

# A program started from a notebook inherits its backend. Matplotlib refuses to load if that one
# is not installed here, although a `Figure` that is only saved needs none.
_backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
try:
    import_extra("matplotlib", "plots")  # only the light install lacks it
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter
finally:
    if _backend:
        os.environ["MPLBACKEND"] = _backend
if _backend:
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend  # for the user's own plots

__all__ = ["Axes", "Figure", "PercentFormatter", "matplotlib"]
