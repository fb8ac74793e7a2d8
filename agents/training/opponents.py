"""A run keeps copies of the runs that it plays against, so that it can go on without them."""

import hashlib
import os
from pathlib import Path

from icegames.agents.evaluation.lineup import run_folders
from icegames.agents.evaluation.packing import fingerprint, moved
from icegames.agents.networks.stored import CARD, WEIGHTS
from icegames.agents.registry import split_settings
from icegames.agents.training.config import Config
from icegames.envs.common.files import write_atomically

OPPONENTS = "opponents"


def keep_opponents(config: Config, folder: Path) -> None:
    for spec in (*config.self_play.opponents, config.reports.opponent):
        for run in run_folders(spec):
            for file in filter(Path.is_file, (Path(run, WEIGHTS), Path(run, CARD))):
                write_atomically(_copy(run, folder) / file.name, file.read_bytes())


def located(spec: str, folder: Path) -> str:
    """The agent, with each run that is gone replaced by the copy in `folder`."""
    name, settings = split_settings(spec)
    copies = {
        part: str(copy)
        for part in (name, *settings.values())
        if isinstance(part, str)
        and ((copy := _copy(part, folder)) / CARD).is_file()
        and not Path(part, CARD).is_file()
    }
    return str(moved(spec, copies))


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
    if old == new or not run_folders(new):
        return False
    if run_folders(found := located(old, folder)):
        return fingerprint(found) == fingerprint(new)
    # With no copy to compare, the user's word is all there is.
    (name, settings), (_, new_settings) = split_settings(old), split_settings(new)
    return Path(name).is_absolute() and settings == new_settings


def _copy(run: str, folder: Path) -> Path:
    return folder / OPPONENTS / hashlib.sha256(os.fsencode(run)).hexdigest()[:12]
