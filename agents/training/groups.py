"""Runs that differ only by seed, or in what cannot change their results, taken together."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.evaluation.expert_versions import takes_default
from icegames.agents.training.config import Config
from icegames.agents.training.curves import PANELS, PROGRESS, Row, read_curve, task_in_words
from icegames.agents.training.opponents import opponent_spec
from icegames.agents.training.run_folder import CONFIG, stored_config
from icegames.agents.training.statistics import interquartile_mean
from icegames.agents.training.task_runs import TASK_RUN
from icegames.agents.training.td import rollouts_per_update
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import unknown
from icegames.envs.common.validation import require

_MOST_POINTS = 200  # of a group's curve


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    rows: list[Row]

    @property
    def task(self) -> str:
        return task_in_words(self.config.setup(), self.config.reports.opponent)

    @property
    def is_finished(self) -> bool:
        return self.config.is_spent(self.rows)


@dataclass(frozen=True)
class Group:
    name: str
    settings: dict[str, Any]  # those that tell it from other groups
    runs: list[Run]  # without the unfinished ones, unless none is finished

    def scores(self, measure: str) -> Array:
        """The last value of a column of `progress.csv`, for each run."""
        for run in self.runs:
            if measure not in run.rows[-1]:
                raise unknown(f"measure of {run.folder}:", measure, run.rows[-1])
        return np.array([run.rows[-1][measure] for run in self.runs])

    def curve(self, axis: str) -> list[Row]:
        if len(self.runs) == 1:
            return self.runs[0].rows
        curves = [run.rows for run in self.runs]
        return [row for column in PANELS for row in middle_curve(curves, axis, column)]


def middle_curve(curves: Sequence[Sequence[Row]], axis: str, column: str) -> list[Row]:
    """One column's interquartile means along `axis`, where all the runs have it.

    The bounds are its interval or, with too few runs, their range.
    """
    lines = [np.array(sorted((r[axis], r[column]) for r in c if column in r)).T for c in curves]
    if not (lines and all(line.size for line in lines)):
        return []
    points, rows = np.unique(np.concatenate([x for x, _ in lines])), []
    first, last = max(x[0] for x, _ in lines), min(x[-1] for x, _ in lines)
    points = points[(first <= points) & (points <= last)]
    for point in points[:: -(len(points) // _MOST_POINTS + 1)][::-1].tolist():
        scores = np.array([np.interp(point, *line) for line in lines])
        mean = interquartile_mean(scores)
        low = scores.min() if mean.low is None else mean.low
        high = scores.max() if mean.high is None else mean.high
        rows.append({axis: point, column: mean.mean, f"{column}_low": low, f"{column}_high": high})
    return rows


def run_folders(folders: Iterable[Path]) -> list[Path]:
    """Each folder is a run, or holds runs at any depth."""
    found: dict[Path, Path] = {}
    for folder in folders:
        require(folder.is_dir(), f"There is no run folder at {folder}.")
        runs = list(_runs_in(folder))
        require(
            runs,
            f"{folder} holds no run with a report. Give what `train`, `sweep` or `task.log` wrote.",
        )
        found |= {run.resolve(): run for run in runs}
    return list(found.values())


def read_runs(folders: Iterable[Path]) -> list[Run]:
    return [Run(folder, stored_config(folder), read_curve(folder)) for folder in folders]


def _runs_in(folder: Path) -> Iterator[Path]:
    is_ours = (folder / CONFIG).is_file() and (folder / PROGRESS).is_file()
    if is_ours or (folder / TASK_RUN).is_file():
        yield folder
        return
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.is_symlink():
            yield from _runs_in(inner)


def grouped(runs: Sequence[Run], by_time: bool = False) -> list[Group]:
    """Groups are named by the settings in which they differ from other groups of their game.

    With `by_time`, the runs' seconds are to be compared, so what changes only their speed counts.
    """
    alike: dict[tuple[str, bytes], list[Run]] = {}
    for run in runs:
        settings = deciding_settings(run.config, by_time)
        # The fingerprint stands for the options, since a board may be named or written out.
        learning = {k: v for k, v in settings.items() if not k.startswith("options.")}
        key = json.dumps(learning, sort_keys=True), run.config.setup().fingerprint
        alike.setdefault(key, []).append(run)
    configs, groups = [members[0].config for members in alike.values()], []
    for config, members in zip(configs, alike.values(), strict=True):
        others = [c.flat(all_sections=True) for c in configs if c.game == config.game]
        settings = {
            name: value
            for name, value in deciding_settings(config, by_time).items()
            if any(other.get(name) != value for other in others)
            or (name == "game" and len(others) < len(configs))
        }
        name = ", ".join(f"{name}={short_value(value)}" for name, value in settings.items())
        finished = [run for run in members if run.is_finished]
        groups.append(Group(name or config.algorithm, settings, finished or members))
    return groups


def deciding_settings(config: Config, by_time: bool) -> dict[str, Any]:
    """The settings, less the seed and those that cannot change the run's last report."""
    ignored = {"seed", "reports.final_games"}
    setup, opponents = config.setup(), [*config.self_play.opponents, config.reports.opponent]
    if not any(takes_default(opponent_spec(opponent), setup) for opponent in opponents):
        ignored.add("expert_version")
    if config.steps and not by_time:  # a run of so many minutes learns more if it is faster
        ignored.add("reports.exploit")
        if config.algorithm == "td":  # torch's sums, and so PPO's weights, depend on the threads
            ignored.add("threads")
        if config.algorithm == "ppo" or rollouts_per_update(config) == config.td.rollouts:
            ignored.add("reports.count")
    return {name: value for name, value in config.flat().items() if name not in ignored}


def short_value(value: object) -> str:
    """A long value, such as a board's rows, gets a few digits that tell it from others."""
    text = value if isinstance(value, str) else json.dumps(value)
    digits = hashlib.sha256(ascii(text).encode()).hexdigest()[:4]
    return text if len(text) <= 50 else f"…{text[-20:]} ({digits})"
