"""What an agent is."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, Protocol, overload, runtime_checkable

import numpy as np

from icegames.envs import Batch, GameEnv, Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.validation import require
from icegames.envs.core.game import NOT_OVER

_GAME_OVER = "The game is over, so nobody is to act."


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. Add `action_probabilities(env)` to be measured exactly."""

    def act(self, env: Any) -> Any:
        """An action for the player to act in an AEC environment, which is left as it was."""


def setup_of(env: Any) -> Setup:
    """The game and options of an environment (wrapped or not), batch, table or set-up."""
    setup = (
        env if isinstance(env, Setup) else getattr(getattr(env, "unwrapped", env), "setup", None)
    )
    if not isinstance(setup, Setup):
        raise IceGamesError(f"Expected an icegames environment or batch; got {brief(env)}.")
    return setup


class BatchAgent(ABC):
    """An agent that decides for many games at once. It sees positions and never their dice."""

    # Whether `weigh` is exact, quick and depends on the position alone. Luck is then judged better.
    weighs_cheaply = False

    def __init__(self, env: Any) -> None:
        self.setup = setup_of(env)

    @abstractmethod
    def choose(self, positions: Positions) -> Array:
        """An action for the player to act in each of `positions`."""

    @abstractmethod
    def seed(self, seed: int | None) -> None:
        """Restart the agent's own randomness."""

    def weigh(self, positions: Positions) -> Array:
        """`[games, actions]`: the chance that `choose` picks each action."""
        raise IceGamesError(f"{type(self).__name__} cannot give its action probabilities.")

    @overload
    def act(self, env: Batch | Positions) -> Array: ...
    @overload
    def act(self, env: GameEnv | Table) -> int: ...
    def act(self, env: Any) -> Array | int:
        """The action in an environment or on a table, or an array of actions for a batch."""
        positions, single = self._view(env)
        if single:
            return int(self.choose(positions)[0])
        # A vector environment keeps a finished game for one step, and ignores its action.
        actions, live = np.zeros(len(positions), np.int64), positions.ending == NOT_OVER
        actions[live] = self.choose(positions.subset(live))
        return actions

    def action_probabilities(self, env: Any) -> Array:
        """The chance that `act` picks each action; a row a game for a batch."""
        positions, single = self._view(env)
        require((positions.ending == NOT_OVER).all(), _GAME_OVER)
        chances = self.weigh(positions)
        return chances[0] if single else chances

    def _view(self, env: Any) -> tuple[Positions, bool]:
        setup = setup_of(env)
        if setup is not self.setup and (differences := self.setup.differences(setup)):
            raise IceGamesError(f"This agent was made for {differences}. Make one for this env.")
        env = getattr(env, "unwrapped", env)
        if isinstance(env, Table):
            require(not env.chances, "A chance step is pending. Call roll() first.")
            positions = Positions(setup, env.states)
        else:
            positions = env if isinstance(env, Positions) else env.positions()
        single = not isinstance(env, Batch | Positions) and not hasattr(env, "num_envs")
        require(not single or positions.ending[0] == NOT_OVER, _GAME_OVER)
        return positions, single


class OneAtATime(BatchAgent):
    """Shows a user's agent each position in an environment whose dice are not the game's."""

    def __init__(self, setup: Setup, agent: Agent) -> None:
        super().__init__(setup)
        self.agent = agent
        self._env = GameEnv(setup)

    def seed(self, seed: int | None) -> None:
        # One-seat environments seed their game with the same number, so derive another.
        self._env.reset(None if seed is None else int(np.random.default_rng(seed).integers(2**63)))
        if inspect.ismethod(reseed := getattr(self.agent, "seed", None)):
            reseed(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for i in range(len(positions)):
            table = positions.table(i)
            self._env.show_table(table)
            action = self.agent.act(self._env)
            if problem := table.problem_with(action):
                raise IllegalActionError(problem, int(positions.rows[i]))
            actions[i] = action
        return actions

    def weigh(self, positions: Positions) -> Array:
        weigh = getattr(self.agent, "action_probabilities", None)
        if weigh is None:
            raise IceGamesError(f"{type(self.agent).__name__} needs action_probabilities(env).")
        chances = np.empty((len(positions), self.setup.action_count))
        for i in range(len(positions)):
            self._env.show_table(positions.table(i))
            row = np.asarray(weigh(self._env))
            require(
                row.shape == chances[i].shape and row.dtype.kind in "biuf",
                f"action_probabilities must give {self.setup.action_count} numbers; "
                f"got {brief(row)}.",
            )
            chances[i] = row
        return chances
