"""What a user gives as an agent, parsed: its kind, its settings, and the files that it needs."""

import contextlib
import io
import json
import os
import re
import types
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

import cloudpickle
import tomli

from icegames.agents.networks.stored import CARD
from icegames.agents.players.mixture import are_weights
from icegames.agents.players.stored import is_users
from icegames.envs.common.errors import IceGamesError, brief, require_torch
from icegames.envs.common.validation import require

SB3_PREFIX, CHAT_PREFIX, ONNX_SUFFIX = "sb3:", "chat:", ".onnx"
_FACTORY = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_MAX_COLONS = 32
_CHAT_PACE = ("concurrency", "timeout", "server_retries")  # settings that change no result
_EXPERT_SETTINGS = {"simulations", "seconds", "network", "version"}  # which no run takes


class Kind(Enum):
    BUILT_IN = auto()
    RUN = auto()  # any folder; only one with a card can play
    ONNX = auto()
    SB3 = auto()
    CHAT = auto()
    STATISTICS = auto()  # the file that an SB3 model's `normalize` names
    FACTORY = auto()  # `module:name`
    UNKNOWN = auto()  # other text, such as the path of a file that is gone
    OBJECT = auto()
    MIXTURE = auto()  # `inner` holds its members, and `settings` their weights


@dataclass(frozen=True, eq=False)
class Spec:
    """An agent that is yet to be made. `str(spec)` is the text that it was parsed from.

    Attributes:
        kind: What the name meant, on this disk, when it was parsed.
        given: The text or the object.
        name: The text without its settings: "search" in "search:simulations=600,guide=runs/a".
        settings: By key, each read as a TOML value or else as text.
        inner: The settings that are text, parsed in turn: each may name an agent or a file.
    """

    kind: Kind
    given: Any
    name: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    inner: Mapping[str, "Spec"] = field(default_factory=dict)

    @staticmethod
    def parse(agent: object, built_in: Container[str], keywords: Iterable[str] = ()) -> "Spec":
        """Parse whatever `make_agent` takes.

        Args:
            agent: Text, a path, an object, or a dict of those and their weights.
            built_in: The names of the built-in agents.
            keywords: The names of any settings that are given apart from the text.
        """
        if isinstance(agent, Spec):
            return agent
        if isinstance(agent, Mapping):
            require(
                are_weights(list(agent.values())),
                f"A mixture is a dict of agents and their weights, from 0 up; got {brief(agent)}.",
            )
            pairs = {str(i): pair for i, pair in enumerate(agent.items())}
            members = {key: Spec.parse(member, built_in) for key, (member, _) in pairs.items()}
            return Spec(Kind.MIXTURE, None, "", {k: w for k, (_, w) in pairs.items()}, members)
        if not isinstance(agent, str | os.PathLike):
            return Spec(Kind.OBJECT, agent)
        text = os.fspath(agent)
        require(text.count(":") <= _MAX_COLONS, f"The agent {brief(text)} nests too many others.")
        kind, found = _kind_of(text, built_in, keywords), re.fullmatch(r"(.+?):(\w+=.*)", text)
        # A real path may look as if it had settings.
        if kind not in (Kind.UNKNOWN, Kind.CHAT) or not found:
            return Spec(kind, text, text)
        settings = _settings_in(found[2])
        kind = _kind_of(found[1], built_in, [*settings, *keywords])
        if kind is Kind.CHAT:
            return Spec(kind, text, found[1], settings)
        inner = {k: Spec.parse(v, built_in) for k, v in settings.items() if isinstance(v, str)}
        if kind is Kind.SB3 and "normalize" in inner and _is_file(file := settings["normalize"]):
            inner["normalize"] = Spec(Kind.STATISTICS, file, file)
        return Spec(kind, text, found[1], settings, inner)

    def __str__(self) -> str:
        return self.as_sum(str) if self.kind is Kind.MIXTURE else str(self.given)

    @property
    def label(self) -> str:
        """`str(self)`, less the settings that a user may need to change before resuming."""
        if self.kind is not Kind.CHAT:
            return str(self)
        typed = re.split(r",(?=\w+=)", str(self).removeprefix(self.name)[1:])
        kept = ",".join(each for each in typed if each.partition("=")[0] not in _CHAT_PACE)
        return f"{self.name}:{kept}" if kept else self.name

    def as_sum(self, name: Callable[["Spec"], str]) -> str:
        """A mixture in words, such as "0.5 walker + 0.5 greedy"."""
        return " + ".join(f"{float(self.settings[k]):g} {name(s)}" for k, s in self.inner.items())

    @property
    def path(self) -> str:
        """Where its run or file lies, as the user wrote that."""
        return self.name.removeprefix(SB3_PREFIX)

    @property
    def file(self) -> Path:
        return Path(self.path).expanduser()  # a shell leaves `~` as it is after a prefix

    @property
    def has_card(self) -> bool:
        return self.kind is Kind.RUN and Path(self.name, CARD).is_file()

    def parts(self, but_not_in: Kind | None = None) -> Iterator["Spec"]:
        """Itself, and all that its settings name, at any depth."""
        yield self
        if self.kind is not but_not_in:
            for inner in self.inner.values():
                yield from inner.parts(but_not_in)

    def runs(self) -> list[str]:
        """The run folders that it needs: itself, or a setting such as `search:guide=runs/a`."""
        folders = (part for part in self.parts() if part.kind is Kind.RUN)
        return [folder.name for folder in folders if folder is self or folder.has_card]

    def files(self) -> list["Spec"]:
        """The models and statistics that it needs. A factory opens its own."""
        kinds = (Kind.ONNX, Kind.SB3, Kind.STATISTICS)
        return [part for part in self.parts(but_not_in=Kind.FACTORY) if part.kind in kinds]

    def modules(self) -> Iterator[str]:
        """The names of the modules that define it."""
        for part in self.parts(but_not_in=Kind.FACTORY):
            if part.kind is Kind.FACTORY:
                yield part.name.partition(":")[0]
            elif part.kind is Kind.OBJECT:
                yield from _modules_in(part.given)
            elif part.kind is Kind.SB3:
                require_torch("An SB3 model")
                from icegames.agents.players.models.sb3 import load_model

                with contextlib.suppress(IceGamesError):  # making the agent will say what is wrong
                    yield from _modules_in(load_model(part.file).policy)

    def moved(self, places: Mapping[str, str]) -> "Spec":
        """The same agent, with each of its paths that is a key of `places` replaced."""
        if self.kind is Kind.OBJECT or not any(part.path in places for part in self.parts()):
            return self
        inner = {key: spec.moved(places) for key, spec in self.inner.items()}
        if self.kind is Kind.MIXTURE:
            return replace(self, inner=inner)
        name = self.name.removesuffix(self.path) + places.get(self.path, self.path)
        settings = {**self.settings, **{key: str(spec) for key, spec in inner.items()}}
        return replace(self, given=_text(name, settings), name=name, settings=settings, inner=inner)

    def with_name(self, name: object) -> str:
        """The text for another run or file, with these settings as they were typed."""
        return f"{name}{str(self).removeprefix(self.name)}"


