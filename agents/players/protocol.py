"""What an agent is."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, Protocol, overload, runtime_checkable

import numpy as np

from icegames.agents.players.game_modules import TIE
from icegames.agents.players.scratch import ScratchPool
from icegames.envs import Batch, GameEnv, Positions, Setup, Table
from icegames.envs.adapters.wrappers import refuse_changes, setup_inside, wrapped_mask
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.validation import require
from icegames.envs.core.game import NOT_OVER
from icegames.envs.core.views import NO_ACTION

_GAME_OVER = "The game is over, so nobody is to act."
_MASKED = "A wrapper masks a move that this agent would make. Ask it about env.unwrapped."


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. Add `action_probabilities(env)` to be measured exactly.

    An agent with memory adds `new_game()`, which returns the agent for one seat of one game. If it
    resets itself and returns None, a copy plays.
    """

    def act(self, env: Any) -> Any:
        """An action for the player to act in an AEC environment, which is left as it was."""


def setup_of(env: Any) -> Setup:
    """The game and options of an env, batch, table or set-up, if no wrapper changes its play."""
    setup = setup_inside(env)
    refuse_changes(env)
    return setup


def render_mode_for(env: Any) -> str:
    """How the envs that a user's agent is shown render: like `env`, but never in a window."""
    return "rgb_array" if getattr(env, "render_mode", None) == "rgb_array" else "ansi"


class BatchAgent(ABC):
    """An agent that decides for many games at once. It sees positions and never their dice.

    `choose` and `weigh` work in the view of the env that it was made for. `act` and
    `action_probabilities` answer in the action space of whatever env they are given.
    """

    # Whether `weigh` is exact, quick and depends on the position alone. If so, `adjust_luck` also
    # takes out the luck of the agent's own random choices.
    weighs_cheaply = False
    cannot_weigh = False  # although it has `weigh`, as when its moves depend on the clock

    def __init__(self, env: Any) -> None:
        self.setup = setup_of(env)

    @abstractmethod
    def choose(self, positions: Positions) -> Array:
        """Integers, `[games]`: an action for the player to act in each of `positions`."""

    @abstractmethod
    def seed(self, seed: int | None) -> None:
        """Restart the agent's own randomness."""

    def weigh(self, positions: Positions) -> Array:
        """Floats, `[games, actions]`: the probability that `choose` picks each action."""
        raise IceGamesError(f"{type(self).__name__} cannot give its action probabilities.")

    @overload
    def act(self, env: Batch | Positions) -> Array: ...
    @overload
    def act(self, env: GameEnv | Table) -> int: ...
    def act(self, env: Any) -> Array | int:
        """The action in an env or on a table, or int64 `[games]` for a batch or a vector env."""
        positions, single = self._view(env)
        if single:
            return int(_allowed(self, env, positions, _actions_in_view(self, positions))[0])
        # A vector environment keeps a finished game for one step, and ignores its action.
        actions, live = np.zeros(len(positions), np.int64), positions.ending == NOT_OVER
        actions[live] = _actions_in_view(self, positions.subset(live))
        return _allowed(self, env, positions, actions)

    def action_probabilities(self, env: Any) -> Array:
        """`[actions]`, or `[games, actions]`: the probability that `act` picks each action."""
        positions, single = self._view(env)
        require((positions.ending == NOT_OVER).all(), _GAME_OVER)
        probabilities = _probabilities_in_view(self, positions)
        mask = wrapped_mask(env)
        require(mask is None or not probabilities[~mask].any(), _MASKED)
        return probabilities[0] if single else probabilities

    def _positions(self, env: Any) -> tuple[Positions, bool]:
        """The games inside any env, batch or table, and whether it holds one and not a batch."""
        setup = setup_inside(env)  # the caller steps any wrappers
        if setup is not self.setup and (differences := self.setup.differences(setup)):
            raise IceGamesError(f"This agent was made for {differences}. Make one for this env.")
        env = getattr(env, "unwrapped", env)
        if isinstance(env, Table):
            return Positions(setup, env.states), True
        if isinstance(env, Positions):
            return env, False
        return env.positions(), not isinstance(env, Batch) and not hasattr(env, "num_envs")

    def _view(self, env: Any) -> tuple[Positions, bool]:
        """`_positions`, if there is a move to choose."""
        positions, single = self._positions(env)
        if isinstance(env, Table | Positions):
            require(not positions.chances.any(), "A chance step is pending. Call roll() first.")
        require(not single or positions.ending[0] == NOT_OVER, _GAME_OVER)
        return positions, single


class RatingAgent(BatchAgent):
    """An agent that can rank all moves, and so can play in a view that lacks some of them.

    Its own actions are the game's.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(setup_of(env).plain)

    @abstractmethod
    def rate(self, positions: Positions) -> Array:
        """`[games, actions]`: the higher, the better. Only the order of legal actions matters."""

    def break_ties(self, best: Array) -> Array:
        """One of the True columns of each row."""
        columns: Array = best.argmax(axis=1)
        return columns


def has_probabilities(agent: BatchAgent) -> bool:
    if hasattr(agent, "new_game"):
        return False
    if isinstance(agent, OneAtATime):
        return hasattr(agent.agent, "action_probabilities")
    return type(agent).weigh is not BatchAgent.weigh and not agent.cannot_weigh


def game_actions(agent: BatchAgent, positions: Positions) -> Array:
    """The agent's choices as the game's own actions. It is shown its own view."""
    seen = positions.with_view(agent.setup.view)
    return seen.game_actions(agent.choose(seen))


def game_probabilities(agent: BatchAgent, positions: Positions) -> Array:
    """`weigh` over the game's own actions."""
    seen = positions.with_view(agent.setup.view)
    weights = np.asarray(agent.weigh(seen))
    if not seen.setup.observer.own_actions:
        return weights
    offered = seen.observed().actions
    if weights.shape != offered.shape:
        raise IceGamesError(f"weigh must give the shape {offered.shape}.")
    spread = np.zeros((len(seen), seen.setup.action_count + 1))  # NO_ACTION is the last column
    np.put_along_axis(spread, offered, weights, axis=1)
    return spread[:, :-1]


