"""The value network's kernels, against torch."""

import numpy as np
import pytest
import torch

from icegames.agents.networks.value import FATES, OUTPUTS, REWARD, backward, forward, new_network
from icegames.envs.jit.compile import entry


@entry
def both_ways(network, dense, sparse, wanted, hidden, value, target, gradient):
    forward(network, dense, sparse, wanted, hidden[0], value[0])
    for output in range(OUTPUTS):
        value[1, output] = value[0, output] - target[output]
    backward(network, dense, sparse, hidden[0], value[1], hidden[1], gradient)


@pytest.mark.slow
@pytest.mark.parametrize(("width", "depth"), [(32, 1), (64, 3)])
def test_outputs_and_gradients_are_those_of_the_same_network_in_torch(width, depth):
    rng, network = np.random.default_rng(0), new_network(9, 20, width, depth, seed=0)
    network.weights[:] = rng.normal(0, 0.2, network.weights.shape)
    dense, sparse, fates = rng.normal(size=7).astype("f4"), np.array([3, 19, 0], "i4"), [0, 1, 4]
    target = np.array([0.2, 0.5, 0, 0, 0.3, 0, -0.4], "f4")
    wanted, value = sum(1 << i for i in [*fates, REWARD]), np.zeros((2, OUTPUTS), "f4")
    hidden, gradient = np.zeros((2, depth, width), "f4"), np.zeros_like(network.weights)
    both_ways(network, dense, sparse, wanted, hidden, value, target, gradient)

    weights, layer = torch.tensor(network.weights, requires_grad=True), torch.zeros(29)
    layer[:7], layer[9 + sparse] = torch.tensor(dense), 1
    *layers, last = weights.split([30, *[1 + width] * (depth - 1), 1 + OUTPUTS])
    for rows in layers:
        layer = torch.nn.functional.leaky_relu(rows[0] + layer @ rows[1:], 0.05)
    outputs = last[0, :OUTPUTS] + last[1:] @ layer
    logs = outputs[fates].log_softmax(0)
    loss = (outputs[REWARD] - target[REWARD]) ** 2 / 2 - logs @ torch.tensor(target[fates])
    loss.backward()
    assert value[0, fates] == pytest.approx(logs.exp().tolist(), abs=1e-5)
    assert value[0, :FATES].sum() == pytest.approx(1)
    assert np.allclose(gradient, weights.grad, atol=1e-4)
