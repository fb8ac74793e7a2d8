"""All the benchmarks, and what they ran on."""

import contextlib
import platform
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from itertools import product
from pathlib import Path

from tqdm import tqdm

from icegames.envs import GameEnv, Setup, make_setup
from icegames.envs.common.errors import MissingExtraError, require_torch
from icegames.envs.common.validation import one_of
from icegames.envs.jit.threads import core_count
from icegames.scripts.benchmark import growth, paths, peers
from icegames.scripts.benchmark.empty_env import EmptyEnv
from icegames.scripts.benchmark.timing import Burst, Effort, Figure, Ratio, compare, rates

_LIBRARIES = (
    "icegames",
    "numpy",
    "numba",
    "torch",
    "gymnasium",
    "pettingzoo",
    "open_spiel",
    "pgx",
    "jax",
)

_VIEWS = {"plain": "", "compact": ", compact"}  # and what each adds to a path's name

Found = Iterator[Ratio | Figure]


@dataclass(frozen=True)
class Results:
    hardware: str
    versions: dict[str, str]
    ratios: list[Ratio] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # a part, and what it lacks


def _aec_against_pettingzoo(setup: Setup, effort: Effort) -> Found:
    ours, theirs = paths.aec_loop(GameEnv(setup)), peers.pettingzoo_connect_four()
    yield compare(setup.name, "AEC loop", ours, "PettingZoo connect_four", theirs, effort)


def _aec_against_open_spiel(setup: Setup, effort: Effort) -> Found:
    name = peers.OPEN_SPIEL_GAMES[setup.name]
    ours = {"AEC loop": paths.aec_loop, "AEC loop, choosing left out": paths.aec_replay}
    for (path, loop), theirs in zip(ours.items(), peers.open_spiel(name), strict=True):
        for view, named in _VIEWS.items():
            burst = loop(GameEnv(setup.with_view(view)))
            yield compare(setup.name, path + named, burst, f"OpenSpiel {name}", theirs, effort)


def _aec_against_the_limit(setup: Setup, effort: Effort) -> Found:
    for view, named in _VIEWS.items():
        ours, theirs = (paths.aec_loop(kind(setup.with_view(view))) for kind in (GameEnv, EmptyEnv))
        yield compare(setup.name, f"AEC loop{named}", ours, "an env with no game", theirs, effort)


def _against_pgx(setup: Setup, effort: Effort) -> Found:
    games = effort.games
    theirs = {name: peers.pgx_steps(name, games) for name in peers.PGX_GAMES}
    ours: dict[str, Burst] = {
        f"batch({games}, copy=False){named}": paths.batch_steps(setup.with_view(view), games, False)
        for view, named in _VIEWS.items()
    }
    ours["playouts"] = paths.playouts(setup, games)
    for (path, burst), (name, peer) in product(ours.items(), theirs.items()):
        yield compare(setup.name, path, burst, f"Pgx {name}", peer, effort)


def _in_jax(setup: Setup, effort: Effort) -> Found:
    from icegames.envs.pgx import make

    games, compact = effort.games // 4, setup.with_view("compact")
    ours, path = peers.scanned_steps(make(compact), games), f"JAX scan({games}), compact"
    theirs = {f"Pgx {name}": peers.scanned_pgx_steps(name, games) for name in peers.PGX_GAMES}
    theirs[f"our batch({games})"] = paths.batch_steps(compact, games, copy=True)
    for name, peer in theirs.items():
        yield compare(setup.name, path, ours, name, peer, effort)


def _against_numpy(setup: Setup, effort: Effort) -> Found:
    games = effort.games
    ours, theirs = paths.batch_steps(setup, games, copy=True), paths.numpy_filling(setup, games)
    yield compare(setup.name, f"batch({games})", ours, "NumPy filling the arrays", theirs, effort)


def _vector(setup: Setup, effort: Effort) -> Found:
    games = effort.games // 4
    ours, theirs = (paths.vector_steps(setup, games, native) for native in (True, False))
    yield compare(setup.name, f"make_vec({games})", ours, "SyncVectorEnv", theirs, effort)


def _planning(setup: Setup, effort: Effort) -> Found:
    for call in ("observation", "action_mask", "key", "copy"):
        rounds = rates((paths.table_calls(setup.with_view("compact"), call),), effort)
        time = 1e6 / statistics.median(rate for (rate,) in rounds)
        yield Figure(setup.name, f"table.{call}(), compact", time, "us")


def _training(setup: Setup, effort: Effort) -> Found:
    require_torch("The benchmark of training")
    from icegames.scripts.benchmark.training import training

    return training(setup, effort)


PARTS: dict[str, Callable[[Setup, Effort], Found]] = {
    "pettingzoo": _aec_against_pettingzoo,
    "open_spiel": _aec_against_open_spiel,
    "limit": _aec_against_the_limit,
    "pgx": _against_pgx,
    "jax": _in_jax,
    "numpy": _against_numpy,
    "vector": _vector,
    "planning": _planning,
    "training": _training,
    "start": growth.start_up,
    "growth": growth.growth,
}


def run_benchmarks(parts: Sequence[str], effort: Effort) -> Results:
    chosen = [one_of("part", part, tuple(PARTS)) for part in parts] or list(PARTS)
    results = Results(_hardware(), _versions())
    work = [(part, make_setup(game)) for part in chosen for game in peers.OPEN_SPIEL_GAMES]
    for part, setup in tqdm(work, "Measuring", leave=False, disable=None):
        try:
            for found in PARTS[part](setup, effort):
                if isinstance(found, Ratio):
                    results.ratios.append(found)
                else:
                    results.figures.append(found)
        except MissingExtraError as error:
            results.skipped[part] = str(error)
    return results


def _hardware() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    return f"{processor}, {core_count()} cores, {platform.system()}"


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
