"""Value networks from run folders."""

from pathlib import Path

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import read_card, read_weights
from icegames.agents.players.value.agent import network_for
from icegames.agents.players.value.inputs import ValueInputs, encoding_for
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require


def read_value_network(
    folder: Path, inputs: ValueInputs, setup: Setup, general: bool | None = None
) -> tuple[ValueSpec, Array]:
    """A run's network, made to fit `setup`. `general` replaces the run's own choice of inputs."""
    trained_for, spec = read_card(folder)
    if not isinstance(spec, ValueSpec):
        raise IceGamesError(f"{folder} has no value network. Train one with --algorithm td.")
    misfit = f"The network in {folder} is for {trained_for.in_words()}, and cannot play this."
    require(trained_for.id == setup.id and inputs.task(trained_for) == inputs.task(setup), misfit)
    like = {"layers": network_for(inputs, trained_for, spec).weights}
    weights = read_weights(folder, like)["layers"].astype(np.float32)
    old = encoding_for(inputs, trained_for, spec)
    spec = spec if general is None else spec.model_copy(update={"general": general})
    new = encoding_for(inputs, setup, spec)
    require(old.dense == new.dense, misfit)
    if not np.array_equal(old.codes, new.codes):
        # What was learned of one board's squares means nothing on another, so all get the mean.
        first, squares, rest = np.split(weights, [1 + old.dense, 1 + old.dense + old.sparse])
        first[0] += old.most_sparse * squares.sum(axis=0) / max(old.sparse, 1)
        weights = np.concatenate([first, np.zeros((new.sparse, spec.width), np.float32), rest])
    return spec, weights