def _actions_in_view(agent: BatchAgent, positions: Positions) -> Array:
    if agent.setup.view == positions.setup.view:
        return agent.choose(positions)
    moves = game_actions(agent, positions)
    if not positions.setup.observer.own_actions:
        return moves
    offered = positions.observed().actions
    found = (offered == moves[:, None]) & (offered != NO_ACTION)
    actions: Array = found.argmax(axis=1)
    if (missing := ~found.any(axis=1)).any():
        games = positions.subset(missing)
        rater = _as_rater(agent, games, int(moves[missing][0]))
        actions[missing] = rater.break_ties(_best_offered(rater, games, offered[missing]))
    return actions


def _allowed(agent: BatchAgent, env: Any, positions: Positions, actions: Array) -> Array:
    """Where a wrapper masks the agent's choice, it takes the best of the moves that are left."""
    if (mask := wrapped_mask(env)) is None:
        return actions
    masked = ~mask[np.arange(len(actions)), actions] & (positions.ending == NOT_OVER)
    if not masked.any():
        return actions
    games = positions.subset(masked)
    seen = games.observed()
    left = mask[masked] & seen.mask.view(bool)
    if not isinstance(agent, RatingAgent) or not left.any(axis=1).all():
        raise IceGamesError(_MASKED)
    moves = seen.actions if seen.actions.size else np.arange(left.shape[1])
    best = _best_offered(agent, games, np.where(left, moves, NO_ACTION))
    actions[masked] = agent.break_ties(best)
    return actions


def _probabilities_in_view(agent: BatchAgent, positions: Positions) -> Array:
    if agent.setup.view == positions.setup.view:
        return agent.weigh(positions)
    weights = game_probabilities(agent, positions)
    if not positions.setup.observer.own_actions:
        return weights
    offered = positions.observed().actions
    kept: Array = np.take_along_axis(weights, offered, axis=1) * (offered != NO_ACTION)
    lost = weights.sum(axis=1) - kept.sum(axis=1)
    if (missing := lost > 1e-6).any():
        games, first = positions.subset(missing), missing.argmax()
        move = np.setdiff1d(weights[first].nonzero()[0], offered[first])[0]
        best = _best_offered(_as_rater(agent, games, int(move)), games, offered[missing])
        kept[missing] += best * (lost[missing] / best.sum(axis=1))[:, None]
    return kept


def _as_rater(agent: BatchAgent, games: Positions, move: int) -> RatingAgent:
    if isinstance(agent, RatingAgent):
        return agent
    table, view = games.with_view("plain").table(0), games.setup.view
    problem = table.problem_with(move) or (
        f"The agent chose to {table.describe(move)}, which the {view} view does not offer here. "
        f"Make the agent for an env with view={view!r}, or use the plain view."
    )
    raise IllegalActionError(problem, int(games.rows[0]))


def _best_offered(agent: RatingAgent, games: Positions, offered: Array) -> Array:
    ratings = np.take_along_axis(agent.rate(games.with_view("plain")), offered, axis=1)
    ratings = np.where(offered == NO_ACTION, -np.inf, np.nan_to_num(ratings))
    best: Array = ratings >= ratings.max(axis=1, keepdims=True) - TIE
    return best


class OneAtATime(BatchAgent):
    """Shows a user's agent each position in an environment whose dice are not the game's.

    Threads that ask at the same time are each shown an environment of their own.
    """

    def __init__(self, setup: Setup, agent: Agent) -> None:
        super().__init__(setup)
        self.agent = agent
        self._dice_seed: int | None = None
        self.render_mode = "ansi"
        self._envs: ScratchPool[GameEnv] = ScratchPool()

    def render_as(self, mode: str) -> None:
        if mode != self.render_mode:
            self.render_mode, self._envs = mode, ScratchPool()

    def seed(self, seed: int | None) -> None:
        # One-seat environments seed their game with the same number, so derive another.
        self._dice_seed = None if seed is None else int(np.random.default_rng(seed).integers(2**63))
        with self._envs.borrow(self._new_env) as env:
            env.reset(self._dice_seed)
        if inspect.ismethod(reseed := getattr(self.agent, "seed", None)):
            reseed(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        with self._envs.borrow(self._new_env) as env:
            for i in range(len(positions)):
                env.show_table(table := positions.table(i))
                action = self.agent.act(env)
                if problem := table.problem_with(action):
                    raise IllegalActionError(problem, int(positions.rows[i]))
                actions[i] = action
        return actions

    def weigh(self, positions: Positions) -> Array:
        weigh = getattr(self.agent, "action_probabilities", None)
        if weigh is None:
            raise IceGamesError(f"{type(self.agent).__name__} needs action_probabilities(env).")
        count = self.setup.observer.action_count
        probabilities = np.empty((len(positions), count))
        with self._envs.borrow(self._new_env) as env:
            for i in range(len(positions)):
                env.show_table(positions.table(i))
                row = np.asarray(weigh(env))
                if row.shape != (count,) or row.dtype.kind not in "biuf":
                    raise IceGamesError(
                        f"action_probabilities must give {count} numbers; got {brief(row)}."
                    )
                probabilities[i] = row
        return probabilities

    def _new_env(self) -> GameEnv:
        env = GameEnv(self.setup.with_options(shaping=0), self.render_mode)
        env.reset(self._dice_seed)
        return env
