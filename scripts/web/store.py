"""The open games, by key."""

import secrets
import threading
import time

from icegames.envs import IceGamesError
from icegames.envs.common.validation import require
from icegames.scripts.web import limits
from icegames.scripts.web.open_game import OpenGame


class ClosedError(IceGamesError):
    """No open game has that key."""


class GameStore:
    def __init__(self) -> None:
        self._games: dict[str, OpenGame] = {}
        self._lock = threading.Lock()

    def open(self, game: OpenGame, replaces: str | None) -> str:
        with self._lock:
            self._games.pop(replaces or "", None)
            if len(self._games) >= limits.OPEN_GAMES:
                oldest = min(self._games, key=lambda key: self._games[key].touched)
                require(
                    time.monotonic() - self._games[oldest].touched > limits.IDLE_SECONDS,
                    f"{limits.OPEN_GAMES} games are open, which is the limit. Start the new game "
                    "in a tab that has one already, or restart the server.",
                )
                del self._games[oldest]
            key = secrets.token_urlsafe(9)
            self._games[key] = game
            return key

    def find(self, key: str) -> OpenGame:
        game = self._games.get(key)
        if game is None:
            raise ClosedError("That game is no longer open. Start a new one.")
        game.touched = time.monotonic()
        return game
