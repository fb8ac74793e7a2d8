"""Stored agents: a folder with `agent.json` (what it is) and `agent.safetensors` (its weights).

torch is imported only to build the network, so that reading a run's options is quick.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from icegames.agents.networks.spec import NetworkSpec
from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.envs import IceGamesError, Setup
from icegames.envs.adapters.views import View
from icegames.envs.common.arrays import Array
from icegames.envs.common.files import (
    StrPath,
    check_format,
    read_json,
    shipped_names,
    shipped_path,
    write_atomically,
)
from icegames.envs.common.validation import Checked, require, validated
from icegames.envs.core.registry import setup_without_files

if TYPE_CHECKING:
    from torch import nn

CARD, WEIGHTS = "agent.json", "agent.safetensors"
_CARD_FORMAT, _WEIGHTS_FORMAT, _VERSION = "icegames-agent", "icegames-weights", 1
_EITHER_WAY = ("max_cycles", "starts")  # a pretrained agent plays whatever these are

# The kinds of network that a card can describe. `players/stored.py` makes an agent of each.
Architecture = NetworkSpec


class _Card(Checked):
    format: str
    version: int
    game: str
    options: dict[str, Any]
    network: Architecture


def save_agent(
    folder: Path, setup: Setup, network: Architecture, weights: Mapping[str, Array], steps: int
) -> None:
    """The card never changes within a run, so the two files always belong together."""
    notes = {"format": _WEIGHTS_FORMAT, "version": _VERSION, "steps": steps}
    write_tensors(folder / WEIGHTS, weights, notes)
    card = _Card(
        format=_CARD_FORMAT,
        version=_VERSION,
        game=setup.id,
        options=setup.option_values(),
        network=network,
    )
    write_atomically(folder / CARD, json.dumps(card.model_dump(), indent=2) + "\n")


def run_setup(folder: StrPath) -> Setup:
    """The game and options that a run was trained with."""
    return read_card(Path(folder))[0]


def pretrained_folder(setup: Setup) -> Path:
    shipped = []
    for name in shipped_names("pretrained"):
        folder = shipped_path("pretrained", name)
        trained_for = run_setup(folder)
        if not trained_for.differences(setup, ignoring=_EITHER_WAY):
            return folder
        shipped.append(trained_for.in_words())
    raise IceGamesError(
        f"There is no pretrained agent for these options. There is one for: {'; '.join(shipped)}. "
        "Train your own with `icegames train`."
    )


def read_card(folder: Path) -> tuple[Setup, Architecture]:
    require(folder.is_dir(), f"There is no run folder at {folder}.")
    require((folder / CARD).exists(), f"{folder} is not a run folder: it has no {CARD}.")
    data = read_json(folder / CARD, "agent")
    check_format(data, _CARD_FORMAT, _VERSION, folder / CARD)
    try:
        card = validated(_Card, data, "key")
        return setup_without_files(card.game, card.options), card.network
    except IceGamesError as error:
        raise IceGamesError(f"{folder / CARD}: {error}") from None


def shapes(weights: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(value.shape) for name, value in weights.items()}


def read_weights(folder: Path, like: Mapping[str, Any]) -> dict[str, Array]:
    """A run's weights, which must have the names and shapes of the arrays or tensors in `like`."""
    weights, _ = read_tensors(folder / WEIGHTS, _WEIGHTS_FORMAT, _VERSION)
    require(
        shapes(weights) == shapes(like) and all(np.isfinite(w).all() for w in weights.values()),
        f"The weights in {folder / WEIGHTS} do not fit the network that {CARD} describes.",
    )
    return weights


def load_network(folder: Path, spec: NetworkSpec, view: View) -> "nn.Module":
    import torch

    from icegames.agents.networks.layers import build_network

    with torch.random.fork_rng(devices=[]):  # making layers draws from the global generator
        network = build_network(spec, view.space, view.slots)
    weights = read_weights(folder, network.state_dict())
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network