def is_onnx(name: str) -> bool:
    return name.lower().endswith(ONNX_SUFFIX)


def _is_file(path: str) -> bool:
    return os.path.isfile(os.path.expanduser(path))  # noqa: PTH111, PTH113  Path raises on odd text


def _kind_of(name: str, built_in: Container[str], settings: Iterable[str]) -> Kind:
    if name.startswith(SB3_PREFIX):
        if _is_file(name.removeprefix(SB3_PREFIX)):
            return Kind.SB3
    elif is_onnx(name) and _is_file(name):
        return Kind.ONNX
    if name in built_in:
        # Users' runs were called "expert" before the agent was, and they keep that name.
        may_be_run = name == "expert" and _EXPERT_SETTINGS.isdisjoint(settings)
        return Kind.RUN if may_be_run and Path(name, CARD).is_file() else Kind.BUILT_IN
    if os.path.isdir(name):  # noqa: PTH112
        return Kind.RUN
    if name.startswith(CHAT_PREFIX) and not (_FACTORY.fullmatch(name) and is_users(name)):
        return Kind.CHAT
    return Kind.FACTORY if _FACTORY.fullmatch(name) else Kind.UNKNOWN


def _settings_in(text: str) -> dict[str, Any]:
    settings = {}
    for setting in re.split(r",(?=\w+=)", text):
        key, _, value = setting.partition("=")
        try:
            settings[key] = tomli.loads(f"value = {value}")["value"]
        except (ValueError, RecursionError):
            settings[key] = value
    return settings


def _text(name: str, settings: Mapping[str, Any]) -> str:
    """Journals and checkpoints hold such text, so its form must not change."""
    written = ",".join(f"{key}={json.dumps(value)}" for key, value in settings.items())
    return f"{name}:{written}" if written else name


def _modules_in(agent: object) -> list[str]:
    """Those of all the classes and functions in an object, such as a model's own layers."""
    names = {type(agent).__module__}

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> None:
            if isinstance(part, type | types.FunctionType) and part.__module__:
                names.add(part.__module__)

    with contextlib.suppress(Exception):  # sending it will say what is wrong
        Finder(io.BytesIO()).dump(agent)
    return sorted(names)
