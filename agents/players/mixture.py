"""Several agents with weights, of which one is drawn for each seat of each game."""

import numbers
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from icegames.agents.players.memory import MemoryAgent
from icegames.agents.players.protocol import BatchAgent, game_actions
from icegames.envs import GameEnv, IceGamesError, Positions, Setup
from icegames.envs.common.arrays import Array


def are_weights(weights: Sequence[Any]) -> bool:
    """Whether all are finite numbers from 0 up, and one is above 0."""
    are_numbers = all(isinstance(w, numbers.Real) and 0 <= float(w) < np.inf for w in weights)
    return are_numbers and any(weights)


class Mixture(MemoryAgent):
    """What it remembers is which of its `members` was drawn. `new_game()` gives that one."""

    def __init__(self, setup: Setup, members: Sequence[BatchAgent], weights: Sequence[Any]) -> None:
        super().__init__(setup.plain)
        self.members = tuple(members)
        self._shares = np.array(weights, np.float64) / float(sum(weights))
        self.seed(0)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)
        for member in self.members:
            member.seed(int(self._draws.integers(2**32)))
        # For `act`: each env's count of games when it was last seen, and its players by seat.
        self._playing: weakref.WeakKeyDictionary[GameEnv, tuple[int, dict[str, BatchAgent]]]
        self._playing = weakref.WeakKeyDictionary()

    def new_game(self) -> BatchAgent:
        member = self.members[self._draws.choice(len(self.members), p=self._shares)]
        return member.new_game() if isinstance(member, MemoryAgent) else member

    def choose_each(self, players: Sequence[Any], positions: Positions) -> Array:
        # A member without memory is the player in many games, and is asked about them at once.
        actions, ids = np.empty(len(positions), np.int64), np.array(list(map(id, players)))
        for first in np.sort(np.unique(ids, return_index=True)[1]):
            player, own = players[first], ids == ids[first]
            games = positions.subset(own).with_view(player.setup.view)
            if isinstance(player, MemoryAgent):
                actions[own] = games.game_actions(player.choose_each([player], games))
            else:
                actions[own] = game_actions(player, games)
        return actions

    def choose(self, positions: Positions) -> Array:
        raise IceGamesError(
            "A mixture draws an agent for each game, and cannot tell when a game begins here. "
            "Call new_game() for each game and seat, and let that agent act."
        )

    def act(self, env: Any) -> Any:
        """In an AEC env, which tells when a game begins, it needs no call of `new_game()`."""
        bare = getattr(env, "unwrapped", env)
        if not isinstance(bare, GameEnv):
            return super().act(env)
        begun, players = self._playing.get(bare, (0, {}))
        if begun != bare.games_begun:
            self._playing[bare] = bare.games_begun, (players := {})
        if bare.agent_selection not in players:
            players[bare.agent_selection] = self.new_game()
        return players[bare.agent_selection].act(env)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_playing"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, _playing=weakref.WeakKeyDictionary())


def members_of(agent: BatchAgent) -> list[BatchAgent]:
    """The agent itself or, for a mixture, every agent that it may draw."""
    if not isinstance(agent, Mixture):
        return [agent]
    return [each for member in agent.members for each in members_of(member)]
