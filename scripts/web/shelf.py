"""One folder of saved things. Each is a file in its usual format, with our notes beside it."""

import contextlib
import json
import re
import secrets
import threading
import time
from pathlib import Path
from typing import Any, Generic, TypeVar

from icegames.envs import IceGamesError
from icegames.envs.common.files import check_format, read_json, read_text, write_atomically
from icegames.envs.common.validation import Checked, validated

_FORMAT, _VERSION = "icegames-notes", 1
_KEY = re.compile(r"\w[\w -]{0,79}")  # no dot or slash, so a key leads nowhere else
_FILE_BYTES = 2**23  # an upload may grow as it is turned into UTF-8
_UNLISTED_SECONDS = 7 * 24 * 3600


class MissingError(IceGamesError):
    """Nothing is saved under that key."""


class Notes(Checked):
    """What the file's own format has no place for."""

    format: str = _FORMAT
    version: int = _VERSION
    name: str = ""
    summary: str = ""
    revision: int = 0  # counts the changes, so that a tab which missed one overwrites nothing
    listed: bool = True  # false for what the page saved by itself, until the user changes it


Kind = TypeVar("Kind", bound=Notes)


class Shelf(Generic[Kind]):
    """Hold `lock` round a read and the write that depends on it.

    Args:
        folder: It is made if need be.
        what: One of the things, for messages.
        suffix: Their files' suffix. The notes end in `.json`.
        model: The class of the notes.
    """

    def __init__(self, folder: Path, what: str, suffix: str, model: type[Kind]) -> None:
        self._folder, self._what, self.suffix, self._model = folder, what, suffix, model
        self.lock = threading.RLock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise IceGamesError(
                f"Cannot save in {folder}: {error.strerror}. Choose another folder with --data."
            ) from None

    def add(self, text: str, notes: Kind) -> str:
        key = secrets.token_hex(6)
        self.write(key, text, notes)
        return key

    def write(self, key: str, text: str, notes: Kind) -> None:
        # The notes first: after a crash in between, the revision is ahead and never behind.
        with self.lock:
            self._write_notes(key, notes)
            write_atomically(self._path(key, self.suffix), text)

    def has(self, key: str) -> bool:
        return bool(_KEY.fullmatch(key)) and self._path(key, self.suffix).is_file()

    def file(self, key: str) -> Path:
        if not self.has(key):
            raise MissingError(f"That {self._what} is not saved here. It may have been deleted.")
        return self._path(key, self.suffix)

    def text(self, key: str) -> str:
        return read_text(self.file(key), self._what, _FILE_BYTES)

    def notes(self, key: str) -> Kind:
        """A file that somebody put in the folder has none, and gets the defaults."""
        path = self.file(key).with_suffix(".json")
        if not path.exists():
            return self._model(name=key)
        data = read_json(path, "the notes")
        check_format(data, _FORMAT, _VERSION, path)
        try:
            return validated(self._model, data, "key")
        except IceGamesError as error:
            raise IceGamesError(f"{path}: {error}") from None

    def stamp(self, key: str) -> list[tuple[int, int]]:
        """Changes whenever the file or its notes are written, by this server or another."""
        paths = self.file(key), self._path(key, ".json")
        found = [path.stat() for path in paths if path.exists()]
        return [(status.st_ino, status.st_mtime_ns) for status in found]

    def entries(self) -> list[dict[str, Any]]:
        """What is listed, the latest first. Damaged notes hide nothing."""
        found = []
        for key in self._keys():
            try:
                notes: Notes = self.notes(key)
            except IceGamesError as error:
                notes = Notes(name=key, summary=str(error))
            with contextlib.suppress(MissingError):  # deleted meanwhile
                words = {"key": key, "name": notes.name, "summary": notes.summary}
                found += [words | {"changed": self.file(key).stat().st_mtime}] * notes.listed
        return sorted(found, key=lambda entry: entry["changed"], reverse=True)

    def rename(self, key: str, name: str) -> None:
        with self.lock:
            self._write_notes(key, self.notes(key).model_copy(update={"name": name}))

    def delete(self, key: str) -> None:
        with self.lock:
            try:
                self.file(key).unlink()
                self._path(key, ".json").unlink(missing_ok=True)
            except OSError as error:
                raise IceGamesError(f"Cannot delete {error.filename}: {error.strerror}.") from None

    def clear_unlisted(self) -> None:
        """Delete what nobody asked for or changed, once it is a week old."""
        for key in self._keys():
            with contextlib.suppress(IceGamesError):
                age = time.time() - self.file(key).stat().st_mtime
                if age > _UNLISTED_SECONDS and not self.notes(key).listed:
                    self.delete(key)

    def _keys(self) -> list[str]:
        return [path.stem for path in self._folder.glob(f"*{self.suffix}") if self.has(path.stem)]

    def _path(self, key: str, suffix: str) -> Path:
        return self._folder / f"{key}{suffix}"

    def _write_notes(self, key: str, notes: Kind) -> None:
        write_atomically(self._path(key, ".json"), json.dumps(notes.model_dump()) + "\n")
