"""Saved boards and crack sets. Each is the file that `board=` or `cracks=` reads."""

import itertools
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from icegames.envs.common.text import decode_text
from icegames.envs.common.validation import Checked, require
from icegames.scripts.web import limits
from icegames.scripts.web.designers import DesignKind
from icegames.scripts.web.shelf import Notes, Shelf


class DesignNotes(Notes):
    race: str = ""  # as typed in the board designer


class Draft(Checked):
    """A design as a tab has it. With no `key`, it is a new one."""

    key: str | None = None
    revision: int = Field(0, ge=0)
    name: str = Field(max_length=2 * limits.NAME_LENGTH)
    lines: list[str]
    race: str = Field("", max_length=500)


class Designs:
    def __init__(self, folder: Path, kind: DesignKind) -> None:
        self.shelf, self._kind = Shelf(folder, kind.what, ".txt", DesignNotes), kind

    def find(self, key: str) -> dict[str, Any]:
        with self.shelf.lock:
            notes, text = self.shelf.notes(key), self.shelf.text(key)
        lines = self._lines(text, str(self.shelf.file(key)))
        return {
            "key": key,
            "lines": lines,
            **notes.model_dump(include={"revision", "name", "race"}),
        }

    def save(self, draft: Draft) -> dict[str, Any]:
        """If another tab has changed the design meanwhile, both are kept: this one as a copy."""
        require(self._kind.is_draft(draft.lines), f"Those lines are not a {self._kind.what}.")
        text = "".join(f"{line}\n" for line in draft.lines)
        notes = DesignNotes(name=draft.name, race=draft.race, summary=draft.race)
        with self.shelf.lock:
            if draft.key is None or not self.shelf.has(draft.key):
                return self.find(self.shelf.add(text, self._named_apart(notes)))
            saved = self.find(draft.key)
            if (saved["lines"], saved["race"]) == (draft.lines, draft.race):
                return saved
            if saved["revision"] != draft.revision:
                return self.find(self.shelf.add(text, self._named_apart(notes)))
            kept = {"name": saved["name"], "revision": draft.revision + 1}
            self.shelf.write(draft.key, text, notes.model_copy(update=kept))
            return self.find(draft.key)

    def take(self, content: bytes, name: str) -> dict[str, Any]:
        source = name or f"The {self._kind.what}"
        return self.save(
            Draft(name=source, lines=self._lines(decode_text(content, source), source))
        )

    def _lines(self, text: str, source: str) -> list[str]:
        lines = text.splitlines()
        return lines if self._kind.is_draft(lines) else list(self._kind.parse(text, source))

    def _named_apart(self, notes: DesignNotes) -> DesignNotes:
        """With a number after its name, if that is taken."""
        taken = {entry["name"] for entry in self.shelf.entries()}
        stem = re.sub(r" \([0-9]+\)$", "", notes.name)
        names = itertools.chain([notes.name], (f"{stem} ({n})" for n in itertools.count(2)))
        return notes.model_copy(update={"name": next(n for n in names if n not in taken)})
