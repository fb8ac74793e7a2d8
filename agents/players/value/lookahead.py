"""Kernels that value any state with a network, looking no further ahead than they must.

`values` is always float32 `[players, OUTPUTS]`.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.networks.value import (
    ELIMINATED,
    FIRST,
    LAST_PLACE,
    OUTPUTS,
    REWARD,
    UNFINISHED,
    ValueNetwork,
    forward,
)
from icegames.agents.players.value import transpositions
from icegames.agents.players.value.inputs import Encoding, ValueInputs
from icegames.agents.players.value.transpositions import Transpositions, hash_of, new_transpositions
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core import steps
from icegames.envs.core.dice import scramble
from icegames.envs.core.game import NOT_OVER, OUT, PLAYING, Game, Rules, State
from icegames.envs.jit.bits import count_bits, trailing_zeros
from icegames.envs.jit.calls import call_at
from icegames.envs.jit.compile import address_of, entry, helper
from icegames.envs.jit.memory import copy_into, copy_row
from icegames.envs.jit.vectors import aligned_zeros

EVERY_SEAT = -1
_LEAVES = 64  # a run of chance steps with more results than this is sampled
_PENDING = 2 * _LEAVES
_FEW_ENTRIES, _MANY_ENTRIES = 2**8, 2**15  # for one `look_ahead`, and for whole searches


class Evaluator(NamedTuple):
    """A network, a set-up, and the memory that one thread needs to put them together."""

    network: ValueNetwork
    rules: Array
    rewards: Array  # these four are the `Encoding`'s
    zero_sum: bool
    codes: Array
    version: int
    workspace: Any
    dense: Array  # the latest inputs
    sparse: Array
    hidden: Array
    legal: Array
    pending: Array  # a stack of states still to be valued, and the chance of each
    pending_chances: Array
    value: Array  # `[OUTPUTS]`
    trial: Array  # `values` of the move being tried
    known: Transpositions
    encode: int = 0  # the addresses of the large kernels, so that each is compiled only once
    branch: int = 0
    moves: int = 0
    look_ahead: int = 0


def new_evaluator(
    inputs: ValueInputs,
    setup: Setup,
    encoding: Encoding,
    network: ValueNetwork,
    is_frozen: bool = False,
) -> Evaluator:
    """`is_frozen` promises that the weights never change, so that values may be kept."""
    # Within one `look_ahead` of a zero-sum game, too few values repeat to pay for the hashing.
    entries = _MANY_ENTRIES if is_frozen else 0 if encoding.zero_sum else _FEW_ENTRIES
    evaluator = Evaluator(
        network,
        setup.rules,
        encoding.rewards,
        encoding.zero_sum,
        encoding.codes,
        encoding.version,
        inputs.new_workspace(setup),
        np.zeros(encoding.dense, np.float32),
        np.zeros(encoding.most_sparse, np.int32),
        aligned_zeros(network.depth, network.weights.shape[1]),
        setup.new_action_list(),
        setup.new_states(_PENDING),
        np.zeros(_PENDING, np.float32),
        np.zeros(OUTPUTS, np.float32),
        np.zeros((setup.players, OUTPUTS), np.float32),
        new_transpositions(entries if hasattr(setup.game, "write_key") else 0, is_frozen),
    )
    encode, branch, moves, look = _kernels_for(setup.game, inputs)
    rules, state, workspace = setup.rules[0], evaluator.pending[0], evaluator.workspace
    given = evaluator.dense, evaluator.sparse, encoding.codes
    return evaluator._replace(
        encode=address_of(encode, rules, state, 0, *given, workspace),
        branch=address_of(branch, rules, state, 0, True),
        moves=address_of(moves, rules, state, evaluator.legal, workspace, encoding.version),
        look_ahead=address_of(look, evaluator, state, True, evaluator.trial),
    )


@helper
def clear_values(values: Array) -> None:
    for seat in range(len(values)):
        for output in range(OUTPUTS):
            values[seat, output] = 0


@helper
def add_values(sums: Array, values: Array, weight: float) -> None:
    for seat in range(len(values)):
        for output in range(OUTPUTS):
            sums[seat, output] += np.float32(weight) * values[seat, output]


@helper
def seats_to_run(evaluator: Evaluator, state: State, seat: int) -> tuple[int, int]:
    """The range of seats to run the network for, to value `seat` or EVERY_SEAT."""
    if evaluator.zero_sum:
        return 1 - state.player, 2 - state.player
    return (0, len(evaluator.trial)) if seat == EVERY_SEAT else (seat, seat + 1)


@helper
def run_network(
    inputs: ValueInputs, evaluator: Evaluator, state: State, seat: int
) -> tuple[int, int, int]:
    """Set `evaluator.value` for one seat in an afterstate.

    Returns the outputs in use, as bits, and the count of dense and of sparse inputs. There are no
    inputs if the seat's fate is sure.
    """
    rules, value = evaluator.rules[0], evaluator.value
    fates, dense, sparse = inputs.possible_fates(rules, state, seat), 0, 0
    if count_bits(fates) == 1:
        for output in range(OUTPUTS):
            value[output] = output == trailing_zeros(fates)
    else:
        numbers, ones = evaluator.dense, evaluator.sparse
        given = rules, state, seat, numbers, ones, evaluator.codes, evaluator.workspace
        counts = call_at(evaluator.encode, given)
        dense, sparse = counts >> 32, counts & 0xFFFFFFFF
        fates |= (evaluator.rewards[REWARD] != 0) << REWARD
        forward(evaluator.network, numbers[:dense], ones[:sparse], fates, evaluator.hidden, value)
    reward = np.float32(0)
    for output in range(OUTPUTS):
        reward += evaluator.rewards[output] * value[output]
    value[REWARD] = reward
    return fates, dense, sparse


@helper
def _recall_or_run(
    inputs: ValueInputs, evaluator: Evaluator, state: State, seat: int, position: int
) -> None:
    """`run_network`, unless the table has this seat's value for the hash `position`."""
    hashes, values = evaluator.known.hashes, evaluator.known.values
    slot = (position + seat) & (len(hashes) - 1)
    if len(hashes) and hashes[slot] == position + seat:
        for output in range(OUTPUTS):
            evaluator.value[output] = values[slot, output]
        return
    run_network(inputs, evaluator, state, seat)
    if len(hashes):
        hashes[slot] = position + seat
        for output in range(OUTPUTS):
            values[slot, output] = evaluator.value[output]


