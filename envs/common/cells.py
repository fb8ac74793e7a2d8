"""Lines and cells of typed text, each remembering where it stood so that errors can point at it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import check_format
from icegames.envs.common.text import clean_newlines, error_at

TEXT_LIMIT = 128 * 1024
LINE_LIMIT = 2000
MAX_LINES = 2000

# A file with no stamp is version 1. Any later version of these formats must carry one.
TEXT_VERSION = 1
_STAMP = re.compile(r'[\s"]*// *(icegames-board|icegames-cracks) +version +([0-9]{1,9})')

# Pasted text brings invisible characters, and East Asian keyboards type full-width ones.
_PLAIN = str.maketrans("\u3000", " ", "\u200b\u2060\ufeff")
_PLAIN |= {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}
_FENCE = re.compile(r"\s*```\w*\s*")  # Markdown's, round a pasted block
# A sheet's cell with line breaks. Six lines in one cell may be a whole crack set.
_BROKEN_CELL = re.compile(r'(?<![^,;\t\n])"(?:[^"\n]|"")*+(?:\n(?:[^"\n]|"")*+){1,4}"(?![^,;\t\n])')


class Cell(NamedTuple):
    """A piece of text, with the line and column of its first character, counted from 1."""

    text: str
    line: int
    column: int

    def part(self, start: int, stop: int | None = None) -> "Cell":
        return Cell(self.text[start:stop], self.line, self.column + start)

    def find_all(self, pattern: str) -> list["Cell"]:
        return [self.part(*match.span()) for match in re.finditer(pattern, self.text)]

    def stripped(self) -> "Cell":
        start = len(self.text) - len(self.text.lstrip())
        return self.part(start, start + len(self.text.strip()))

    def split(self, separator: str) -> list["Cell"]:
        """The cells between commas, semicolons or tabs, without padding or quotes."""
        cells, start = [], 0
        piece = re.compile(rf' *"(?:[^"]|"")*+" *(?={separator}|$)|[^{separator}]*')
        while start <= len(self.text) and (match := piece.match(self.text, start)):
            cells.append(self.part(*match.span()).unquoted())
            start = match.end() + 1
        return cells

    def unquoted(self) -> "Cell":
        cell = self.stripped()
        if len(cell.text) > 1 and cell.text[0] == cell.text[-1] == '"':
            return cell.part(1, -1).stripped()
        return cell

    def error(self, source: str, cause: str) -> IceGamesError:
        return error_at(source, self.line, self.column, cause)


def lines_of(text: str, source: str) -> list[Cell]:
    """The lines of a board or a crack set, blank ones too."""
    if not isinstance(text, str):
        raise IceGamesError(f"{source}: expected text, not {brief(text)}.")
    if len(text) > TEXT_LIMIT:
        raise IceGamesError(f"{source}: longer than the limit, {TEXT_LIMIT:,} characters.")
    texts = clean_newlines(text).translate(_PLAIN).split("\n")
    if len(texts) > MAX_LINES + (not texts[-1]):
        raise IceGamesError(f"{source}: longer than the limit, {MAX_LINES:,} lines.")
    lines = [Cell(line, number, 1) for number, line in enumerate(texts, 1)]
    for line in lines:
        if stamp := _STAMP.match(line.text):
            check_format(
                {"format": stamp[1], "version": int(stamp[2])}, stamp[1], TEXT_VERSION, source
            )
        if len(line.text) > LINE_LIMIT:
            cause = f"the line is longer than the limit, {LINE_LIMIT:,} characters."
            raise line.part(LINE_LIMIT).error(source, cause)
    return [line.part(0, 0) if _FENCE.fullmatch(line.text) else line for line in lines]


def with_whole_cells(lines: list[Cell]) -> list[Cell]:
    """Lines with a space for each line break inside a quoted cell."""
    text = "\n".join(line.text for line in lines)
    rows, first = [], 0
    for row in _BROKEN_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text).split("\n"):
        rows.append(lines[first]._replace(text=row.replace("\r", " ")))
        first += 1 + row.count("\r")
    return rows


def listed_lines(items: object, source: str, item: str) -> list[Cell]:
    """A list of strings as lines, numbered by their place in the list."""
    if not isinstance(items, Sequence) or isinstance(items, str | bytes | bytearray):
        raise IceGamesError(
            f"{source}: expected a shipped name, a file path or a list of {item}s, "
            f"not {brief(items)}."
        )
    for number, text in enumerate(items, 1):
        if not isinstance(text, str):
            raise IceGamesError(f"{source}: {item} {number} must be a string, not {brief(text)}.")
    return [Cell(text, number, 1) for number, text in enumerate(items, 1)]
