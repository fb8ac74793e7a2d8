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
    folder: Path, inputs: ValueInputs, setup: Setup, **changes: object
) -> tuple[ValueSpec, Array]:
    """A run's network, made to fit `setup`. `changes` may give it other inputs; see `ValueSpec`."""
    trained_for, spec = read_card(folder)
    if not isinstance(spec, ValueSpec):
        raise IceGamesError(f"{folder} has no value network. Train one with --algorithm td.")
    misfit = f"The network in {folder} is for {trained_for.in_words()}, and cannot play this."
    require(trained_for.id == setup.id and inputs.task(trained_for) == inputs.task(setup), misfit)
    like = {"layers": network_for(inputs, trained_for, spec).weights}
    weights = read_weights(folder, like)["layers"].astype(np.float32)
    old = encoding_for(inputs, trained_for, spec)
    spec = spec.model_copy(update=changes)
    new = encoding_for(inputs, setup, spec)
    same_codes = np.array_equal(old.codes, new.codes)
    require(
        old.version == new.version
        or (old.dense == new.dense and (old.sparse <= new.sparse or not same_codes)),
        f"The run {folder} has td.inputs_version = {old.version}. Keep that.",
    )
    require(old.dense == new.dense, misfit)
    first, sparse, rest = np.split(weights, [1 + old.dense, 1 + old.dense + old.sparse])
    if not same_codes:
        # What was learned of one board's squares means nothing on another, so all get the mean.
        first[0] += old.most_sparse * sparse.sum(axis=0) / max(old.sparse, 1)
        sparse = sparse[:0]
    # A later version's sparse inputs come after the earlier ones, and start with no effect.
    added = np.zeros((max(new.sparse - len(sparse), 0), spec.width), np.float32)
    return spec, np.concatenate([first, sparse, added, rest])
