"""All that a run needs to go on exactly where it stopped, in one file that is replaced whole."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from icegames.agents.networks.tensors import read_tensors, write_tensors
from icegames.agents.sb3 import SelfPlayVecEnv
from icegames.agents.training.curves import Row
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

_FORMAT, _VERSION = "icegames-checkpoint", 1


def arrays(tensors: Any, prefix: str = "") -> dict[str, Array]:
    return {f"{prefix}{name}": value.detach().cpu().numpy() for name, value in tensors.items()}


def save_checkpoint(path: Path, model: MaskablePPO, env: SelfPlayVecEnv, rows: list[Row]) -> None:
    tensors = arrays(model.policy.state_dict(), "policy/")
    for index, moments in model.policy.optimizer.state_dict()["state"].items():
        tensors |= arrays(moments, f"optimizer/{index}/")
    for index, weights in enumerate(env.pool):
        tensors |= arrays(weights, f"pool/{index}/")
    # SB3 samples moves from torch's global generator and shuffles with NumPy's.
    shuffler: Any = np.random.get_state()
    tensors |= {"random/torch": torch.get_rng_state().numpy(), "random/numpy": shuffler[1]}
    if model.device.type != "cpu":
        generator = torch.get_device_module(model.device).get_rng_state(model.device)
        tensors[f"random/{model.device.type}"] = generator.numpy()
    notes = {
        "format": _FORMAT,
        "version": _VERSION,
        "steps": model.num_timesteps,
        "numpy_position": int(shuffler[2]),
        "pool": len(env.pool),
        "games": env.snapshot(),
        "rows": rows,
    }
    write_tensors(path, tensors, notes)


def load_checkpoint(path: Path, model: MaskablePPO, env: SelfPlayVecEnv) -> list[Row]:
    """Put a new model and environment where the saved ones were, and return the run's reports."""
    tensors, notes = read_tensors(path, _FORMAT, _VERSION)

    def part(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in tensors if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(tensors[name]) for name in names}

    shapes = {name: value.shape for name, value in model.policy.state_dict().items()}
    require(
        shapes == {name: value.shape for name, value in part("policy/").items()}
        and env.num_envs == len(notes["games"]["returns"]),
        f"{path} does not fit the config beside it. Undo any edits to that config.",
    )
    model.policy.load_state_dict(part("policy/"))
    optimizer = model.policy.optimizer.state_dict()
    indices = optimizer["param_groups"][0]["params"]
    optimizer["state"] = {i: moments for i in indices if (moments := part(f"optimizer/{i}/"))}
    model.policy.optimizer.load_state_dict(optimizer)
    model.num_timesteps = notes["steps"]
    env.pool = [
        {name: value.to(model.device) for name, value in part(f"pool/{index}/").items()}
        for index in range(notes["pool"])
    ]
    env.restore(notes["games"])
    torch.set_rng_state(torch.tensor(tensors["random/torch"]))
    np.random.set_state(("MT19937", tensors["random/numpy"], notes["numpy_position"], 0, 0.0))
    if model.device.type != "cpu" and (name := f"random/{model.device.type}") in tensors:
        torch.get_device_module(model.device).set_rng_state(
            torch.tensor(tensors[name]), model.device
        )
    rows: list[Row] = notes["rows"]
    return rows
