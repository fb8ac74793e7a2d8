"""Starting or resuming a run. Bad settings are refused here, before torch is even imported."""

from pathlib import Path
from typing import Any

from icegames.agents.players.protocol import setup_of
from icegames.agents.training.config import Config, load_config, merged, read_config, resolved
from icegames.agents.training.run_folder import default_folder, stored_config
from icegames.agents.training.trainer import run
from icegames.envs import make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import require

# When a run is resumed. What the reports measure must stay, or they could not be compared.
_MAY_CHANGE = (
    "steps",
    "minutes",
    "device",
    "threads",
    "reports.count",
    "reports.games",
    "reports.final_games",
)


def train(
    game: Any,
    config: StrPath | None = None,
    *,
    out: StrPath | None = None,
    resume: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Path:
    """Train an agent by self-play and return its run folder.

    `game` is a name, or an environment to take the game and options from. `config` is a preset's
    name or a TOML file, and `settings` change it: `steps=500_000`, `options={"players": 3}`.
    Like any SB3 training, this seeds the global random generators.
    """
    if not isinstance(game, str):
        setup = setup_of(game)
        game, settings = setup.id, merged({"options": setup.option_values()}, settings)
    name = make_setup(game).name
    folder = default_folder(name, resume) if out is None else Path(out)
    if resume:
        changes = settings if config is None else merged(read_config(config), settings)
        chosen = _resumed(game, folder, changes)
    else:
        chosen = load_config(game, config, settings)
    run(chosen, folder, resume, progress)
    return folder


def _resumed(game: str, folder: Path, changes: dict[str, Any]) -> Config:
    stored = stored_config(folder)
    setup = stored.setup()
    require(game in (setup.name, setup.id), f"The run {folder} plays {setup.id}, not {game}.")
    before = stored.model_dump()
    asked = resolved(merged(before, changes) | {"game": setup.id})
    for section, new in asked.model_dump().items():
        old = before[section]
        pairs = (
            {f"{section}.{k}": (old[k], new[k]) for k in new}
            if isinstance(new, dict)
            else {section: (old, new)}
        )
        for name, (was, wanted) in pairs.items():
            require(
                name in _MAY_CHANGE or was == wanted,
                f"The run {folder} has {name} = {brief(was)}, not {brief(wanted)}. When resuming, "
                f"only these may change: {', '.join(_MAY_CHANGE)}.",
            )
    return asked
