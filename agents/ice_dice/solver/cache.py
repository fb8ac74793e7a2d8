"""Solutions kept on disk. An entry that cannot be read is ignored, and solved again."""

import contextlib
import hashlib
import os
import warnings
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy

from icegames.envs import IceGamesError
from icegames.envs.common.arrays import Array
from icegames.envs.common.files import write_atomically

VERSION = 1  # part of each entry's name, so that an entry in another format is never read
MAX_BYTES = 2 * 1024**3


def folder() -> Path:
    root = os.environ.get("ICEGAMES_CACHE") or platformdirs.user_cache_dir("icegames")
    return Path(root).expanduser() / "solutions"


def key_of(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def load(key: str) -> tuple[Array, bool] | None:
    """The value arrays, and whether play can be endless."""
    try:
        stored = safetensors.numpy.load_file(_path(key))
        arrays, endless, checksum = stored["tables"], stored["endless"], stored["seal"]
    except (OSError, KeyError, TypeError, ValueError, safetensors.SafetensorError):
        return None
    if not np.array_equal(checksum, _checksum(key, arrays, endless)):
        return None
    with contextlib.suppress(OSError):
        os.utime(_path(key))  # the least recently used go first
    return arrays, bool(endless[0])


def save(key: str, arrays: Array, endless: bool) -> None:
    flag = np.array([endless])
    stored = {"tables": arrays, "endless": flag, "seal": _checksum(key, arrays, flag)}
    try:
        write_atomically(_path(key), safetensors.numpy.save(stored))
    except (OSError, IceGamesError) as error:
        warnings.warn(f"The solution is not cached; set ICEGAMES_CACHE. {error}", stacklevel=3)
    with contextlib.suppress(OSError):  # another process may be deleting the same files
        _drop_oldest()


def _path(key: str) -> Path:
    return folder() / f"v{VERSION}-{key}.safetensors"


def _checksum(key: str, arrays: Array, endless: Array) -> Array:
    return np.frombuffer((key + key_of(arrays, endless)).encode(), np.uint8)


def _drop_oldest() -> None:
    entries = [(path.stat(), path) for path in folder().glob("v*-*.safetensors")]
    total = 0
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += stat.st_size
        if total > MAX_BYTES:
            path.unlink()
