"""Fitting a value network to samples."""

import math

import numpy as np

from icegames.agents.networks.value import OUTPUTS, ValueNetwork
from icegames.agents.training.td_kernels import Sample, Samples, fit
from icegames.envs.common.arrays import Array
from icegames.envs.jit.vectors import aligned_zeros


def new_samples(count: int, dense: int, most_sparse: int) -> Samples:
    return Samples(
        Sample.zeros(count),
        np.zeros((count, dense), np.float32),
        np.zeros((count, most_sparse), np.int32),
        np.zeros((count, OUTPUTS), np.float32),
        np.zeros((count, OUTPUTS), np.float32),
    )


class Adam:
    """Changes the weights of `network` in place."""

    def __init__(self, network: ValueNetwork) -> None:
        self._network, self._gradient = network, aligned_zeros(*network.weights.shape)
        self.moments = np.zeros((2, self._gradient.size), np.float32)
        self.steps = 0

    def fit(self, samples: Samples, order: Array, minibatch: int, rate: float) -> float:
        """One pass over the samples in `order`. Returns the sum of their squared errors."""
        network, minibatches = self._network, math.ceil(len(order) / minibatch)
        squares = fit(
            network,
            samples,
            order,
            minibatches,
            rate,
            self.steps,
            self.moments,
            self._gradient,
            (network.weights.ravel(), self._gradient.ravel()),
            np.zeros((2, network.depth, network.weights.shape[1]), np.float32),
            np.zeros(OUTPUTS, np.float32),
        )
        self.steps += minibatches
        return squares
