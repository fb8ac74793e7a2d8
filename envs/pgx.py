"""The games as Pgx environments, for `jit`, `vmap`, `scan` and mctx.

A state holds the game as bytes, and each step calls the same kernels as every other interface.
"""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from icegames.envs import IceGamesError, Positions, Setup, Table, make_setup
from icegames.envs.adapters.pure import (
    KEEP,
    NO_POTENTIAL,
    PLAY,
    ROLL,
    START,
    VOID,
    PureGames,
    Stepped,
)
from icegames.envs.common.errors import MissingExtraError, brief, needs_extra
from icegames.envs.common.files import StrPath, write_atomically
from icegames.envs.common.validation import require
from icegames.envs.jit.memory import take_records

try:
    import jax
    import jax.numpy as jnp
    import pgx
except ImportError as error:
    raise MissingExtraError(needs_extra("jax and pgx", "jax")) from error

__all__ = ["Env", "State", "make"]

JaxArray = Any


def make(game: str | Setup, *, chance_steps: bool = False, **options: Any) -> "Env":
    """A `pgx.Env`.

    Args:
        game: "ice_dice", "glacier_collapse", or a `Setup`, such as a task's.
        chance_steps: Whether `step` stops before each roll, which `roll` then resolves.
        **options: The game's, and `view`, `shaping` and `gamma`.
    """
    require(isinstance(chance_steps, bool), f"chance_steps is a bool; got {brief(chance_steps)}.")
    if isinstance(game, Setup):
        return Env(game.with_options(**options), chance_steps)
    return Env(make_setup(game, **options), chance_steps)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State(pgx.State):  # type: ignore[misc]
    """Pgx's fields, for one game. Under `vmap` each gains axes in front.

    Attributes:
        current_player: int32. The seat that is to act, or whose roll is pending.
        observation: float32, in the view's shape. What that seat sees.
        rewards: float32 `[players]`. What the last step paid each seat, with any shaping.
        terminated: bool. The game has ended by its rules, or by an illegal action.
        truncated: bool. The time limit has ended it.
        legal_action_mask: bool `[actions]`. All are True once the game has ended.
    """

    _game: JaxArray
    _potentials: JaxArray
    _moves: JaxArray
    _chances: JaxArray
    _is_game: JaxArray  # False in a state of zeros, as a search tree's empty nodes hold
    _env: "Env" = dataclasses.field(metadata={"static": True})

    @property
    def env_id(self) -> str:
        return self._env.id

    @property
    def chances(self) -> JaxArray:
        """int32: how many equally likely outcomes the pending chance step has; 0 if none is."""
        return self._chances

    def to_svg(self, *, color_theme: str | None = None, scale: float | None = None) -> str:
        """A picture of the game, or of all the games of a batch."""
        from icegames.envs.render.sheet import sheet_as_svg

        games = self._env.positions(self)
        scenes = [games.table(index).scene() for index in range(len(games))]
        width = math.ceil(len(scenes) ** 0.5)
        rows = [scenes[first : first + width] for first in range(0, len(scenes), width)]
        return sheet_as_svg(rows, theme=color_theme or "light", scale=scale or 1)

    def save_svg(self, filename: StrPath, **style: Any) -> None:
        """Save `to_svg(**style)`."""
        write_atomically(Path(filename), self.to_svg(**style))

    def _repr_html_(self) -> str | None:
        return None if np.any(self._chances) else self.to_svg()  # a pending roll has no picture


