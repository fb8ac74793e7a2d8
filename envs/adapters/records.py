"""Game records: JSON Lines, a game a line, that replay without any random generator."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import Field

from icegames.envs.adapters.table import Table
from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.files import StrPath, check_format, describe, parse_json, read_text
from icegames.envs.common.text import clean_newlines
from icegames.envs.common.validation import Checked, require, validated
from icegames.envs.core.game import Position
from icegames.envs.core.registry import setup_without_files
from icegames.envs.core.setup import Setup
from icegames.envs.render.scene import Scene

FORMAT, VERSION = "icegames-record", 1
MAX_FILE_BYTES = 2**30


class Frame(NamedTuple):
    """A position in which a player is to act, or the last one.

    Attributes:
        table: The position, as a `Table` of its own.
        action: What was played from it; None at the record's end.
    """

    table: Table
    action: int | None


class Step(NamedTuple):
    """An action or a roll, and a copy of the table as it was before."""

    before: Table
    action: int | None = None
    roll: int | None = None


def replay(table: Table, actions: Iterable[int], next_roll: Callable[[int], int]) -> Iterator[Step]:
    """Play actions, and resolve the chance steps around them. Yields after each step.

    Args:
        table: Where to start. It is changed in place.
        actions: The actions, in order.
        next_roll: Takes a chance step's number of outcomes, and gives its outcome.
    """
    for action in [*actions, None]:
        while chances := table.chances:
            before, roll = table.copy(), next_roll(chances)
            table.roll(roll)
            yield Step(before, roll=roll)
        if action is not None:
            before = table.copy()
            table.play(action)
            yield Step(before, action)


@dataclass(frozen=True)
class Record:
    """One game, finished or not.

    Args:
        setup: The game and its options.
        actions: Every player's actions, in the order played.
        rolls: The outcomes given to `Table.roll`, in order. A die's is its face minus 1.
        start: The position that play began from; None for a new game.
        agents: A name for each seat, or empty if they are not known.
        note: Any text, such as why the game stopped.
    """

    setup: Setup
    actions: Sequence[int]
    rolls: Sequence[int]
    start: Position | None = None
    agents: Sequence[str] = ()
    note: str = ""

    def frames(self) -> Iterator[Frame]:
        """The table before each action and after the last. Each is a copy of its own."""
        table, rolls, played = Table(self.setup), iter(self.rolls), 0
        if self.start is not None:
            table.load(self.start)
        try:
            for step in replay(table, self.actions, lambda _: _next_recorded(rolls)):
                if step.action is not None:
                    played += 1
                    yield Frame(step.before, step.action)
            require(next(rolls, None) is None, "Some rolls are left over.")
        except IceGamesError as error:
            place = "its end" if played == len(self.actions) else f"move {played + 1}"
            raise IceGamesError(f"The record does not replay at {place}. {error}") from None
        yield Frame(table, None)

    def final_table(self) -> Table:
        """The table after the last action and its rolls."""
        for frame in self.frames():
            table = frame.table
        return table

    def to_text(self) -> str:
        """The game as one line of JSON, with its line end. `read_records` reads such lines."""
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "game": self.setup.id,
            "options": self.setup.option_values(),
            "agents": list(self.agents),
            "note": self.note.encode(errors="replace").decode(),
            "start": self.start,
            "actions": [int(action) for action in self.actions],
            "rolls": [int(roll) for roll in self.rolls],
        }
        return json.dumps(fields, separators=(",", ":")) + "\n"


def scenes(record: Record) -> Iterator[Scene]:
    """Each position, with the move that was made from it as its caption."""
    for number, (table, action) in enumerate(record.frames(), 1):
        if action is None:
            caption = record.note
        else:
            who = record.agents[table.player] if record.agents else f"player_{table.player}"
            caption = f"{number}. {who}: {table.describe(action)}"
        yield replace(table.scene(), caption=caption)


def records_text(records: Iterable[Record]) -> str:
    return "".join(record.to_text() for record in records)


def parse_records(text: str, source: str = "The record") -> list[Record]:
    """Every game in `text`, checked by replaying it."""
    return [
        _parse(line, f"{source}, line {number}") for number, line in numbered_lines(text, source)
    ]


def count_records(text: str) -> int:
    return len(numbered_lines(text, "The record"))


def parse_record(
    text: str, number: int = 1, source: str = "The record", max_moves: int = MAX_FILE_BYTES
) -> Record:
    """One game of `text`, counted from 1 and checked by replaying it.

    The other lines may be damaged. The text cannot make this open a file.
    """
    lines = numbered_lines(text, source)
    require(1 <= number <= len(lines), f"{source} holds games 1 to {len(lines)}, not {number}.")
    line_number, line = lines[number - 1]
    return _parse(line, f"{source}, line {line_number}", max_moves)


def read_record(path: StrPath, number: int = 1) -> Record:
    """One game of a file of records, counted from 1."""
    text = read_text(path, "record file", MAX_FILE_BYTES)
    return parse_record(text, number, describe("The record file", path))


def read_records(path: StrPath) -> list[Record]:
    """Every game in a file of records, each checked by replaying it.

    Args:
        path: A JSON Lines file of up to 1 GiB, as `Record.to_text` and `--records` write.

    Raises:
        IceGamesError: A line is damaged or does not replay. The message names it.
    """
    text = read_text(path, "record file", MAX_FILE_BYTES)
    return parse_records(text, describe("The record file", path))


def unplayed_records(path: StrPath) -> Iterator[tuple[Record, str]]:
    """Each game of a file, and its place for messages. The caller must check that it replays."""
    source = describe("The record file", path)
    for number, line in numbered_lines(read_text(path, "record file", MAX_FILE_BYTES), source):
        place = f"{source}, line {number}"
        yield _parse(line, place, replays=False), place


def _next_recorded(rolls: Iterator[int]) -> int:
    if (roll := next(rolls, None)) is None:
        raise IceGamesError("The rolls run out.")
    return roll


class _Line(Checked):
    format: str
    version: int
    game: str
    options: dict[str, Any]
    agents: list[str] = Field(default_factory=list)
    note: str = ""
    start: dict[str, Any] | None = None
    actions: list[int]
    rolls: list[int]


def numbered_lines(text: str, source: str) -> list[tuple[int, str]]:
    numbered = enumerate(clean_newlines(text).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    require(lines, f"{source} is empty.")
    return lines


def parse_line(text: str, source: str) -> Any:
    """One line of a JSON Lines file. `source` names the file and the line."""
    require(
        text.strip() not in ("[", "{") and not text.lstrip().startswith("[{"),
        f"{source} starts an array, or a game of several lines. Put each game on one line.",
    )
    try:
        return parse_json(text, source)
    except IceGamesError as error:  # its own line count starts again at this line
        raise IceGamesError(str(error).replace(f"{source}, line 1,", f"{source},", 1)) from None


def _parse(text: str, source: str, max_moves: int = MAX_FILE_BYTES, replays: bool = True) -> Record:
    data = parse_line(text, source)
    check_format(data, FORMAT, VERSION, source)
    try:
        line = validated(_Line, data, "record key")
        require(len(line.actions) <= max_moves, f"It has more moves than the limit, {max_moves:,}.")
        setup = stored_setup(line.game, json.dumps(line.options))
        require(
            len(line.agents) in (0, setup.players),
            f"It names {len(line.agents)} agents for {setup.players} players.",
        )
        record = Record(setup, line.actions, line.rolls, line.start, line.agents, line.note)
        if replays:
            record.final_table()
    except IceGamesError as error:
        raise IceGamesError(f"{source}: {error}") from None
    return record


@functools.lru_cache(maxsize=128)
def stored_setup(game: str, options_json: str) -> Setup:
    """The same object for all the lines that have these options."""
    return setup_without_files(game, json.loads(options_json))
