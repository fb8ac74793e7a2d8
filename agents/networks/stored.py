"""Stored agents: a folder with `agent.json` (what it is) and `agent.safetensors` (its weights).

torch is imported only to build the network, so that reading a run's options is quick.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from icegames.agents.networks.spec import NetworkSpec, ValueSpec
from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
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
_CARD_VERSION = 3
_EITHER_WAY = ("max_cycles", "starts")  # a pretrained agent plays whatever these are


class OwnPolicy(NetworkSpec):
    """An SB3 policy of the user's. The card only names it: the user must hand over the class."""

    policy: str
    arguments: dict[Literal["width", "depth", "net_arch"], int | list[int]]


# The kinds of network that a card can describe. `players/stored.py` makes an agent of each.
Architecture = NetworkSpec | OwnPolicy | ValueSpec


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
    write_atomically(folder / CARD, json.dumps(card_of(setup, network), indent=2) + "\n")


def card_of(setup: Setup, network: Architecture) -> dict[str, Any]:
    """In the oldest version that can describe the network, so that more releases can read it."""
    version = 1 if type(network) is NetworkSpec else 2
    if isinstance(network, ValueSpec) and network.inputs_version > 1:
        version = 3
    options = setup.option_values()
    card = _Card(
        format=_CARD_FORMAT, version=version, game=setup.id, options=options, network=network
    )
    return card.model_dump(exclude={"network": {"inputs_version"}} if version < 3 else None)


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
    return parse_card(read_json(folder / CARD, "agent"), folder / CARD)


def parse_card(data: Any, source: Path) -> tuple[Setup, Architecture]:
    check_format(data, _CARD_FORMAT, _CARD_VERSION, source)
    try:
        card = validated(_Card, data, "key")
        return setup_without_files(card.game, card.options), card.network
    except IceGamesError as error:
        raise IceGamesError(f"{source}: {error}") from None


def shapes(weights: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(value.shape) for name, value in weights.items()}


def read_weights(
    folder: Path, like: Mapping[str, Any], setup: Setup | None = None
) -> dict[str, Array]:
    """A run's weights, which must have the names and shapes of the arrays or tensors in `like`.

    `setup` is what they are to play, if that may differ from what they were trained on.
    """
    weights, _ = read_tensors(folder / WEIGHTS, _WEIGHTS_FORMAT, _VERSION)
    for name in weights.keys() & like.keys():
        if setup and name.endswith("lookup.weight") and not _same_codes(folder, setup):
            # What was learned of one board's squares means nothing on another, so all get the
            # mean. A network for generated boards has two codes, and uses only the first.
            learned = weights[name]
            neutral = learned[0] if len(learned) <= 2 else learned.mean(0)
            weights[name] = np.tile(neutral, (len(like[name]), 1))
    found, needed = shapes(weights), shapes(like)
    for name in needed | found:
        require(
            found.get(name) == needed.get(name),
            f"The weights in {folder / WEIGHTS} do not fit this network and these options: "
            f"{brief(name)} has the shape {found.get(name)}, and needs {needed.get(name)}.",
        )
        require(np.isfinite(weights[name]).all(), f"{folder / WEIGHTS} holds NaN or infinity.")
    return weights


def _same_codes(folder: Path, setup: Setup) -> bool:
    """Whether the moves view numbers the squares of `setup` as it did those of the run."""
    ours, theirs = (
        each.with_view("moves").observer.constants for each in (run_setup(folder), setup)
    )
    return np.array_equal(ours, theirs)


def load_network(folder: Path, setup: Setup, build: Callable[[], "nn.Module"]) -> "nn.Module":
    """The network that `build` makes, with the run's weights, ready to play."""
    import torch

    network = built_on_cpu(build)
    weights = read_weights(folder, network.state_dict(), setup)
    network.load_state_dict(
        {name: torch.tensor(value, device="cpu") for name, value in weights.items()}
    )
    return network.eval()


def built_on_cpu(build: Callable[[], "nn.Module"]) -> "nn.Module":
    """In float32, whatever torch's defaults are. The global generator is left as it was."""
    import torch

    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        return build().float()
