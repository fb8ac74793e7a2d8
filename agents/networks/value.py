"""The value network: from one seat's inputs to the chance of each way that its game may end.

It is a perceptron with leaky ReLUs. Dense inputs are numbers. Sparse inputs are 0 or 1 and come as
a list of the ones, so that each costs the addition of one row, as in chess engines' NNUE.
"""

import math
from typing import NamedTuple

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.jit.bits import trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.vectors import (
    LANES,
    add,
    aligned_zeros,
    load,
    multiply_add,
    splat,
    store,
    total,
    where_positive,
)

# A seat's value is a vector: the chance of each fate, then its expected reward. Fates 0 to 3 are
# the places, and the last of them stands for any later place too.
FIRST, LAST_PLACE, ELIMINATED, UNFINISHED, REWARD = 0, 3, 4, 5, 6
FATES, OUTPUTS = 6, 7

_LEAK = 0.05


class ValueNetwork(NamedTuple):
    """`weights` is float32 `[rows, width]`. Each layer is a row of biases and then a row an input.

    The first layer's dense inputs come before its sparse ones. The last layer has a row an output.
    """

    weights: Array
    dense: int  # inputs of each kind
    sparse: int
    depth: int  # hidden layers


def new_network(dense: int, sparse: int, width: int, depth: int, seed: int) -> ValueNetwork:
    """Random weights, with `width` a multiple of `LANES`. Every fate starts equally likely."""
    inputs, random = 1 + dense + sparse, np.random.default_rng(seed)
    weights = aligned_zeros(inputs + (depth - 1) * (1 + width) + 1 + OUTPUTS, width)
    weights[1 : 1 + dense] = random.normal(0, math.sqrt(2 / dense), (dense, width))
    for layer in weights[inputs : -1 - OUTPUTS].reshape(depth - 1, 1 + width, width):
        layer[1:] = random.normal(0, math.sqrt(2 / width), (width, width))
    return ValueNetwork(weights, dense, sparse, depth)


def start_from_guess(network: ValueNetwork, guess: int) -> None:
    """Make a new network take dense input `guess` for about half the log-odds of FIRST.

    Units 0 and 1 of each layer carry its positive and its negative part.
    """
    weights, width = network.weights, network.weights.shape[1]
    inputs = 1 + network.dense + network.sparse
    weights[: -1 - OUTPUTS, :2] = 0
    weights[1 + guess, :2] = 1, -1
    for layer in weights[inputs : -1 - OUTPUTS].reshape(-1, 1 + width, width):
        layer[1:3, :2] = np.eye(2)
    weights[-OUTPUTS + FIRST, :2] = 2, -2


@helper
def _first_row(network: ValueNetwork, layer: int) -> int:
    """Where a layer after the first begins."""
    row: int = 1 + network.dense + network.sparse + (layer - 1) * (1 + network.weights.shape[1])
    return row


@helper
def forward(
    network: ValueNetwork, dense: Array, sparse: Array, wanted: int, hidden: Array, value: Array
) -> None:
    """Run the network.

    Args:
        network: The weights.
        dense: The first dense inputs, float32; the rest are 0.
        sparse: The sparse inputs that are 1.
        wanted: A bit for each output in use; the others are 0. Only those fates are possible.
        hidden: float32 `[depth, width]`, set to each layer's output.
        value: float32 `[OUTPUTS]`, set to the result.
    """
    weights, width, zero = network.weights, network.weights.shape[1], splat(0.0)
    for layer in range(network.depth):
        inputs = hidden[layer - 1] if layer else dense
        for lane in range(0, width, LANES):
            at = (_first_row(network, layer) if layer else 0) * width + lane
            # Two sums, because each addition must wait for the one before it.
            sums, others = load(weights, at), zero
            for number in inputs:
                at += width
                sums, others = others, multiply_add(splat(number), load(weights, at), sums)
            if layer == 0:
                for index in sparse:
                    row = load(weights, (1 + network.dense + index) * width + lane)
                    sums, others = others, add(row, sums)
            sums = add(sums, others)
            leaked = multiply_add(sums, splat(_LEAK), zero)
            store(hidden, layer * width + lane, where_positive(sums, sums, leaked))
    first, last, highest = _first_row(network, network.depth), network.depth - 1, -np.inf
    for output in range(OUTPUTS):
        value[output] = 0
        if wanted >> output & 1:
            sums = zero
            for lane in range(0, width, LANES):
                row = load(weights, (first + 1 + output) * width + lane)
                sums = multiply_add(row, load(hidden, last * width + lane), sums)
            value[output] = total(sums) + weights[first, output]
            if output < FATES:
                highest = max(highest, value[output])
    odds, left = np.float32(0), wanted & ~(1 << REWARD)
    while left:
        fate, left = trailing_zeros(left), left & (left - 1)
        value[fate] = 1 if value[fate] == highest else math.exp(np.float32(value[fate] - highest))
        odds += value[fate]
    scale = np.float32(1) / odds
    for fate in range(FATES):
        value[fate] *= scale


@helper
def backward(
    network: ValueNetwork,
    dense: Array,
    sparse: Array,
    hidden: Array,
    errors: Array,
    slopes: Array,
    gradient: Array,
) -> None:
    """Add one sample's gradient to `gradient`, which is shaped like the weights.

    Args:
        network: The weights.
        dense: As given to `forward`.
        sparse: Likewise.
        hidden: As `forward` left it.
        errors: The loss's slope at each output, before the softmax.
        slopes: Scratch space shaped like `hidden`.
        gradient: The sum so far.
    """
    weights, width, zero = network.weights, network.weights.shape[1], splat(0.0)
    first, last = _first_row(network, network.depth), network.depth - 1
    for output in range(OUTPUTS):
        gradient[first, output] += errors[output]
    for lane in range(0, width, LANES):
        sums, outputs = zero, load(hidden, last * width + lane)
        for output in range(OUTPUTS):
            at, error = (first + 1 + output) * width + lane, splat(errors[output])
            sums = multiply_add(error, load(weights, at), sums)
            store(gradient, at, multiply_add(error, outputs, load(gradient, at)))
        store(slopes, last * width + lane, sums)
    for layer in range(last, -1, -1):
        first = _first_row(network, layer) if layer else 0
        inputs = hidden[layer - 1] if layer else dense
        for lane in range(0, width, LANES):
            here, at = layer * width + lane, first * width + lane
            slope = load(slopes, here)
            leaked = multiply_add(slope, splat(_LEAK), zero)
            slope = where_positive(load(hidden, here), slope, leaked)
            store(slopes, here, slope)
            store(gradient, at, add(slope, load(gradient, at)))
            for number in inputs:
                at += width
                store(gradient, at, multiply_add(splat(number), slope, load(gradient, at)))
            if layer == 0:
                for index in sparse:
                    at = (1 + network.dense + index) * width + lane
                    store(gradient, at, add(slope, load(gradient, at)))
        for unit in range(width if layer else 0):
            sums = zero
            for lane in range(0, width, LANES):
                row = load(weights, (first + 1 + unit) * width + lane)
                sums = multiply_add(row, load(slopes, layer * width + lane), sums)
            slopes[layer - 1, unit] = total(sums)