class Env(pgx.Env):  # type: ignore[misc]
    """From `make`. Its methods are pure functions of one game, to be used under `vmap`.

    Attributes:
        setup: The game, its options, its view and its shaping.
        num_outcomes: With `chance_steps`, the most outcomes that `roll` ever has; otherwise 0.
    """

    def __init__(self, setup: Setup, chance_steps: bool) -> None:
        super().__init__()
        most = setup.options.most_chances if chance_steps else 0
        require(most < math.inf, f"{setup.id} does not state its `most_chances`.")
        self.setup, self.num_outcomes = setup, int(most)
        self._games = PureGames(setup, self.num_outcomes)
        self._identity = setup.fingerprint, *setup.aids.values(), chance_steps

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Env) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def id(self) -> str:
        return self.setup.name

    @property
    def version(self) -> str:
        return f"v{self.setup.game.VERSION}"

    @property
    def num_players(self) -> int:
        return self.setup.players

    @property
    def num_actions(self) -> int:
        return self.setup.observer.action_count

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return self.setup.observer.shape

    def init(self, key: JaxArray) -> State:
        """A new game. `key` decides its board, and without `chance_steps` its first rolls."""
        blank = jnp.zeros(self._games.dtype.itemsize, jnp.uint8), jnp.zeros(self.num_players, "f4")
        return self._state(self._call(*blank, START, 0, _words(key), _NO_KEY), 0)

    def step(self, state: State, action: JaxArray, key: JaxArray = None) -> State:
        """Make a move, and roll with `key` until a player is to act.

        An illegal action terminates the game. It pays the offender -1, and each other seat
        `num_players - 1`. A game that has ended stays as it is, with rewards of 0.
        With `chance_steps` no key is needed, and a state whose roll is pending stays as it is.
        """
        words = _NO_KEY if self.num_outcomes and key is None else _words(key)
        return self._advance(state, PLAY, self._move(state, action), words, _NO_KEY)

    def step_and_reset(self, state: State, action: JaxArray, key: JaxArray) -> State:
        """What Pgx's `auto_reset(env.step, env.init)` gives, in about half the time."""
        state = self._own(state).replace(terminated=False, truncated=False)
        keys = map(_words, jax.random.split(_required(key)))
        after = self._advance(state, PLAY, self._move(state, action), *keys)
        has_ended = after.terminated | after.truncated
        return after.replace(_step_count=jnp.where(has_ended, 0, after._step_count))  # type: ignore[no-any-return]

    def roll(self, state: State, outcome: JaxArray) -> State:
        """Resolve the pending chance step. A die's outcome is its face minus 1.

        If none is pending, or `outcome` is not one of its own, the state stays as it is.
        """
        require(self.num_outcomes, "Only an env that was made with chance_steps=True has roll().")
        return self._advance(state, ROLL, _integer("An outcome", outcome), _NO_KEY, _NO_KEY)

    def chance_probabilities(self, state: State) -> JaxArray:
        """float32 `[num_outcomes]`. If no chance step is pending, outcome 0 has it all."""
        require(self.num_outcomes, "Only an env that was made with chance_steps=True has outcomes.")
        count = jnp.maximum(self._own(state).chances, 1)[..., None]
        return ((jnp.arange(self.num_outcomes) < count) / count).astype(jnp.float32)

    def observe(self, state: State, player_id: JaxArray = None) -> JaxArray:
        """float32, in the view's shape: what a seat sees. By default that is `current_player`."""
        return self._observe(state, state.current_player if player_id is None else player_id)

    def positions(self, state: State) -> Positions:
        """The games of a state or a batch, for our agents and the solver. Not in `jit`."""
        require(np.all(self._own(state)._is_game), "That state holds no game. Start from init().")
        return self._games.positions(state._game)

    def states(self, games: Positions | Table) -> State:
        """The opposite: one state for a table, or a batch of them for positions. Not in `jit`."""
        require(games.setup.fingerprint == self.setup.fingerprint, "Those are another game's.")
        positions = games if isinstance(games, Positions) else Positions(games.setup, games.states)
        is_settled = positions.is_over | (positions.chances <= self.num_outcomes)
        require(is_settled.all(), "A chance step is pending. Call roll() first.")
        with positions.lock:
            content = take_records(positions.steady_states(), positions.rows).view(np.uint8)
        content = content.reshape(*[len(positions)] * (games is positions), -1)

        def state_of(game: JaxArray) -> State:
            unshaped = jnp.full(self.num_players, NO_POTENTIAL, jnp.float32)
            return self._state(self._call(game, unshaped, KEEP, 0, _NO_KEY, _NO_KEY), 0)

        states: State = (jax.vmap(state_of) if games is positions else state_of)(content)
        return states

    _init, _step = init, step

    def _observe(self, state: State, player_id: JaxArray) -> JaxArray:
        order = jnp.where(self._own(state)._is_game, KEEP, VOID)
        shape = jax.ShapeDtypeStruct(self.observation_shape, np.float32)
        return _call_back(
            self._games.observe, shape, state._game, order, _integer("A seat", player_id)
        )

    def _own(self, state: State) -> State:
        """Another env's bytes could crash a kernel."""
        require(getattr(state, "_env", None) == self, "That state is of another game or options.")
        return state

    def _move(self, state: State, action: JaxArray) -> JaxArray:
        """The game's own action, or -1."""
        action = _integer("An action", action)
        if not self.setup.observer.own_actions:
            return action
        is_known = (action >= 0) & (action < self.num_actions)
        return jnp.where(is_known, self._own(state)._moves[action], -1)

    def _advance(self, state: State, order: int, number: JaxArray, *keys: JaxArray) -> State:
        require(self._own(state)._game.ndim == 1, "This takes one game. For many, use jax.vmap.")
        has_ended = jnp.asarray(state.terminated | state.truncated)
        orders = jnp.where(state._is_game, jnp.where(has_ended, KEEP, order), VOID)
        found = self._call(state._game, state._potentials, orders, number, *keys)
        # A wrapper such as a time limit of the user's may have ended it.
        found = found._replace(
            terminated=jnp.where(has_ended, state.terminated, found.terminated),
            truncated=jnp.where(has_ended, state.truncated, found.truncated),
        )
        is_move = (orders == PLAY) & (state.chances == 0)
        return self._state(found, state._step_count + is_move)

    def _call(self, *arguments: JaxArray) -> Stepped:
        """`PureGames.step` for one game."""
        view, players, like = self.setup.observer, self.num_players, jax.ShapeDtypeStruct
        shapes = Stepped(
            games=like((self._games.dtype.itemsize,), np.uint8),
            potentials=like((players,), np.float32),
            moves=like((view.own_actions,), np.int32),
            player=like((), np.int32),
            chances=like((), np.int32),
            rewards=like((players,), np.float32),
            terminated=like((), bool),
            truncated=like((), bool),
            observation=like(view.shape, np.float32),
            mask=like((view.action_count,), bool),
        )
        return _call_back(self._games.step, shapes, *arguments)  # type: ignore[no-any-return]

    def _state(self, found: Stepped, steps: JaxArray) -> State:
        return State(
            current_player=found.player,
            observation=found.observation,
            rewards=found.rewards,
            terminated=found.terminated,
            truncated=found.truncated,
            legal_action_mask=found.mask,
            _step_count=jnp.asarray(steps, jnp.int32),
            _game=found.games,
            _potentials=found.potentials,
            _moves=found.moves,
            _chances=found.chances,
            _is_game=jnp.bool_(True),
            _env=self,
        )


