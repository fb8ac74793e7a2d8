"""Agents with memory. Each seat of each game is played by one from their `new_game()`."""

import copy
import inspect
import io
import pickle
import random
import sys
import types
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from icegames.agents.players.protocol import Agent, BatchAgent, OneAtATime
from icegames.agents.players.scoring import PolicyAgent
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require


class MemoryAgent(BatchAgent):
    """An agent whose move depends on what it has seen before, in one seat of one game.

    Threads may share one to call `new_game()`. Each player that this gives is for one thread.
    """

    @abstractmethod
    def new_game(self) -> BatchAgent:
        """The agent for one seat of one game. It has seen nothing yet."""

    @abstractmethod
    def choose_each(self, players: Sequence[Any], positions: Positions) -> Array:
        """`[games]`: the action of each of `players`, from `new_game`, in its own position."""

    def choose(self, positions: Positions) -> Array:
        require(
            len(positions.states) == 1,
            "This agent has memory, so it follows one game. Call new_game() for each game and "
            "seat, and give that one env or table.",
        )
        return self.choose_each([self] * len(positions), positions)

    def weigh(self, positions: Positions) -> Array:
        raise IceGamesError(
            "This agent has memory, so a position alone does not give its action probabilities. "
            "It cannot guide a search, and only the learned method can exploit it."
        )


class UsersMemory(MemoryAgent, OneAtATime):
    """A user's agent that has `new_game()`."""

    def seed(self, seed: int | None) -> None:
        super().seed(seed)
        self._seeds = np.random.default_rng(seed)

    def new_game(self) -> BatchAgent:
        made = for_new_game(self.agent)
        if not isinstance(made, Agent) or isinstance(made, type):
            raise IceGamesError(
                f"new_game() returns the agent for that game, or None; got {brief(made)}."
            )
        player = (UsersMemory if remembers(made) else OneAtATime)(self.setup, made)
        player.render_as(self.render_mode)
        player.seed(int(self._seeds.integers(2**32)))
        return player

    def choose_each(self, players: Sequence[Any], positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for i, player in enumerate(players):
            actions[i] = OneAtATime.choose(player, positions.subset(slice(i, i + 1)))[0]
        return actions


class PerGame(BatchAgent):
    """Plays many games for an agent with memory. It tells them apart by their rows.

    With `forgets` it meets every position with an empty memory, for learners that branch games.
    """

    def __init__(self, agent: MemoryAgent, forgets: bool = False) -> None:
        super().__init__(agent.setup)
        self.agent, self._forgets = agent, forgets
        self._players: dict[int, dict[int, BatchAgent]] = {}  # by row, and then by seat

    def seed(self, seed: int | None) -> None:
        self.agent.seed(seed)

    def choose(self, positions: Positions) -> Array:
        if self._forgets:
            self._players.clear()
        players = []
        for row, seat in zip(positions.rows.tolist(), positions.player.tolist(), strict=True):
            seats = self._players.setdefault(row, {})
            if seat not in seats:
                seats[seat] = self.agent.new_game()
            players.append(seats[seat])
        return self.agent.choose_each(players, positions)

    def forget(self, rows: Array) -> None:
        """New games have begun in these rows."""
        for row in rows.tolist():
            self._players.pop(row, None)


def per_game(agent: BatchAgent, forgets: bool = False) -> BatchAgent:
    """The agent, ready for a new set of games. `forgets` is as for `PerGame`."""
    return PerGame(agent, forgets) if isinstance(agent, MemoryAgent) else agent


def remembers(agent: object) -> bool:
    """Whether an agent, or the function that it plays, has `new_game()`."""
    agent = agent.function if isinstance(agent, PolicyAgent) else agent
    if not callable(new_game := getattr(agent, "new_game", None)):
        return False
    try:
        inspect.signature(new_game).bind()
    except TypeError:
        name = type(agent).__name__
        warnings.warn(f"{name}.new_game takes arguments, so it is never called.", stacklevel=2)
        return False
    return True


def for_new_game(agent: Any) -> Any:
    """What `agent.new_game()` returns or, if that only resets the agent, a copy of it."""
    if isinstance(agent, PolicyAgent):
        player = copy.copy(agent)
        player.function = for_new_game(agent.function)
        return player
    made = agent.new_game()
    return _copy(agent) if made is None or made is agent else made


def _copy(agent: object) -> Any:
    """A deep copy that shares weights, which are large, and random generators.

    Copies of a generator would draw the same numbers in every game.
    """
    kinds: tuple[type, ...] = (type, types.FunctionType, types.ModuleType, Setup)
    kinds += (np.random.Generator, np.random.RandomState, random.Random)
    if torch := sys.modules.get("torch"):
        kinds += (torch.nn.Parameter, torch.Generator)
    shared: dict[int, object] = {}

    class Writer(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            if not isinstance(part, kinds):
                return None
            shared[id(part)] = part
            return id(part)

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> object:
            return shared[key]

    try:
        Writer(content := io.BytesIO()).dump(agent)
    except Exception as error:
        raise IceGamesError(
            f"{type(agent).__name__} cannot be copied for each game ({error}). "
            "Make its new_game() return a new agent."
        ) from error
    return Reader(io.BytesIO(content.getvalue())).load()
