"""How much a search may do for one move, and the clock that holds it to that."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import require, whole_number

MAX_SIMULATIONS = 10_000_000
MAX_SECONDS = 600

_CHUNK = 1024  # simulations between chances for Ctrl-C
_POLL_SECONDS = 0.001  # between looks at the clock


class Budget(NamedTuple):
    simulations: int
    seconds: float | None = None


def checked_budget(simulations: Any, seconds: Any, default: Budget) -> Budget:
    """The budget that a user asked for, or `default` if both are None."""
    if seconds is not None:
        require(simulations is None, "Give search simulations or seconds, not both.")
        is_number = isinstance(seconds, float | np.floating) or whole_number(seconds) is not None
        if not (is_number and 0 < seconds <= MAX_SECONDS):
            raise IceGamesError(
                f"seconds is a number above 0 and up to {MAX_SECONDS}; got {brief(seconds)}."
            )
        return Budget(MAX_SIMULATIONS, float(seconds))
    if simulations is None:
        return default
    if not 1 <= (count := whole_number(simulations) or 0) <= MAX_SIMULATIONS:
        raise IceGamesError(
            f"simulations is a whole number from 1 to {MAX_SIMULATIONS:,}; "
            f"got {brief(simulations)}."
        )
    return Budget(count)


class Clock:
    """What is left of one move's budget. It starts when it is made."""

    def __init__(self, budget: Budget) -> None:
        self.simulations = budget.simulations
        self._deadline = time.perf_counter() + (budget.seconds or math.inf)

    @property
    def is_late(self) -> bool:
        return time.perf_counter() > self._deadline

    def spend(self, simulate: Callable[[int], object], arms: int = 1, shares: int = 1) -> None:
        """Spend one of `shares` equal parts of what is left, on calls of `simulate(count)`.

        It goes in rounds of one simulation for each of `arms`, and always makes one round.
        """
        began, is_timed = time.perf_counter(), self._deadline < math.inf
        seconds, rounds = (self._deadline - began) / shares, self.simulations // shares // arms
        done, step = 0, 1 if is_timed else max(_CHUNK // arms, 1)
        while step := min(step, max(rounds, 1) - done):
            simulate(step * arms)
            done += step
            if is_timed:
                spent = max(time.perf_counter() - began, 1e-9)
                left, pace = seconds - spent, spent / done
                # The first rounds may be unusually quick, so a step at most doubles the count.
                step = min(done, math.ceil(min(left, _POLL_SECONDS) / pace)) if left > pace else 0
        self.simulations -= done * arms
