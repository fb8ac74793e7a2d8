"""Safetensors files that say what they are and notice damage. Nothing here unpickles."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from icegames.envs import IceGamesError
from icegames.envs.common.arrays import Array
from icegames.envs.common.files import check_format, write_atomically


def write_tensors(path: Path, tensors: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
    """`notes` is JSON that goes with the tensors, and must hold "format" and "version"."""
    arrays = {name: np.asarray(value, order="C") for name, value in tensors.items()}
    text = json.dumps(notes, allow_nan=False)
    # One key, because safetensors writes several in no fixed order.
    metadata = {"icegames": f"{_digest(arrays, text)} {text}"}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read_tensors(path: Path, name: str, version: int) -> tuple[dict[str, Array], dict[str, Any]]:
    """The tensors and notes of a file in the format `name`, at `version` or an earlier one."""
    if not path.is_file():
        raise IceGamesError(f"{path} is missing.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            digest, _, text = (file.metadata() or {}).get("icegames", " {}").partition(" ")
            notes = json.loads(text)
            check_format(notes, name, version, path)
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except IceGamesError:
        raise
    except (safetensors.SafetensorError, ValueError, TypeError, OSError, RecursionError) as error:
        raise IceGamesError(
            f"{path} is cut short or is not a safetensors file ({error})."
        ) from None
    if digest != _digest(tensors, text):
        raise IceGamesError(f"{path} is damaged: its checksum is wrong. Restore it from a copy.")
    return tensors, notes


def _digest(tensors: Mapping[str, Array], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, value in sorted(tensors.items()):
        digest.update(f"{name}{value.dtype.name}{value.shape}".encode() + value.tobytes())
    return digest.hexdigest()
