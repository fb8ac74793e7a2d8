"""The compiled halves of the TD learner: self-play that makes targets, and fitting them."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from icegames.agents.networks.value import FATES, OUTPUTS, REWARD, ValueNetwork, backward, forward
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.lookahead import (
    EVERY_SEAT,
    Evaluator,
    add_values,
    clear_values,
    look_ahead,
    play_or_roll,
    run_network,
    seats_to_run,
)
from icegames.envs.common.arrays import Array
from icegames.envs.core import steps
from icegames.envs.core.dice import Dice, below
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.memory import copy_into, copy_row, prefetch, prefetch_item
from icegames.envs.jit.structs import Struct, field

# A chance step with this many outcomes is taken to draw a board. A board's maps cost as much
# as dozens of games, so an actor draws the same board until the next update.
_BOARD_OUTCOMES = 4096
_CHANCES = 1 << 30
_FLOATS_A_LINE = 16  # of the CPU's cache
_ADAM_FIRST, _ADAM_SECOND, _ADAM_EPSILON = 0.9, 0.999, 1e-6
_TINY = 1e-25  # anything less is taken for 0, since subnormal floats are slow


class Actor(Struct):
    """What one game of self-play carries from call to call."""

    dice: Dice = field(Dice.dtype)
    moves: int  # made in this game; negative asks for a new game
    board: int  # its outcome of every chance step that draws a board


class Sample(Struct):
    dense: int = field("i4")  # how many inputs of each kind it has
    sparse: int = field("i4")
    fates: int = field("i4")  # the outputs in use, as bits
    seat: int = field("i4")
    follows: int = field("i4")  # the previous afterstate's sample; -1 if the trace starts here


class Samples(NamedTuple):
    """One row for each afterstate and seat."""

    notes: Array  # of `Sample`
    dense: Array  # float32 `[samples, dense inputs]`
    sparse: Array  # int32 `[samples, most sparse inputs]`
    values: Array  # float32 `[samples, OUTPUTS]`: what the network said then
    targets: Array


class Play(NamedTuple):
    """The settings of self-play, as `defaults.toml` describes them."""

    rolls: int
    gamma: float
    trace_decay: float
    explore: float
    explore_opening: float


@helper
def _pass_errors_back(samples: Samples, count: int, trace_decay: float) -> None:
    """Turn one-step targets into λ-returns from which each roll's luck is left out."""
    for i in range(count - 1, -1, -1):
        earlier = samples.notes[i].follows
        if earlier >= 0:
            # Only in a zero-sum game does a sample follow the other seat's.
            sign = 1 if samples.notes[earlier].seat == samples.notes[i].seat else -1
            for output in range(OUTPUTS):
                error = samples.targets[i, output] - samples.values[i, output]
                samples.targets[earlier, output] += sign * trace_decay * error


@helper
def _discount(values: Array, gamma: float) -> None:
    """Move each seat's values towards the mean of all seats, so that a lead is worth less later.

    Without this, every move in a won position is worth the same, and the winner may never finish.
    """
    for output in range(OUTPUTS):
        mean = 0.0
        for seat in range(len(values)):
            mean += values[seat, output] / len(values)
        for seat in range(len(values)):
            values[seat, output] += (1 - gamma) * (mean - values[seat, output])


@helper
def _happens(dice: Dice, chance: float) -> bool:
    return below(dice, _CHANCES) < chance * _CHANCES


