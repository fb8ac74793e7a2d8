"""Holding back Ctrl-C and SIGTERM until what has been learned is saved."""

import signal
import threading
from collections.abc import Callable
from typing import Any, Self


class Interrupts:
    """Within `with`, the two signals wait for `deliver` or for the end of the block.

    A second Ctrl-C stops at once. A second SIGTERM does not, since a scheduler and a wrapper such
    as `timeout` may each send one. Python gives signals only to the main thread, so on any other
    this does nothing.

    Args:
        on_signal: Called as soon as a signal arrives.
    """

    def __init__(self, on_signal: Callable[[], object] = lambda: None) -> None:
        self.pending: set[int] = set()
        self._on_signal = on_signal
        self._earlier_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._hold(signal.SIGINT)
            if signal.getsignal(signal.SIGTERM) is not signal.SIG_IGN:
                self._hold(signal.SIGTERM)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)
        if error is None:
            self.deliver()

    def deliver(self) -> None:
        """Raise `KeyboardInterrupt` or `SystemExit`, or call the program's own SIGTERM handler."""
        pending, self.pending = self.pending, set()
        if signal.SIGINT in pending:
            raise KeyboardInterrupt
        if signal.SIGTERM in pending:
            if not callable(handler := self._earlier_handlers[signal.SIGTERM]):
                raise SystemExit(128 + signal.SIGTERM)  # as shells report that signal
            handler(signal.SIGTERM, None)

    def _hold(self, number: int) -> None:
        if signal.getsignal(number) is not None:  # one that C code has set cannot be put back
            self._earlier_handlers[number] = signal.signal(number, self._note)

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGINT and number in self.pending:
            raise KeyboardInterrupt
        self.pending.add(number)
        self._on_signal()
