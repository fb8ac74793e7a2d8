"""The games, by key. A change is on disk before anybody is told of it."""

from collections.abc import Callable
from pathlib import Path

from icegames.envs import IceGamesError
from icegames.envs.adapters.records import count_records, parse_record
from icegames.envs.common.validation import require
from icegames.scripts.web import limits
from icegames.scripts.web.open_game import GameNotes, OpenGame
from icegames.scripts.web.players import PERSON
from icegames.scripts.web.plies import actions_of, rolls_of
from icegames.scripts.web.shelf import Shelf
from icegames.scripts.web.views import headline


class StaleError(IceGamesError):
    """The request was made for an earlier version of the game."""


class GameStore:
    def __init__(self, folder: Path) -> None:
        self.shelf = Shelf(folder, "game", ".jsonl", GameNotes)
        self.shelf.clear_unlisted()
        self._recent: dict[str, tuple[OpenGame, object]] = {}  # with the files' stamp; oldest first

    def add(self, game: OpenGame, replaces: str | None = None) -> str:
        """The key `replaces` is closed, and its game is kept under another."""
        with self.shelf.lock:
            game = _summed_up(game)
            key = self.shelf.add(game.record().to_text(), game.notes)
            self._remember(key, game)
            if replaces and self.shelf.has(replaces):
                self.shelf.add(self.shelf.text(replaces), self.shelf.notes(replaces))
                self.shelf.delete(replaces)
            return key

    def find(self, key: str, version: int | None = None) -> OpenGame:
        with self.shelf.lock:
            game, stamp = self._recent.get(key, (None, None))
            if game is None or stamp != self.shelf.stamp(key):
                game = self._read(key)
            self._remember(key, game)
        if version not in (None, game.notes.revision):
            raise StaleError("The game has moved on, perhaps in another tab. Nothing was changed.")
        return game

    def change(self, key: str, version: int, how: Callable[[OpenGame], OpenGame]) -> OpenGame:
        with self.shelf.lock:
            game = _summed_up(how(self.find(key, version)))
            game = game.with_notes(revision=version + 1, listed=True)
            self.shelf.write(key, game.record().to_text(), game.notes)
            self._remember(key, game)
            return game

    def _remember(self, key: str, game: OpenGame) -> None:
        self._recent.pop(key, None)
        self._recent[key] = game, self.shelf.stamp(key)
        if len(self._recent) > limits.GAMES_IN_MEMORY:
            del self._recent[next(iter(self._recent))]

    def _read(self, key: str) -> OpenGame:
        text, notes, path = self.shelf.text(key), self.shelf.notes(key), self.shelf.file(key)
        record = parse_record(text, 1, str(path), limits.MOVES)
        require(count_records(text) == 1, f"{path} holds several games. Use Open record.")
        if len(notes.seats) != record.setup.players:
            notes = notes.model_copy(update={"seats": [PERSON] * record.setup.players})
        return OpenGame.of_record(record, notes)


def _summed_up(game: OpenGame) -> OpenGame:
    """With the notes that follow from its moves."""
    whole, moves = game.history + game.undone if game.undone else (), len(game.history) - 1
    parts = " against ".join(game.names), f"{moves} move{'s' * (moves != 1)}", headline(game.table)
    return game.with_notes(
        name=game.notes.name or game.table.scene().title,
        summary=", ".join(parts),
        actions=actions_of(whole),
        rolls=rolls_of(whole),
    )
