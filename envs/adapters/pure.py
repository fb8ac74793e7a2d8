"""Games as pure functions from arrays to arrays, for callers that keep the state, such as JAX.

The caller may also pass rows of zeros and any integers as actions. Kernels check no bounds, so
those are caught here.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.shaping import Shaper
from icegames.envs.common.arrays import Array
from icegames.envs.core import steps
from icegames.envs.core.dice import Dice, below, scramble
from icegames.envs.core.game import FORFEITED, NOT_OVER, TRUNCATED, Game
from icegames.envs.core.setup import Setup
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import blank_like

COMPILING = "the rules"

# What to do with a game. `VOID` is for a row that holds none, and is 0 so that zeros mean that.
VOID, KEEP, START, PLAY, ROLL = range(5)
# In `potentials`, for a seat with no decision to pay for. NaN would trip `jax_debug_nans`.
NO_POTENTIAL = float(np.finfo(np.float32).max)


class Stepped(NamedTuple):
    """The first axis of each array is of games."""

    games: Array  # uint8 [games, bytes]
    potentials: Array  # float32 [games, players]: at each seat's last decision, for shaping
    moves: Array  # int32 [games, the view's own actions or 0]: the game's action for each
    player: Array  # int32
    chances: Array  # int32
    rewards: Array  # float32 [games, players]
    terminated: Array  # bool
    truncated: Array  # bool
    observation: Array  # float32 [games, ...]
    mask: Array  # bool [games, actions]


@functools.cache
def _kernel_for(game: Game) -> Callable[..., None]:
    @entry
    def step(
        rules: Array,
        states: Array,
        orders: Array,
        numbers: Array,
        keys: Array,
        dice_like: Array,
        limits: tuple[int, int],
        rewards: Array,
    ) -> None:
        """`limits` holds the game's count of actions, and the most outcomes that it stops for."""
        dice = blank_like(dice_like[0])
        for i in range(len(states)):
            state, order, number = states[i], orders[i], numbers[i]
            is_live = order > START and state.ending == NOT_OVER
            if order in (VOID, START):
                steps.clear(game, rules[0], state)
                state.ending = FORFEITED if order == VOID else NOT_OVER
            elif not is_live or (order == PLAY) == (state.chances > 0):
                continue
            for seat in range(rules[0].players):
                rewards[i, seat] = game.payoff(rules[0], state, seat)
            if order == PLAY:
                if 0 <= number < limits[0] and game.is_legal(rules[0], state, number):
                    game.play(rules[0], state, number)
                else:
                    state.ending = FORFEITED
            dice.counter = 0
            for word in range(keys.shape[1]):
                dice.counter = scramble(dice.counter + keys[i, word] + 1)
            is_given = order == ROLL and 0 <= number < state.chances
            while is_given or (state.chances > limits[1] and state.ending == NOT_OVER):
                game.roll(rules[0], state, number if is_given else below(dice, state.chances))
                is_given = False
            for seat in range(rules[0].players):
                paid = np.float32(game.payoff(rules[0], state, seat)) - rewards[i, seat]
                rewards[i, seat] = paid

    return step


class PureGames:
    """
    Args:
        setup: The game, its view and its shaping.
        most_outcomes: A chance step with no more outcomes than this waits for a `ROLL`.
    """

    def __init__(self, setup: Setup, most_outcomes: int) -> None:
        self.setup, self._limits = setup, (setup.action_count, most_outcomes)
        self.dtype = setup.new_states(0).dtype

    def positions(self, games: Array) -> Positions:
        """A copy of `[games, bytes]` as states."""
        return Positions(self.setup, np.array(games, order="C").reshape(-1).view(self.dtype))

    def step(
        self,
        games: Array,
        potentials: Array,
        orders: Array,
        numbers: Array,
        keys: Array,
        restart_keys: Array,
    ) -> Stepped:
        """Nothing that is given is changed, and each game's result depends on its own row alone.

        Args:
            games: As in `Stepped`.
            potentials: Likewise.
            orders: Integers, `[games]`: `VOID` to `ROLL`.
            numbers: Integers, `[games]`: the game's own action, or the outcome of a roll.
            keys: uint32 `[games, any]`: they decide the dice.
            restart_keys: The same for new games, which replace those that end. With no columns,
                games are left as they end.
        """
        setup, now = self.setup, self.positions(games)
        shaper = Shaper(len(now), setup.players)
        if setup.shaping:
            is_owed = (potentials != NO_POTENTIAL) & ~np.isin(orders, (VOID, START))[:, None]
            shaper.before[is_owed] = potentials[is_owed]
            shaper.note_decisions(now.subset((orders == PLAY) & (now.chances == 0) & ~now.is_over))
        rewards = self._run(now, orders, numbers, keys)
        if setup.shaping:
            rewards = (rewards + shaper.terms(now, setup)).astype(np.float32)
        endings = now.ending
        if len(rows := np.flatnonzero((endings == FORFEITED) & (orders == PLAY))):
            rewards[rows] = setup.players - 1  # Pgx's convention
            rewards[rows, now.player[rows]] = -1
        is_over = endings != NOT_OVER
        if restart_keys.shape[1] and is_over.any():
            self._run(now, np.where(is_over, START, KEEP), numbers, restart_keys)
        seen = now.observed()
        mask = seen.mask.view(bool)
        mask[now.is_over] = True  # so that a policy over the legal actions is still defined
        return Stepped(
            now.states.view(np.uint8).reshape(len(now), self.dtype.itemsize),
            np.where(np.isnan(shaper.before), NO_POTENTIAL, shaper.before).astype(np.float32),
            seen.actions.astype(np.int32),
            now.player.astype(np.int32),
            now.chances.astype(np.int32) * ~now.is_over,
            rewards,
            is_over & (endings != TRUNCATED),
            endings == TRUNCATED,
            seen.observation,
            mask,
        )

    def observe(self, games: Array, orders: Array, seats: Array) -> Array:
        """float32 `[games, ...]`. `orders` are `VOID` or `KEEP`. A wild seat is clipped."""
        now = self.positions(games)
        self._run(now, orders, seats, np.zeros((len(now), 0)))
        return now.observation(seats.clip(0, self.setup.players - 1))

    def _run(self, now: Positions, orders: Array, numbers: Array, keys: Array) -> Array:
        setup, rewards = self.setup, np.zeros((len(now), self.setup.players), np.float32)
        given = (np.array(each, np.int64, order="C") for each in (orders, numbers, keys))
        step = _kernel_for(setup.game)
        step(setup.rules, now.states, *given, Dice.zeros(1), self._limits, rewards)
        return rewards
