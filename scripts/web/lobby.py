"""The open games."""

import secrets
import threading
import time

from icegames.envs import IceGamesError
from icegames.envs.common.validation import require
from icegames.scripts.web import limits
from icegames.scripts.web.sitting import Sitting


class ClosedError(IceGamesError):
    """No open game has that key."""


class Lobby:
    def __init__(self) -> None:
        self._games: dict[str, Sitting] = {}
        self._lock = threading.Lock()

    def open(self, sitting: Sitting, replaces: str | None) -> str:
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
            self._games[key] = sitting
            return key

    def find(self, key: str) -> Sitting:
        sitting = self._games.get(key)
        if sitting is None:
            raise ClosedError("That game is no longer open. Start a new one.")
        sitting.touched = time.monotonic()
        return sitting
