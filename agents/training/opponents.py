"""A run keeps copies of the runs and models that it plays against, to go on without them."""

from pathlib import Path

from icegames.agents.evaluation.packing import copy_of, fingerprint, pack, unpack
from icegames.agents.networks.stored import CARD
from icegames.agents.players.spec import Spec
from icegames.agents.registry import BUILT_IN, built_in, parse
from icegames.agents.training.config import Config

OPPONENTS = "opponents"


def opponent_spec(agent: str) -> Spec:
    """An agent from a config. Its runs have absolute paths, so `expert` is always the built-in."""
    spec = parse(agent)
    return built_in(agent) if spec.name in BUILT_IN else spec


def keep_opponents(config: Config, folder: Path) -> None:
    opponents = map(opponent_spec, [*config.self_play.opponents, config.reports.opponent])
    unpack(pack(*opponents), folder / OPPONENTS)


def located(agent: str, folder: Path) -> str:
    """The agent, with each run or file that is gone replaced by the copy in `folder`."""
    spec = parse(agent)
    copies = {
        path: str(copy)
        for path in (part.path for part in spec.parts())
        if _is_there(copy := copy_of(path, folder / OPPONENTS)) and not _is_there(Path(path))
    }
    return str(spec.moved(copies))


def following_moves(stored: Config, asked: Config, folder: Path) -> Config:
    """The stored config, with the new place of each run that `asked` names in another place."""
    places = {
        old: new
        for old, new in zip(stored.self_play.opponents, asked.self_play.opponents, strict=False)
        if _has_moved(old, new, folder)
    }
    if stored.init and asked.init and _has_moved(stored.init, asked.init, folder):
        places[stored.init] = asked.init
    return stored.with_agents(lambda spec: places.get(spec, spec))


def _has_moved(old: str, new: str, folder: Path) -> bool:
    if old == new or not pack(new):
        return False
    if pack(found := located(old, folder)):
        return fingerprint(found) == fingerprint(new)
    # With no copy to compare, we trust that the new path holds the same agent.
    before = parse(old)
    return Path(before.path).is_absolute() and before.settings == parse(new).settings


def _is_there(path: Path) -> bool:
    return path.is_file() or (path / CARD).is_file()
