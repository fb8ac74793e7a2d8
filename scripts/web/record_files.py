"""Record files that people open. One with several games is kept, so that any can be picked."""

import contextlib
import functools
import hashlib
from pathlib import Path

from icegames.envs import IceGamesError
from icegames.envs.adapters.records import Record, count_records, parse_record
from icegames.envs.common.text import clean_newlines, decode_text
from icegames.scripts.web import limits
from icegames.scripts.web.open_game import GameNotes, OpenGame, Source
from icegames.scripts.web.players import PERSON, Players
from icegames.scripts.web.shelf import Notes, Shelf

_TRIED_GAMES = 100  # how many to try when looking for one that is not damaged


class RecordFiles:
    def __init__(self, folder: Path, players: Players) -> None:
        self.shelf, self._players = Shelf(folder, "record file", ".jsonl", Notes), players

    def take(self, content: bytes, name: str, number: int | None, seed: int) -> OpenGame:
        """One game of an upload: by default, the first that can be read."""
        text = _text(content)
        games, (number, record) = count_records(text), _pick(text, number)
        if games == 1:
            return self._game(record, GameNotes(name=name, seed=seed))
        key = hashlib.sha256(text.encode()).hexdigest()[:12]  # the same file is kept once
        if not self.shelf.has(key):
            self.shelf.write(key, text, Notes(name=name or "Records", summary=f"{games} games"))
        return self.open(key, number, seed)

    def open(self, key: str, number: int | None, seed: int) -> OpenGame:
        text = _text(self.shelf.file(key).read_bytes())
        number, record = _pick(text, number)
        source = Source(key=key, number=number, games=count_records(text))
        name = f"{self.shelf.notes(key).name}, game {number}"
        return self._game(record, GameNotes(name=name, seed=seed, source=source, listed=False))

    def summaries(self, key: str) -> list[str]:
        """For each game of a file: its players, who won and its length."""
        return _summaries(_text(self.shelf.file(key).read_bytes()))

    def _game(self, record: Record, notes: GameNotes) -> OpenGame:
        seats = [self._players.player_for(name, record.setup) for name in record.agents]
        # In a finished game of agents, the only reason to undo is to try a move of one's own.
        if not seats or (PERSON not in seats and record.final_table().is_over):
            seats = [PERSON] * record.setup.players
        return OpenGame.of_record(record, notes.model_copy(update={"seats": seats}))


def _text(content: bytes) -> str:
    try:
        return decode_text(content, "The record")
    except IceGamesError:
        if b'"icegames-record"' not in content:
            raise
        return clean_newlines(content.decode(errors="replace"))  # stray bytes spoil only their line


@functools.lru_cache(maxsize=4)
def _summaries(text: str) -> list[str]:
    return [_summary(line) for line in text.split("\n") if line.strip()]


def _summary(line: str) -> str:
    try:
        record = parse_record(line, max_moves=limits.MOVES)
    except IceGamesError:
        return "damaged"
    table, count = record.final_table(), len(record.actions)
    names = record.agents or [f"player_{seat}" for seat in range(record.setup.players)]
    ending = "nobody won" if table.is_over else "unfinished"
    if 1 in (standings := table.standings()):
        seat = standings.index(1)
        ending = f"{names[seat]} won" + f" as player_{seat}" * (names.count(names[seat]) > 1)
    return f"{' against '.join(names)}, {ending}, {count} move{'s' * (count != 1)}"


def _pick(text: str, number: int | None) -> tuple[int, Record]:
    if number is None:
        lines = [line for line in text.split("\n") if line.strip()]
        for index, line in enumerate(lines[:_TRIED_GAMES]):
            with contextlib.suppress(IceGamesError):
                return index + 1, parse_record(line, max_moves=limits.MOVES)
        number = 1  # all are damaged, so report what is wrong with the first
    return number, parse_record(text, number, max_moves=limits.MOVES)
