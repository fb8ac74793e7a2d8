"""Start-up time, and how time and memory grow."""

import os
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator

from icegames.envs import Batch, Setup
from icegames.envs.common.errors import import_extra
from icegames.scripts.benchmark.paths import batch_steps
from icegames.scripts.benchmark.timing import Burst, Effort, Figure, rates

# Options for a board of the default size, and for one with ten times the squares.
_BOARDS: dict[str, list[dict[str, object]]] = {
    "ice_dice": [{"board": "generated", "board_size": side} for side in (13, 41)],
    "glacier_collapse": [{"size": 16}, {"size": [50, 51]}],
}

_FIRST_STEP = """
import sys, time
began = time.perf_counter()
from icegames.envs import GameEnv, make_setup
env = GameEnv(make_setup(sys.argv[1]))
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - began)
"""


def start_up(setup: Setup, effort: Effort) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="icegames-") as cache:
        command = [sys.executable, "-c", _FIRST_STEP, setup.id]
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, *warm = (
            float(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)
            for _ in range(1 + effort.rounds)
        )
    yield Figure(setup.name, "import to first step, cold cache", cold, "s")
    yield Figure(setup.name, "import to first step, warm cache", statistics.median(warm), "s")


def growth(setup: Setup, effort: Effort) -> Iterator[Figure]:
    name, games = setup.name, effort.games
    few, many = (batch_steps(setup, count, copy=False) for count in (games, 10 * games))
    yield Figure(name, "time for 10x the games", 10 * _slowdown(few, many, effort), "x")
    used = [_bytes_used(setup, count) for count in (games, 10 * games)]
    yield Figure(name, "memory for 10x the games", used[1] / used[0], "x")
    # A difference, since each thread also reserves a cache of a fixed size.
    yield Figure(name, "memory a game", (used[1] - used[0]) / (9 * games), "bytes")
    small, large = (batch_steps(setup.with_options(**o), games, copy=False) for o in _BOARDS[name])
    yield Figure(name, "time for 10x the squares", _slowdown(small, large, effort), "x")

    memory, step = import_extra("psutil", "bench").Process().memory_info, few
    before = memory().rss
    for _ in range(effort.long_run // games):
        step()
    gain = (memory().rss - before) / 2**20
    yield Figure(name, f"memory gained over {effort.long_run:,} steps", gain, "MiB")


def _slowdown(quick: Burst, slow: Burst, effort: Effort) -> float:
    return statistics.median(one / other for one, other in rates((quick, slow), effort))


def _bytes_used(setup: Setup, games: int) -> int:
    tracemalloc.start()
    try:
        batch = Batch(setup, games, seed=0, copy=False)
        batch.reset()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