_NO_KEY = np.zeros(0, np.uint32)


def _call_back(function: Callable[..., Any], shapes: Any, *arguments: JaxArray) -> Any:
    """Call a function of many games for one. Under any nest of `vmap`s it is called just once.

    The first argument has one axis, so any others that it arrives with are those of the batch.
    """

    def on_the_host(*given: JaxArray) -> Any:
        batch = given[0].shape[:-1]
        flat = (np.asarray(a).reshape(math.prod(batch), *a.shape[len(batch) :]) for a in given)
        return jax.tree.map(lambda a: a.reshape(batch + a.shape[1:]), function(*flat))

    return jax.pure_callback(on_the_host, shapes, *arguments, vmap_method="broadcast_all")


def _required(key: JaxArray) -> JaxArray:
    if key is None:
        raise IceGamesError("This game has dice, so give a key: env.step(state, action, key).")
    return key


def _words(key: JaxArray) -> JaxArray:
    words = jax.random.key_data(_required(key))
    require(words.ndim == 1, "This takes one key. For many, use jax.vmap.")
    return words


def _integer(what: str, value: JaxArray) -> JaxArray:
    value = jnp.asarray(value)
    is_one = value.ndim == 0 and jnp.issubdtype(value.dtype, jnp.integer)
    require(
        is_one,
        f"{what} is one integer, not {value.dtype}{list(value.shape)}. Use jax.vmap for many.",
    )
    return value
