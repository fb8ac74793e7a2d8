"""Agents from run folders, and the pretrained ones."""

from pathlib import Path

from icegames.agents.networks.stored import load_network, pretrained_folder, read_card
from icegames.agents.players.protocol import BatchAgent
from icegames.envs import Setup
from icegames.envs.adapters.views import make_view
from icegames.envs.common.validation import require


def run_agent(folder: Path, setup: Setup, seed: int | None, sample: bool = False) -> BatchAgent:
    differences = read_card(folder)[0].differences(setup)
    require(not differences, f"The run {folder} was trained with {differences}.")
    return _load(folder, setup, seed, sample)


def pretrained_agent(setup: Setup, seed: int | None, sample: bool = False) -> BatchAgent:
    return _load(pretrained_folder(setup), setup, seed, sample)


def _load(folder: Path, setup: Setup, seed: int | None, sample: bool) -> BatchAgent:
    from icegames.agents.players.network import NetworkAgent  # imports torch

    spec = read_card(folder)[1]
    view = make_view(spec.view, setup)
    return NetworkAgent(view, load_network(folder, spec, view), seed, sample)
