"""Asking the agent whose turn it is for its move."""

import functools
import threading

from icegames.agents.evaluation.failures import told_as
from icegames.agents.players.memory import MemoryAgent
from icegames.agents.players.protocol import BatchAgent
from icegames.envs import Setup, Table
from icegames.scripts.web import limits
from icegames.scripts.web.open_game import OpenGame
from icegames.scripts.web.players import Players


def think(key: str, game: OpenGame, players: Players) -> int:
    game.check_turn(by_person=False)
    seat = game.table.player
    name = game.notes.seats[seat]
    with told_as(f"The agent {name} failed"):
        return _seated(key, seat, players, name, game.setup, game.notes.seconds).act(game)


class _Seated:
    """An agent in one seat of one game."""

    def __init__(self, agent: BatchAgent) -> None:
        self._agent = self._player = agent
        self._seen: list[Table] = []
        self._lock = threading.Lock()  # two tabs may ask at once

    def act(self, game: OpenGame) -> int:
        with self._lock:
            if isinstance(self._agent, MemoryAgent):
                return self._act_with_memory(self._agent, game)
            self._agent.seed(game.notes.seed * limits.MOVES + len(game.history))
            return self._agent.act(game.table)

    def _act_with_memory(self, agent: MemoryAgent, game: OpenGame) -> int:
        """After an undo or a restart, a new player is shown the seat's earlier turns first."""
        seat = game.table.player
        earlier = [ply.table for ply in game.history[:-1] if ply.table.player == seat]
        seen, self._seen = self._seen, []  # if the player raises, it is not asked again
        if not earlier or earlier != seen:
            agent.seed(game.notes.seed * game.setup.players + seat)
            self._player = agent.new_game()
            for table in earlier:
                self._player.act(table)
        action = self._player.act(game.table)
        self._seen = [*earlier, game.table]
        return action


@functools.lru_cache(maxsize=16)
def _seated(
    key: str, seat: int, players: Players, name: str, setup: Setup, seconds: float
) -> _Seated:
    return _Seated(players.make(name, setup, seconds))
