"""Scratch space for agents that threads may share."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Scratch = TypeVar("Scratch")


class ScratchPool(Generic[Scratch]):
    """Lends each caller scratch space that no other is using. A pickle or a copy of it is empty.

    Unlike thread-local storage, it keeps what was worked out when a server changes threads.
    """

    def __init__(self) -> None:
        self._idle: list[Scratch] = []  # `pop` and `append` are atomic

    @contextlib.contextmanager
    def borrow(self, make: Callable[[], Scratch]) -> Iterator[Scratch]:
        """The scratch space that was last given back or, if all are in use, a new one."""
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = None
        if scratch is None:  # not in the handler, which would show in any error from `make`
            scratch = make()
        try:
            yield scratch
        finally:
            self._idle.append(scratch)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ScratchPool, ()
