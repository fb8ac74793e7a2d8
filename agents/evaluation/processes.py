"""How loky starts and ends our workers. loky is slow to import, so import this late."""

import functools
import os
import signal
import warnings
from typing import Any

from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess


class _Worker(LokyProcess):  # type: ignore[misc]
    def kill(self) -> None:
        """loky calls this where it has neither psutil nor pgrep, but its own fails on POSIX."""
        if self.is_alive():
            os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def worker_context(imports_main: bool) -> Any:
    """A multiprocessing context whose processes import the main module, or do not."""
    # loky warns of that case too, with a traceback for each worker.
    warnings.filterwarnings("ignore", "Failed to kill subprocesses", module="loky")
    context = LokyContext()
    context.Process = functools.partial(_Worker, init_main_module=imports_main)
    return context
