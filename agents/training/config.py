"""Training settings. `configs/presets/defaults.toml` says what each one means."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import Field

from icegames.agents.networks.spec import NetworkSpec
from icegames.agents.networks.stored import CARD
from icegames.agents.registry import is_run, split_settings
from icegames.envs import Setup, make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.files import (
    StrPath,
    check_format,
    locate,
    read_toml,
    shipped_names,
    shipped_path,
)
from icegames.envs.common.validation import Checked, require, validated

FORMAT, VERSION = "icegames-config", 1

Share = Annotated[float, Field(ge=0, le=1)]
Schedule = Annotated[list[Share], Field(min_length=2, max_length=2)]  # its first and last value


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


class Reports(Checked):
    count: int = Field(ge=1, le=10_000)
    opponent: str
    games: int = Field(ge=1, le=1_000_000)
    final_games: int = Field(ge=0, le=1_000_000)
    exploit: bool


class Config(Checked):
    game: str
    steps: int = Field(ge=1, le=10**12)
    seed: int = Field(ge=0, lt=2**32)
    device: str
    threads: int = Field(ge=1, le=256)
    options: dict[str, Any]
    network: NetworkSpec
    learning: Learning
    self_play: SelfPlay
    reports: Reports

    def setup(self) -> Setup:
        return make_setup(self.game, **self.options)

    def stored(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": VERSION, **self.model_dump()}

    def toml(self) -> str:
        return tomli_w.dumps(self.stored())


def load_config(game: str, source: StrPath | None, overrides: Mapping[str, Any]) -> Config:
    """The defaults, changed by the game's preset, `source` (a preset or file) and `overrides`."""
    default = make_setup(game)
    presets = [name for name in ("defaults", default.name) if name in shipped_names("presets")]
    settings: dict[str, Any] = {}
    for path in (shipped_path("presets", name) for name in presets):
        settings = merged(settings, _read(path))
    if source is not None:
        settings = merged(settings, read_config(source))
    named = settings.setdefault("game", game)
    require(
        isinstance(named, str) and make_setup(named).name == default.name,
        f"That config is for {brief(named)}, not {brief(game)}.",
    )
    return resolved(merged(settings, overrides) | ({"game": game} if game == default.id else {}))


def read_config(source: StrPath) -> dict[str, Any]:
    return _read(locate(source, "presets", "preset"))


def resolved(settings: Mapping[str, Any]) -> Config:
    """Check settings, and spell out the game's version and all its options."""
    config = validated(Config, settings, "setting")
    setup = config.setup()
    opponents = {_anywhere(name): share for name, share in config.self_play.opponents.items()}
    spelled_out = {
        "game": setup.id,
        "options": setup.option_values(),
        "self_play": config.self_play.model_copy(update={"opponents": opponents}),
        "reports": config.reports.model_copy(
            update={"opponent": _anywhere(config.reports.opponent)}
        ),
    }
    return config.model_copy(update=spelled_out)


def _anywhere(agent: str) -> str:
    """A run's folder as an absolute path, so that training can be resumed from any folder."""
    name = split_settings(agent)[0]
    if not is_run(name) or not Path(name, CARD).is_file():
        return agent
    return str(Path(name).resolve()) + agent.removeprefix(name)


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Change settings one by one in each section. A table such as `opponents` is one setting."""
    result = dict(settings)
    for name, value in changes.items():
        both_sections = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        result[name] = {**result[name], **value} if both_sections else value
    return result


def _read(path: Path) -> dict[str, Any]:
    settings = {"format": FORMAT, "version": 1} | read_toml(path, "config")
    check_format(settings, FORMAT, VERSION, path)
    del settings["format"], settings["version"]
    if isinstance(options := settings.get("options"), dict):
        for name, value in options.items():  # a file beside the config is found from anywhere
            if isinstance(value, str) and "." in value and os.path.isfile(path.parent / value):  # noqa: PTH113
                options[name] = str(path.parent / value)
    return settings
