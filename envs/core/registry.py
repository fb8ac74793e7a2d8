"""The games that have registered, and set-ups made from their names."""

from collections.abc import Mapping
from typing import Any

from icegames.envs.common.errors import IceGamesError, brief, unknown
from icegames.envs.common.validation import require, validated
from icegames.envs.core.game import Game
from icegames.envs.core.setup import Setup

GAMES: dict[str, Game] = {}  # by versioned name, the oldest version first


def game_names() -> list[str]:
    return list(_oldest())


def find_game(name: str) -> Game:
    """A name without a version means the oldest, so that a new version changes no program."""
    games = GAMES | _oldest()
    if not isinstance(name, str) or name not in games:
        if isinstance(name, str) and name.rpartition("-v")[0] in games:
            raise IceGamesError(f"This release has no {brief(name)}. Upgrade icegames.")
        raise unknown("game", name, game_names())
    return games[name]


def make_setup(game: str, /, **options: Any) -> Setup:
    """A game with checked options.

    Args:
        game: A name such as "ice_dice", or a versioned one such as "ice_dice-v0".
        **options: The game's options, and any of `view`, `shaping` and `gamma`.
    """
    return Setup(find_game(game).__name__, options)


def setup_without_files(game: str, options: Mapping[str, Any]) -> Setup:
    """`make_setup` for options that somebody else wrote, which must not make us open a file."""
    model = find_game(game).Options
    values = [(name, options.get(name, [])) for name in model.file_options]
    for name in model.file_list_options:
        if (listed := options.get(name)) is not None:
            values += [(name, item) for item in (listed if isinstance(listed, list) else [listed])]
    for name, value in values:
        what = f"each of {name}" if name in model.file_list_options else name
        require(
            isinstance(value, list) or value in model.choices()[name],
            f"Here {what} is a shipped name or a list of lines, never a file; got {brief(value)}.",
        )
    validated(model, options, "option")  # which refuses a view or shaping
    return make_setup(game, **options)


def changed_options(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`GameOptions.changed`, for options whose game is not known yet."""
    for game in GAMES.values():
        options = game.Options.changed(options, changes)
    return dict(options)


def _oldest() -> dict[str, Game]:
    games: dict[str, Game] = {}
    for game in GAMES.values():
        games.setdefault(game.NAME, game)
    return games
