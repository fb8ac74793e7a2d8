"""Training settings. `configs/presets/defaults.toml` says what each one means."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BeforeValidator, Field

from icegames.agents.networks.spec import NetworkSpec, ValueSpec
from icegames.agents.networks.stored import read_card
from icegames.agents.players.value.shipped import FIRST_VERSION, checked_version, default_version
from icegames.agents.registry import parse
from icegames.agents.tasks.definitions import task_named
from icegames.envs import Setup, make_setup
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import (
    SIZE_LIMIT,
    StrPath,
    check_format,
    locate,
    read_toml,
    shipped_names,
    shipped_path,
)
from icegames.envs.common.validation import Checked, require, validated
from icegames.envs.core.registry import changed_options
from icegames.envs.core.setup import LEARNING_AIDS

FORMAT, VERSION = "icegames-config", 3

# Each algorithm, and the sections that only it reads.
_OWN_SECTIONS = {"ppo": ("network", "learning", "self_play"), "td": ("td",)}
# What the configs of version 1 lack. Their runs take it from defaults.toml.
_SINCE_VERSION_2 = ("algorithm", "td")
# What the [td] of version 2 lacks, and the values that its runs had.
_TD_SINCE_VERSION_3 = {"inputs_version": 1, "gamma": 1.0}
_LENGTHS = ("steps", "minutes")  # a run has one or the other
_STORED_BYTES = 2**28  # a run's config holds the boards of all its variants

Source = StrPath | Mapping[str, Any]  # a preset's name, a TOML file, or what such a file holds
Share = Annotated[float, Field(ge=0, le=1)]
# A setting's values at the start and the end of a run, or one number for both.
Schedule = Annotated[
    list[Share],
    Field(min_length=2, max_length=2),
    BeforeValidator(lambda value: [value] * 2 if type(value) in (int, float) else value),
]


class Learning(Checked):
    games: int = Field(ge=1, le=65_536)
    rollout: int = Field(ge=2, le=4096)
    minibatch: int = Field(ge=2)
    epochs: int = Field(ge=1, le=100)
    gamma: Share
    gae_lambda: Share
    clip_range: float = Field(gt=0, le=1)
    value_weight: float = Field(ge=0, le=100)
    learning_rate: Schedule
    entropy: Schedule
    shaping: float = Field(ge=0, le=100)
    shaping_until: float = Field(gt=0, le=1)


class SelfPlay(Checked):
    opponents: dict[str, Annotated[float, Field(ge=0)]]
    pool_size: int = Field(ge=1, le=100)
    remember_every: int = Field(ge=1)


class TD(Checked):
    width: int = Field(ge=32, le=1024, multiple_of=32)
    depth: int = Field(ge=1, le=8)
    inputs_version: int = Field(ge=1)
    actors: int = Field(ge=1, le=1024)
    rollout: int = Field(ge=1, le=65_536)
    rollouts: int = Field(ge=1, le=65_536)
    minibatch: int = Field(ge=1)
    rolls: int = Field(ge=1, le=4096)
    gamma: Share
    trace_decay: Share
    learning_rate: Schedule
    explore: Schedule
    explore_opening: Share
    variants: list[dict[str, Any]] = Field(max_length=1024)


class Reports(Checked):
    count: int = Field(ge=1, le=10_000)
    opponent: str
    games: int = Field(ge=1, le=1_000_000)
    final_games: int = Field(ge=0, le=1_000_000)
    exploit: bool


class Config(Checked):
    game: str
    task: str | None = None  # of a suite; it fixes the game and the options
    algorithm: Literal["ppo", "td"]
    steps: int | None = Field(None, ge=1, le=10**12)
    minutes: float | None = Field(None, gt=0, le=10**6)
    seed: int = Field(ge=0, lt=2**32)
    device: str
    threads: int = Field(ge=0, le=256)
    init: str | None = None
    policy: str | None = None  # only a name: `train` must be handed the class
    expert_version: int = Field(default_factory=default_version, ge=1)
    options: dict[str, Any]
    network: NetworkSpec
    learning: Learning
    self_play: SelfPlay
    td: TD
    reports: Reports

    def setup(self) -> Setup:
        require(
            self.options.keys().isdisjoint(LEARNING_AIDS),
            "A run sets network.view, learning.shaping and learning.gamma, not such options.",
        )
        return make_setup(self.game, **self.options)

    def budget(self) -> tuple[str, float]:
        """The column of the reports that ends the run, and the value at which it does."""
        return ("seconds", 60 * self.minutes) if self.minutes else ("steps", self.steps or 0)

    def is_spent(self, reports: Sequence[Mapping[str, float]]) -> bool:
        unit, budget = self.budget()
        return bool(reports) and reports[-1][unit] >= budget

    def flat(self, all_sections: bool = False) -> dict[str, Any]:
        """The settings under the names that `--set` takes; by default, not other algorithms'."""
        others = [s for name, own in _OWN_SECTIONS.items() if name != self.algorithm for s in own]
        left_out = set(() if all_sections else others)
        flat: dict[str, Any] = {}
        for name, value in self.model_dump(exclude=left_out, exclude_none=True).items():
            is_section = isinstance(value, dict)
            flat |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
        return flat

    def agents(self) -> list[str]:
        """The opponents and the run to start from."""
        return [*self.self_play.opponents, self.reports.opponent, *filter(None, [self.init])]

    def with_agents(self, change: Callable[[str], str]) -> "Config":
        """A copy in which each agent that is named has gone through `change`."""
        opponents = {change(name): share for name, share in self.self_play.opponents.items()}
        changes = {
            "init": self.init and change(self.init),
            "self_play": self.self_play.model_copy(update={"opponents": opponents}),
            "reports": self.reports.model_copy(update={"opponent": change(self.reports.opponent)}),
        }
        return self.model_copy(update=changes)

    def stored(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": VERSION, **self.model_dump(exclude_none=True)}

    def toml(self) -> str:
        return tomli_w.dumps(self.stored())


def load_config(
    game: str | None,
    source: Source | None,
    overrides: Mapping[str, Any],
    earlier: Mapping[str, Any] | None = None,
) -> Config:
    """The defaults, changed by the game's presets, `earlier`, `source` and `overrides`.

    `earlier` holds what the presets meant when a sweep began. `game` may be left to a task.
    """
    given = {} if source is None else read_config(source)
    game = game_of(game, merged(given, overrides))
    default = make_setup(game)
    named = given.get("game", game)
    require(
        isinstance(named, str) and make_setup(named).name == default.name,
        f"That config is for {brief(named)}, not {brief(game)}.",
    )
    given = merged(given, overrides) | ({"game": game} if game == default.id else {})
    if given.get("task") is not None:
        given = merged({"options": task_named(given["task"]).training_setup.option_values()}, given)
    if isinstance(init := given.get("init"), str | os.PathLike):
        shape = _shaped_like(Path(init), default)
        given = merged(shape, given)
        require(
            given["algorithm"] == shape["algorithm"],
            f"The run {init} is {shape['algorithm']}'s, so {brief(given['algorithm'])} cannot "
            "start from it.",
        )
    shipped: dict[str, Any] = {"game": game}
    chosen = given.get("algorithm")
    for name in ("defaults", default.name, f"{chosen}", f"{default.name}_{chosen}"):
        if name in shipped_names("presets"):
            shipped = merged(shipped, _read(shipped_path("presets", name)))
    shipped = merged(shipped, earlier or {})
    config = resolved(merged(shipped, given)).with_agents(with_absolute_paths)
    checked_version(config.expert_version)
    for algorithm, sections in _OWN_SECTIONS.items():
        for name in sections if algorithm != config.algorithm else ():
            require(
                merged(shipped, given)[name] == shipped[name],
                f"The settings in [{name}] are for {algorithm}, and this run uses "
                f"{config.algorithm}. Leave them out.",
            )
    return config


def game_of(game: str | None, settings: Mapping[str, Any]) -> str:
    """The game that is named, or else that of the settings or of their task."""
    if settings.get("task") is None:
        game = game or settings.get("game")
        require(game, "Name a game, or give a task with --task.")
        return str(game)
    task = task_named(settings["task"])
    require(
        game is None or make_setup(game).name == task.setup.name,
        f"The task {task.name} plays {task.setup.name}, not {game}. Leave the game out.",
    )
    return task.game


def _shaped_like(run: Path, setup: Setup) -> dict[str, Any]:
    """The settings that give a new run the network of another."""
    trained_for, network = read_card(run)
    require(trained_for.id == setup.id, f"The run {run} plays {trained_for.id}, not {setup.id}.")
    if isinstance(network, ValueSpec):
        td = network.model_dump(include={"width", "depth", "inputs_version"})
        return {"algorithm": "td", "td": td}
    shape = network.model_dump(include=set(NetworkSpec.model_fields))
    return {"algorithm": "ppo", "network": shape}


def read_config(source: Source) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return _without_header(source, "The config")
    return _read(locate(source, "presets", "preset"))


def read_stored(path: Path) -> Config:
    """The config that a run wrote, in any version."""
    defaults = _read(shipped_path("presets", "defaults"))
    lacking = {name: defaults[name] for name in _SINCE_VERSION_2}
    return resolved(lacking | {"expert_version": FIRST_VERSION} | _read(path, _STORED_BYTES))


def resolved(settings: Mapping[str, Any]) -> Config:
    """Check settings, and spell out the game's version, its options and their files."""
    config = validated(Config, settings, "setting")
    require((config.steps is None) != (config.minutes is None), "Give either steps or minutes.")
    setup = config.setup()
    variants = [_with_file_contents(variant, setup) for variant in config.td.variants]
    if task := config.task and task_named(config.task):
        require(
            setup.fingerprint == task.training_setup.fingerprint,
            f"The task {task.name} trains on {task.training_setup.in_words()}, not on "
            f"{setup.in_words()}. Leave out the options, or the task.",
        )
    spelled_out = {
        "game": setup.id,
        "task": task.name if task else None,
        "init": config.init and str(Path(config.init).resolve()),
        "options": setup.option_values(),
        "td": config.td.model_copy(update={"variants": variants}),
    }
    return config.model_copy(update=spelled_out)


def _with_file_contents(variant: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """The variant, with the lines of each board or crack file in place of its path."""
    files = [name for name, value in variant.items() if _names_a_file(name, value, setup)]
    # Runs from before 0.2.0 hold paths, and must open without the files. td reports a bad variant.
    with contextlib.suppress(IceGamesError):
        values = setup.with_options(**variant).option_values() if files else {}
        return variant | {name: values[name] for name in files}
    return variant


def _names_a_file(option: str, value: Any, setup: Setup) -> bool:
    options = setup.options
    is_list = option in options.file_list_options
    return (is_list or option in options.file_options) and any(
        isinstance(item, str | os.PathLike) and item not in options.choices()[option]
        for item in (value if is_list and isinstance(value, list) else [value])
    )


def with_absolute_paths(agent: str) -> str:
    """The agent's run and files in full, so that training can be resumed from any folder."""
    spec = parse(agent)
    spec = spec.moved({part.path: str(part.file.absolute()) for part in spec.files()})
    return spec.with_name(Path(spec.name).resolve()) if spec.has_card else str(spec)


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Change settings one by one in each section. All of `opponents` is one setting."""
    result = dict(settings)
    if any(changes.get(name) is not None for name in _LENGTHS):
        result |= dict.fromkeys(_LENGTHS)
    for name, value in changes.items():
        both_sections = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        if both_sections and name == "options":
            result[name] = changed_options(result[name], value)
        else:
            result[name] = {**result[name], **value} if both_sections else value
    return result


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Settings under names such as "learning.epochs", put into their sections."""
    settings: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.partition(".")
        settings = merged(settings, {section: {name: value} if name else value})
    return settings


def _without_header(data: Mapping[str, Any], source: StrPath) -> dict[str, Any]:
    settings = {"format": FORMAT, "version": 1, **data}
    check_format(settings, FORMAT, VERSION, source)
    td = settings.get("td")
    # A run's config lists every setting, and must still repeat that run. Any other config gets
    # the newer settings from the presets.
    if isinstance(td, Mapping) and td.keys() == TD.model_fields.keys() - _TD_SINCE_VERSION_3.keys():
        settings["td"] = {**td, **_TD_SINCE_VERSION_3}
    del settings["format"], settings["version"]
    return settings


def _read(path: Path, limit: int = SIZE_LIMIT) -> dict[str, Any]:
    settings = _without_header(read_toml(path, "config", limit), path)
    variants = td.get("variants") if isinstance(td := settings.get("td"), dict) else None
    for options in [settings.get("options"), *(variants if isinstance(variants, list) else [])]:
        if isinstance(options, dict):
            options |= {name: _beside(path, value) for name, value in options.items()}
    return settings


def _beside(config: Path, value: Any) -> Any:
    """An option's value, in which a file that lies beside the config gets its path from here."""
    if isinstance(value, list):
        return [item if isinstance(item, list) else _beside(config, item) for item in value]
    is_file = isinstance(value, str) and "." in value and os.path.isfile(config.parent / value)  # noqa: PTH113
    return str(config.parent / value) if is_file else value
