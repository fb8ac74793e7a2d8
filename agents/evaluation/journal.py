"""Files that only grow, so that whatever stops a program leaves what it had finished."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from icegames.agents.players.value.shipped import FIRST_VERSION
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import check_format, describe, write_atomically
from icegames.envs.common.validation import require

_FORMAT, _VERSION = "icegames-journal", 1
EXPERT_VERSION = "expert_version"  # the one setting that a journal keeps, whatever is asked for


def append(path: Path, lines: bytes) -> None:
    """Add all the lines to a file or, if that fails, none. The file is never made empty."""
    if not path.exists():
        write_atomically(path, lines)
        return
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(lines)
    except OSError as error:
        if path.stat().st_size > size:
            os.truncate(path, size)
        reason = (error.strerror or str(error)).lower()
        raise IceGamesError(f"Cannot write {describe('file', path)}: {reason}.") from error


class Journal:
    """JSON values by key, a line each, after a line with the settings that they were made under.

    The file is made with the first value. A line that is damaged or cut short counts as missing.

    Args:
        path: The file. If it exists, its settings must be the same.
        settings: Flat and JSON-ready, with `EXPERT_VERSION` among them.
    """

    def __init__(self, path: Path, settings: Mapping[str, Any]) -> None:
        self._path, self._settings = path, json.loads(json.dumps(settings))
        self._offsets: dict[str, int] = {}
        if not path.exists():
            return
        with path.open("rb") as file:
            self._check(_value(file.readline()))
            end = file.tell()
            for line in file:
                if entry := _value(line):
                    self._offsets[entry["key"]] = end
                end += len(line) * line.endswith(b"\n")
        if end < path.stat().st_size:
            os.truncate(path, end)

    def __len__(self) -> int:
        return len(self._offsets)

    @property
    def expert_version(self) -> int:
        return int(self._settings[EXPERT_VERSION])

    def get(self, key: str) -> Any:
        """None if there is no such key."""
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            return _value(file.readline())["value"]

    def add(self, key: str, value: Any) -> None:
        line = _line(key=key, value=value)
        is_new = not self._path.exists()
        header = _line(format=_FORMAT, version=_VERSION, settings=self._settings) if is_new else b""
        append(self._path, header + line)
        self._offsets[key] = self._path.stat().st_size - len(line)

    def _check(self, header: Any) -> None:
        source = describe("The file", self._path)
        require(header, f"{source} is damaged. Delete it.")
        check_format(header, _FORMAT, _VERSION, source)
        stored = {EXPERT_VERSION: FIRST_VERSION} | header["settings"]
        self._settings[EXPERT_VERSION] = stored[EXPERT_VERSION]
        for name in stored | self._settings:
            was, wanted = stored.get(name), self._settings.get(name)
            require(
                was == wanted,
                f"The saved games have {name} = {brief(was, 200)}, not {brief(wanted, 200)}. "
                "Resume with the settings that made them, or write somewhere else.",
            )


def _line(**fields: Any) -> bytes:
    text = json.dumps(fields, separators=(",", ":")).encode()
    return b"%08x %b\n" % (zlib.crc32(text), text)


def _value(line: bytes) -> Any:
    """None, unless the line is whole and matches its checksum."""
    checksum, _, text = line.rstrip(b"\r\n").partition(b" ")
    is_whole = line.endswith(b"\n") and checksum == b"%08x" % zlib.crc32(text)
    return json.loads(text) if is_whole and text else None