@helper
def _add_ending(game: Game, rules: Rules, state: State, chance: float, values: Array) -> None:
    for seat in range(rules.players):
        standing = OUT if steps.has_forfeited(state, seat) else game.standing(rules, state, seat)
        fate = min(standing - 1, LAST_PLACE)
        if standing >= PLAYING:
            fate = ELIMINATED if standing == OUT else UNFINISHED
        values[seat, fate] += chance
        values[seat, REWARD] += chance * steps.payoff(game, rules, state, seat)


@helper
def count_branches(inputs: ValueInputs, rules: Rules, state: State) -> int:
    """The results of the pending chance step, for `take_branch`."""
    merged = inputs.merged_outcomes(rules, state)
    return merged if merged else state.chances


@helper
def play_or_roll(evaluator: Evaluator, state: State, number: int) -> None:
    """The game's `play` or `roll`, without compiling either of them again."""
    call_at(evaluator.branch, (evaluator.rules[0], state, number, False))


@helper
def take_branch(evaluator: Evaluator, state: State, number: int) -> float:
    """Make a move, or take one result of the pending chance step. Returns its chance."""
    bits = call_at(evaluator.branch, (evaluator.rules[0], state, number, True))
    return float(np.int64(bits).view(np.float64))


@helper
def list_moves(evaluator: Evaluator, state: State, legal: Array) -> tuple[int, int]:
    """List the legal actions, the shortlist first. Returns the count of all, and of those."""
    given = evaluator.rules[0], state, legal, evaluator.workspace, evaluator.version
    counts = call_at(evaluator.moves, given)
    return counts >> 32, counts & 0xFFFFFFFF


