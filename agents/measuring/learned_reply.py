"""Learning a best reply to any agent, after Timbers et al. (arXiv 2004.09677).

The reply has one seat and the agent all others. Its value network starts as `expert`'s, and learns
by TD(0) what its own afterstates are worth against this agent. Each target is the mean of several
continuations whose dice are spread evenly over the faces, which removes most of their luck.
"""

import functools
import time
from collections.abc import Callable

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.value import OUTPUTS
from icegames.agents.players.protocol import BatchAgent, game_actions
from icegames.agents.players.value.agent import ValueAgent, network_for
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.lookahead import Evaluator, run_network, seats_to_run
from icegames.agents.players.value.shipped import expert_folder
from icegames.agents.players.value.stored import read_value_network
from icegames.agents.registry import modules_of
from icegames.agents.training.adam import Adam, new_samples
from icegames.agents.training.td_kernels import Samples
from icegames.envs import Positions, Setup, Table
from icegames.envs.adapters.positions import after
from icegames.envs.common.arrays import Array
from icegames.envs.common.progress import progress_bar
from icegames.envs.core.dice import below, new_dice
from icegames.envs.core.game import NOT_OVER, PLAYING, Game
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import copy_row, take_records

_BRANCHES = 6
_GAMES = 8, 2048  # at first and at most. They double while a round is quick, as for a fast agent.
_QUICK_ROUND = 0.25  # seconds
_EXPLORE = 0.15  # so that it also meets the starts that it does not favour
_MINIBATCH = 256
_LEARNING_RATE = 1e-3  # at first; it falls to 0


@functools.cache
def _sampler_for(game: Game, inputs: ValueInputs) -> Callable[..., None]:
    @entry
    def sample(
        evaluator: Evaluator, states: Array, seats: Array, dice: Array, out: Samples
    ) -> None:
        """Roll each game on to its afterstate, and note the inputs there. Some games have none."""
        rules = evaluator.rules[0]
        for i in range(len(states)):
            state, notes = states[i], out.notes[i]
            while state.chances and not inputs.is_afterstate(rules, state):
                game.roll(rules, state, below(dice[0], state.chances))
            first, stop = seats_to_run(evaluator, state, seats[i])
            notes.dense = 0
            if state.ending == NOT_OVER and first <= seats[i] < stop:
                notes.fates, notes.dense, notes.sparse = run_network(
                    inputs, evaluator, state, seats[i]
                )
                copy_row(out.dense[i], evaluator.dense[: notes.dense])
                copy_row(out.sparse[i], evaluator.sparse[: notes.sparse])

    return sample


