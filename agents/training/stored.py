"""Stored agents: a folder with `agent.json` (what it is) and `agent.safetensors` (its weights).

torch is imported only to build the network, so that reading a run's options is quick.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.networks.spec import NetworkSpec
from icegames.agents.protocol import BatchAgent
from icegames.agents.training.tensors import read_tensors, write_tensors
from icegames.envs import IceGamesError, Setup
from icegames.envs.core.files import (
    StrPath,
    check_format,
    read_json,
    shipped_names,
    shipped_path,
    write_atomically,
)
from icegames.envs.core.memory import Array
from icegames.envs.core.validation import Checked, require, validated
from icegames.envs.registry import setup_without_files

CARD, WEIGHTS = "agent.json", "agent.safetensors"
_CARD_FORMAT, _WEIGHTS_FORMAT, _VERSION = "icegames-agent", "icegames-weights", 1
_EITHER_WAY = ("max_cycles", "starts")  # a pretrained agent plays whatever these are


class _Card(Checked):
    format: str
    version: int
    game: str
    options: dict[str, Any]
    network: NetworkSpec


def save_agent(
    folder: Path, setup: Setup, network: NetworkSpec, weights: Mapping[str, Array], steps: int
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
    return _read_card(Path(folder))[0]


def run_agent(folder: Path, setup: Setup, seed: int | None, sample: bool = False) -> BatchAgent:
    trained_for, network = _read_card(folder)
    differences = trained_for.differences(setup)
    require(not differences, f"The run {folder} was trained with {differences}.")
    return _load(folder, network, setup, seed, sample)


def pretrained_agent(setup: Setup, seed: int | None, sample: bool = False) -> BatchAgent:
    folder = pretrained_folder(setup)
    return _load(folder, _read_card(folder)[1], setup, seed, sample)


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


def _read_card(folder: Path) -> tuple[Setup, NetworkSpec]:
    require(folder.is_dir(), f"There is no run folder at {folder}.")
    require((folder / CARD).exists(), f"{folder} is not a run folder: it has no {CARD}.")
    data = read_json(folder / CARD, "agent")
    check_format(data, _CARD_FORMAT, _VERSION, folder / CARD)
    try:
        card = validated(_Card, data, "key")
        return setup_without_files(card.game, card.options), card.network
    except IceGamesError as error:
        raise IceGamesError(f"{folder / CARD}: {error}") from None


def _load(
    folder: Path, spec: NetworkSpec, setup: Setup, seed: int | None, sample: bool
) -> BatchAgent:
    import torch

    from icegames.agents.networks.agent import NetworkAgent
    from icegames.agents.networks.layers import build_network
    from icegames.agents.networks.views import make_view

    weights, _ = read_tensors(folder / WEIGHTS, _WEIGHTS_FORMAT, _VERSION)
    view = make_view(spec.view, setup)
    with torch.random.fork_rng(devices=[]):  # making layers draws from the global generator
        network = build_network(spec, view.space, view.slots)
    require(
        {name: value.shape for name, value in weights.items()}
        == {name: value.shape for name, value in network.state_dict().items()}
        and all(np.isfinite(value).all() for value in weights.values()),
        f"The weights in {folder / WEIGHTS} do not fit the network that {CARD} describes.",
    )
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return NetworkAgent(view, network, seed, sample)