@helper
def _value_pending(
    game: Game, keys: Any, inputs: ValueInputs, evaluator: Evaluator, seat: int, values: Array
) -> None:
    """Average over the afterstates and endings that chance leads to from `pending[0]`."""
    rules, pending, chances = evaluator.rules[0], evaluator.pending, evaluator.pending_chances
    clear_values(values)
    top, noise, chances[0] = 0, 0, 1
    while top >= 0:
        state, chance = pending[top], chances[top]
        if state.ending != NOT_OVER:
            _add_ending(game, rules, state, chance, values)
        elif inputs.is_afterstate(rules, state):
            first, stop = seats_to_run(evaluator, state, seat)
            known = evaluator.known
            position = hash_of(keys, rules, state, known) if len(known.hashes) else 0
            for viewer in range(first, stop):
                _recall_or_run(inputs, evaluator, state, viewer, position)
                for output in range(OUTPUTS):
                    values[viewer, output] += chance * evaluator.value[output]
            if evaluator.zero_sum:
                values[1 - first, FIRST] += chance * evaluator.value[ELIMINATED]
                values[1 - first, ELIMINATED] += chance * evaluator.value[FIRST]
                values[1 - first, REWARD] -= chance * evaluator.value[REWARD]
        else:
            count = taken = count_branches(inputs, rules, state)
            if not inputs.merged_outcomes(rules, state):
                taken = min(count, max(int(chance * _LEAVES), 1))
            noise = scramble(noise + 1) & 0xFFFFFFF
            for i in range(taken - 1, -1, -1):  # the last one overwrites the state itself
                if i:
                    copy_into(pending[top + i], state)
                index = (noise + i * count // taken) % count
                share = take_branch(evaluator, pending[top + i], index)
                chances[top + i] = chance * share * count / taken
            top += taken
        top -= 1


@helper
def look_ahead(evaluator: Evaluator, state: State, chooses: bool, values: Array) -> int:
    """Set `values` for any state, and return the best move if one was chosen, or else -1.

    A move is chosen if a player is to act and either `chooses` or the state is no afterstate.
    """
    return call_at(evaluator.look_ahead, (evaluator, state, chooses, values))


@functools.cache
def _kernels_for(game: Game, inputs: ValueInputs) -> tuple[Callable[..., int], ...]:
    view = game.VIEWS["plain"].kernels
    keys = game if hasattr(game, "write_key") else transpositions

    @entry
    def encode(
        rules: Rules,
        state: State,
        seat: int,
        dense: Array,
        sparse: Array,
        codes: Array,
        workspace: Any,
    ) -> int:
        counts = inputs.encode(view, rules, state, seat, dense, sparse, codes, workspace)
        return counts[0] << 32 | counts[1]

    @entry
    def branch(rules: Rules, state: State, number: int, merges: bool) -> int:
        chance = 1.0
        if not state.chances:
            game.play(rules, state, number)
        elif merges and inputs.merged_outcomes(rules, state):
            chance = inputs.roll_merged(rules, state, number)
        else:
            chance = 1 / state.chances
            game.roll(rules, state, number)
        return int(np.float64(chance).view(np.int64))  # `call_at` returns only integers

    @entry
    def moves(rules: Rules, state: State, legal: Array, workspace: Any, version: int) -> int:
        count = game.legal_actions(rules, state, legal)
        return count << 32 | inputs.shortlist(rules, state, legal, count, workspace, version)

    @entry
    def look(evaluator: Evaluator, state: State, chooses: bool, values: Array) -> int:
        rules, legal, trial = evaluator.rules[0], evaluator.legal, evaluator.trial
        mover, count = state.player, 0
        evaluator.known.salt[0] += not evaluator.known.is_lasting
        is_to_act = state.ending == NOT_OVER and not state.chances
        if is_to_act and (chooses or not inputs.is_afterstate(rules, state)):
            count = list_moves(evaluator, state, legal)[1]
        # Value each move for the mover alone, and then the best one for every seat. Both share a
        # loop, since a second call of `_value_pending` would be inlined and compiled again.
        tries = count if count > 1 else 0
        best, highest = legal[0] if count else -1, -np.inf
        for i in range(tries if tries and evaluator.zero_sum else tries + 1):
            action = legal[i] if i < tries else best
            copy_into(evaluator.pending[0], state)
            if count:
                play_or_roll(evaluator, evaluator.pending[0], action)
            _value_pending(game, keys, inputs, evaluator, mover if i < tries else EVERY_SEAT, trial)
            if i == tries or trial[mover, REWARD] > highest:
                best, highest = action, trial[mover, REWARD]
                copy_row(values, trial)
        return best

    return encode, branch, moves, look
