"""The one list of games."""

from typing import Any

from icegames.envs.core.errors import IceGamesError, brief, unknown
from icegames.envs.core.setup import Setup

# A game's versioned name, and the module that follows the `Game` protocol. Oldest version first.
_GAMES = {
    "ice_dice-v0": "icegames.envs.ice_dice.game",
    "glacier_collapse-v0": "icegames.envs.glacier.game",
}


def register_game(game_id: str, module: str) -> None:
    """Add a game, such as `register_game("pig-v0", "my_package.pig")`."""
    if _GAMES.setdefault(game_id, module) != module:
        raise IceGamesError(f"The name {brief(game_id)} is taken by {_GAMES[game_id]}.")


def game_ids() -> list[str]:
    return list(_GAMES)


def game_names() -> list[str]:
    return list(_oldest())


def game_module(game: str) -> str:
    """A name without a version means the oldest, so that a new version changes no program."""
    modules = _GAMES | _oldest()
    if not isinstance(game, str) or game not in modules:
        if isinstance(game, str) and game.rpartition("-v")[0] in modules:
            raise IceGamesError(f"This release has no {brief(game)}. Upgrade icegames.")
        raise unknown("game", game, game_names())
    return modules[game]


def make_setup(game: str, /, **options: Any) -> Setup:
    """A game, by its name or versioned name, with checked options."""
    return Setup(game_module(game), options)


def _oldest() -> dict[str, str]:
    modules: dict[str, str] = {}
    for game_id, module in _GAMES.items():
        modules.setdefault(game_id.rpartition("-v")[0], module)
    return modules