@functools.cache
def self_play_for(game: Game, inputs: ValueInputs) -> Callable[..., tuple[int, int]]:
    @entry
    def self_play(
        evaluator: Evaluator,
        settings: Play,
        actors: Array,
        states: Array,
        values: Array,
        latest: Array,
        samples: Samples,
        most_moves: int,
    ) -> tuple[int, int]:
        """Play on until `samples` is full or `most_moves` are made. Returns the count of each.

        `states` is the game and a spare, `values` is `[2, players, OUTPUTS]` of scratch space, and
        `latest` is scratch space for a number a seat.
        """
        rules, actor, state, trial = evaluator.rules[0], actors[0], states[0], states[1]
        target, outcome_values = values[0], values[1]
        count = moves = 0
        latest[:] = -1  # each seat's latest sample, while its trace is unbroken
        while count + rules.players <= len(samples.notes) and moves < most_moves:
            if actor.moves < 0 or state.ending != NOT_OVER:
                steps.clear(game, rules, state)
                actor.moves, latest[:] = 0, -1
            is_afterstate, first_new = inputs.is_afterstate(rules, state), count
            if state.chances and not is_afterstate:
                play_or_roll(evaluator, state, below(actor.dice, state.chances))
                continue
            first, stop = seats_to_run(evaluator, state, EVERY_SEAT)
            for seat in range(first, stop if is_afterstate else first):
                fates, dense, sparse = run_network(inputs, evaluator, state, seat)
                if dense:
                    notes = samples.notes[count]
                    notes.dense, notes.sparse, notes.fates, notes.seat = dense, sparse, fates, seat
                    notes.follows, latest[seat - first] = latest[seat - first], count
                    copy_row(samples.dense[count], evaluator.dense[:dense])
                    copy_row(samples.sparse[count], evaluator.sparse[:sparse])
                    copy_row(samples.values[count], evaluator.value)
                    count += 1
            # The target is the mean over evenly spaced outcomes, and the game follows the last.
            outcomes = max(state.chances, 1)
            rolls = min(outcomes, settings.rolls) if count > first_new else 1
            offset, action = below(actor.dice, outcomes), -1
            if outcomes >= _BOARD_OUTCOMES:
                rolls, offset = 1, actor.board
            clear_values(target)
            for i in range(rolls):
                copy_into(trial, state)
                if state.chances:
                    play_or_roll(evaluator, trial, (offset + i * outcomes // rolls) % outcomes)
                action = look_ahead(evaluator, trial, not state.chances, outcome_values)
                add_values(target, outcome_values, 1 / rolls)
            if action >= 0 and settings.gamma < 1:
                _discount(target, settings.gamma)
            for i in range(first_new, count):
                copy_row(samples.targets[i], target[samples.notes[i].seat])
            copy_into(state, trial)
            if action >= 0:
                is_opening = actor.moves < rules.players
                if _happens(
                    actor.dice, settings.explore_opening if is_opening else settings.explore
                ):
                    choices = game.legal_actions(rules, state, evaluator.legal)
                    other = evaluator.legal[below(actor.dice, choices)]
                    if other != action:
                        action, latest[:] = other, -1
                play_or_roll(evaluator, state, action)
                actor.moves += 1
                moves += 1
        _pass_errors_back(samples, count, settings.trace_decay)
        return count, moves

    return self_play


@helper
def _adam_step(weights: Array, gradient: Array, moments: Array, rate: float, step: int) -> None:
    """All are flat but `moments`, which is `[2, weights]`. The gradient is left at 0."""
    one, first, second = np.float32(1), np.float32(_ADAM_FIRST), np.float32(_ADAM_SECOND)
    size = np.float32(rate * math.sqrt(1 - _ADAM_SECOND**step) / (1 - _ADAM_FIRST**step))
    means, squares, tiny, zero = moments[0], moments[1], np.float32(_TINY), np.float32(0)
    for i in range(len(weights)):
        mean = first * means[i] + (one - first) * gradient[i]
        square = second * squares[i] + (one - second) * gradient[i] * gradient[i]
        means[i], squares[i] = mean if abs(mean) > tiny else zero, max(square, tiny)
        weights[i] -= size * mean / (np.sqrt(square) + np.float32(_ADAM_EPSILON))
        gradient[i] = zero


@helper
def _prefetch_sample(samples: Samples, i: int) -> None:
    prefetch(samples.notes[i])
    prefetch_item(samples.targets[i], 0)
    prefetch_item(samples.sparse[i], 0)
    for start in range(0, samples.dense.shape[1], _FLOATS_A_LINE):
        prefetch_item(samples.dense[i], start)


@entry
def fit(
    network: ValueNetwork,
    samples: Samples,
    order: Array,
    minibatches: int,
    rate: float,
    adam_steps: int,
    moments: Array,
    gradient: Array,
    flat: tuple[Array, Array],
    hidden: Array,
    errors: Array,
) -> float:
    """Take one Adam step on the cross-entropy for each of `minibatches` parts of `order`.

    `flat` is flat views of the weights and `gradient`, and `hidden` is `[2, depth, width]` of
    scratch space. Returns the sum of the squared errors in the chances.
    """
    squares = 0.0
    for part in range(minibatches):
        for at in range(len(order) * part // minibatches, len(order) * (part + 1) // minibatches):
            i, soon = order[at], order[min(at + 2, len(order) - 1)]
            _prefetch_sample(samples, soon)
            notes, target = samples.notes[i], samples.targets[i]
            dense, sparse = samples.dense[i, : notes.dense], samples.sparse[i, : notes.sparse]
            forward(network, dense, sparse, notes.fates, hidden[0], errors)
            possible = np.float32(0)  # the target's share on the fates that this sample has
            for fate in range(FATES):
                possible += target[fate] * np.float32(notes.fates >> fate & 1)
            for fate in range(FATES):
                if notes.fates >> fate & 1:
                    errors[fate] = possible * errors[fate] - target[fate]
                    squares += errors[fate] ** 2
            if notes.fates >> REWARD:
                errors[REWARD] -= target[REWARD]
            backward(network, dense, sparse, hidden[0], errors, hidden[1], gradient)
        _adam_step(flat[0], flat[1], moments, rate, adam_steps + part + 1)
    return squares
