"""The games that the page can show."""

from icegames.agents.players.game_modules import Commentary
from icegames.agents.registry import modules_of
from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.core.registry import game_names


def commentary_for(setup: Setup) -> Commentary:
    if (commentary := modules_of(setup).commentary) is None:
        raise IceGamesError(f"The page cannot show {setup.id}, which has no commentary.")
    return commentary


def shown_games() -> list[str]:
    return [name for name in game_names() if modules_of(make_setup(name)).commentary]
