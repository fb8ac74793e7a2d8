"""The one list of games."""

import importlib
from collections.abc import Mapping
from typing import Any

from icegames.envs.core.errors import IceGamesError, brief, unknown
from icegames.envs.core.setup import Setup
from icegames.envs.core.validation import require

# A game's versioned name, and the module that follows the `Game` protocol. Oldest version first.
GAMES = {
    "ice_dice-v0": "icegames.envs.ice_dice.game",
    "glacier_collapse-v0": "icegames.envs.glacier.game",
}


def game_names() -> list[str]:
    return list(_oldest())


def game_module(game: str) -> str:
    """A name without a version means the oldest, so that a new version changes no program."""
    modules = GAMES | _oldest()
    if not isinstance(game, str) or game not in modules:
        if isinstance(game, str) and game.rpartition("-v")[0] in modules:
            raise IceGamesError(f"This release has no {brief(game)}. Upgrade icegames.")
        raise unknown("game", game, game_names())
    return modules[game]


def make_setup(game: str, /, **options: Any) -> Setup:
    """A game, by its name or versioned name, with checked options."""
    return Setup(game_module(game), options)


def setup_without_files(game: str, options: Mapping[str, Any]) -> Setup:
    """`make_setup` for options that somebody else wrote, which must not make us open a file."""
    model = importlib.import_module(game_module(game)).Options
    for name in model.file_options:
        value = options.get(name, [])
        require(
            isinstance(value, list) or value in model.choices()[name],
            f"Here {name} is a shipped name or a list of lines, never a file; got {brief(value)}.",
        )
    return make_setup(game, **options)


def _oldest() -> dict[str, str]:
    modules: dict[str, str] = {}
    for game_id, module in GAMES.items():
        modules.setdefault(game_id.rpartition("-v")[0], module)
    return modules