class ReplyLearner:
    """Learns to play one seat against `agent`.

    Attributes:
        steps: The moves that it has learned from.
        asked: The positions that `agent` has been asked about.
    """

    def __init__(self, setup: Setup, agent: BatchAgent, seed: int) -> None:
        self._setup, self._agent, self._inputs = setup, agent, modules_of(setup).value_inputs
        if folder := expert_folder(self._inputs, setup):
            spec, weights = read_value_network(folder, self._inputs, setup, general=False)
        else:
            spec = ValueSpec(kind="value", width=32, depth=2, general=False)
            weights = network_for(self._inputs, setup, spec, seed).weights
        self._player = ValueAgent(self._inputs, setup, spec, weights)
        self._random, self._dice = np.random.default_rng(seed), new_dice(seed, 1)
        self.steps = self.asked = 0

    def reply(self) -> ValueAgent:
        """A copy of the player as it is now."""
        weights = self._player.network.weights
        return ValueAgent(self._inputs, self._setup, self._player.spec, weights)

    def learn(self, seconds: float, progress: bool) -> ValueAgent:
        """Train for that long after the first round, which may have to compile."""
        optimizer, count = Adam(self._player.network), _GAMES[0]
        states, seats = self._round(optimizer, *self._new_games(count), _LEARNING_RATE)
        began = time.monotonic()
        with progress_bar(shown=progress, desc="Learning", total=100, leave=False) as bar:
            while (done := ((now := time.monotonic()) - began) / seconds) < 1:
                bar.update(int(100 * done) - bar.n)
                states, seats = self._round(optimizer, states, seats, _LEARNING_RATE * (1 - done))
                if time.monotonic() - now < _QUICK_ROUND:
                    count = min(2 * count, _GAMES[1])
                new, their_seats = self._new_games(count - len(states))
                states = np.frombuffer(bytearray(states.tobytes() + new.tobytes()), states.dtype)
                seats = np.concatenate([seats, their_seats])
        return self.reply()

    def _new_games(self, count: int) -> tuple[Array, Array]:
        """Games in which the reply is to act, and its seat in each. Some may be over already."""
        states = take_records(Table(self._setup).states, np.zeros(count, np.int64))
        seats = self._random.integers(self._setup.players, size=count)
        self._play_on(states, seats, 1)
        return self._unfinished(states, seats)

    def _round(
        self, optimizer: Adam, states: Array, seats: Array, rate: float
    ) -> tuple[Array, Array]:
        """Move in each game, learn what that was worth, and return the games that go on."""
        setup, player, count = self._setup, self._player, len(states)
        games = Positions(setup, states)
        actions = player.choose(games)
        explores = self._random.random(count) < _EXPLORE
        masks = games.subset(explores).action_mask()
        actions[explores] = (masks * (1 + self._random.random(masks.shape))).argmax(axis=1)
        setup.loops.play(setup.rules, states, actions)
        with player.evaluator() as evaluator:
            samples = new_samples(count, len(evaluator.dense), len(evaluator.sparse))
            _sampler_for(setup.game, self._inputs)(evaluator, states, seats, self._dice, samples)

        games_of = np.arange(count).repeat(_BRANCHES)
        branches, own = take_records(states, games_of), seats[games_of]
        self._play_on(branches, own, _BRANCHES)
        values = player.look(Positions(setup, branches), chooses=True)[0][np.arange(len(own)), own]
        samples.targets[:] = values.reshape(count, _BRANCHES, OUTPUTS).mean(axis=1)
        optimizer.fit(samples, np.flatnonzero(samples.notes["dense"]), _MINIBATCH, rate)
        self.steps += count
        return self._unfinished(take_records(branches, np.arange(count) * _BRANCHES), seats)

    def _play_on(self, states: Array, seats: Array, group: int) -> None:
        """Roll, and let the agent move, until the reply is to act or has finished.

        Each run of `group` games shares out the outcomes of its chance steps evenly.
        """
        setup = self._setup
        games = Positions(setup, states)
        while len(games := games.subset(self._is_playing(games, seats[games.rows]))):
            rolling = games.subset(games.chances > 0)
            if len(rolling):
                order = self._random.random((len(states) // group, group)).argsort(axis=1)
                shares = (order + self._random.random((len(order), 1))).ravel() / group
                outcomes = (shares[rolling.rows] * rolling.chances).astype(np.int64)
                _apply(setup.loops.roll, rolling, np.minimum(outcomes, rolling.chances - 1))
            elif len(games := games.subset(games.player != seats[games.rows])):
                self.asked += len(games)
                _apply(setup.loops.play, games, games.checked(game_actions(self._agent, games)))

    def _is_playing(self, games: Positions, seats: Array) -> Array:
        standings = games.scores().standings[np.arange(len(games)), seats]
        playing: Array = ~games.is_over & (standings == PLAYING)
        return playing

    def _unfinished(self, states: Array, seats: Array) -> tuple[Array, Array]:
        rows = np.flatnonzero(self._is_playing(Positions(self._setup, states), seats))
        return take_records(states, rows), seats[rows]


def _apply(loop: Callable[..., None], games: Positions, numbers: Array) -> None:
    changed = after(games, loop, numbers).states
    whole = np.dtype((np.void, changed.itemsize))  # NumPy would copy field by field
    games.states.view(whole)[games.rows] = changed.view(whole)
