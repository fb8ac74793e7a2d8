"""Timing two things in turns, so that a busy moment of the machine hits both."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

# Does a few milliseconds of work, and returns its steps and the seconds that count.
Burst = Callable[[], tuple[int, float]]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float  # for each side in each round
    games: int  # in a batch
    long_run: int  # steps over which memory is watched


FULL = Effort(rounds=5, seconds=0.6, games=4096, long_run=10_000_000)
QUICK = Effort(rounds=1, seconds=0.05, games=256, long_run=50_000)


@dataclass(frozen=True)
class Ratio:
    """Our speed over the peer's: the median of the rounds, the lowest and the highest."""

    game: str
    path: str
    peer: str
    steps_a_second: float
    peer_steps_a_second: float
    ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class Figure:
    game: str
    name: str
    value: float
    unit: str


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    began = time.perf_counter()
    result = work()
    return result, time.perf_counter() - began


def rates(bursts: tuple[Burst, ...], effort: Effort) -> list[tuple[float, ...]]:
    """The steps a second of each burst, in each round."""
    for burst in bursts:
        burst()  # compiles
    return [tuple(_rate(burst, effort.seconds) for burst in bursts) for _ in range(effort.rounds)]


def compare(game: str, path: str, ours: Burst, peer: str, theirs: Burst, effort: Effort) -> Ratio:
    rounds = rates((ours, theirs), effort)
    ratios = [own / other for own, other in rounds]
    own, other = map(statistics.median, zip(*rounds, strict=True))
    return Ratio(game, path, peer, own, other, statistics.median(ratios), min(ratios), max(ratios))


def _rate(burst: Burst, seconds: float) -> float:
    steps, counted, deadline = 0, 0.0, time.perf_counter() + seconds
    while not steps or time.perf_counter() < deadline:
        done, took = burst()
        steps, counted = steps + done, counted + took
    return steps / counted
