"""Finding six crack shapes in text that was typed in an editor or saved from a spreadsheet."""

import re
from typing import NamedTuple

from icegames.envs.common.cells import Cell, with_whole_cells
from icegames.envs.common.errors import IceGamesError, brief

SHAPES = 6

_STEPS = frozenset("NESWnesw|")
_COMMENT = re.compile(r'(?:^|(?<=[\s,;"]))(?:#|//)')
_TOKEN = r'[^\s,;:="|]+|[:=|]'
_ROLL = re.compile(r"([0-9]{1,9})(?:\.0*|\))?")


class _Entry(NamedTuple):
    roll: Cell | None
    marks: list[Cell]


def read_shapes(lines: list[Cell], source: str) -> list[list[Cell]]:
    """The characters of each shape, in the order of the rolls."""
    lines = with_whole_cells(lines)
    rows = _under_headings(lines) or [tokens for line in lines if (tokens := _tokens(line))]
    if 1 < len(rows) <= SHAPES and _is_title(rows[0]):
        raise rows[0][0].error(
            source,
            f"this reads as a title, which leaves {len(rows) - 1} shapes of the six. "
            "A shape is steps N, E, S and W, with | between strokes, last on its line.",
        )
    # Only lines beyond the six can be prose, so a mistyped shape is never dropped.
    first, last = 0, len(rows)
    while last - first > SHAPES and _is_title(rows[first]):
        first += 1
    while last - first > SHAPES and _is_title(rows[last - 1]):
        last -= 1
    rows = rows[first:last]
    if not rows:
        raise IceGamesError(f"{source}: there are no shapes. Give six, one a line, such as NNEE.")
    if len(rows) != SHAPES:
        prose = [row for row in rows if _is_title(row)] if len(rows) > SHAPES else []
        raise (prose or rows[: SHAPES + 1][-1:])[0][0].error(
            source,
            f"a set has six shapes, one a line, and this has {len(rows)}. {_count_hint(rows)}",
        )
    return _by_roll([_entry(row, source) for row in rows], source)


def _count_hint(rows: list[list[Cell]]) -> str:
    if len(rows) > SHAPES:
        return "Start a title or a comment with #."
    rolls = [int(roll[1]) for row in rows if (roll := _ROLL.fullmatch(row[0].text))]
    if len(rolls) < len(rows):
        return "A line that starts with # is a comment."
    return f"Roll {min(set(range(1, SHAPES + 1)).difference(rolls))} has none."


def _under_headings(lines: list[Cell]) -> list[list[Cell]]:
    """Each line's roll and shape, if a sheet has `roll` and `strokes` columns, in any order."""
    for index, line in enumerate(lines):
        for separator in ",;\t":
            headings = [cell.text.lower() for cell in line.split(separator)]
            if headings.count("roll") == headings.count("strokes") == 1:
                return [
                    tokens
                    for below in lines[index + 1 :]
                    if (tokens := _in_columns(below, separator, headings))
                ]
    return []


def _in_columns(line: Cell, separator: str, headings: list[str]) -> list[Cell]:
    cells = line.split(separator)
    if len(cells) != len(headings) or line.text.lstrip(' "').startswith(("#", "//")):
        return _tokens(line)
    columns = list(zip(headings, cells, strict=True))
    # Steps in another column may be a stroke that strayed, which must not be lost.
    if any(
        heading not in ("strokes", "name") and cell.text and set(cell.text) <= _STEPS
        for heading, cell in columns
    ):
        return _tokens(line)
    roll, strokes = (dict(columns)[heading] for heading in ("roll", "strokes"))
    return _tokens(roll) + _tokens(strokes) if strokes.text else _tokens(roll)


def _tokens(line: Cell) -> list[Cell]:
    comment = _COMMENT.search(line.text)
    kept = line.part(0, comment.start() if comment else None)
    is_underline = re.fullmatch(r"\s*[-=_*~]{3}\W*", kept.text)
    return [] if is_underline else kept.find_all(_TOKEN)


def _is_title(tokens: list[Cell]) -> bool:
    """Whether a line is prose, and not a shape with a slip in it."""
    if tokens[0].text.rstrip(".)") == "1":
        return False
    last = tokens[-1].text
    # "News" is a word, and "Nnee" is a shape that a spreadsheet gave a capital.
    if last.istitle() and last.isalpha() and len(last) > 2 and last[0].lower() != last[1]:
        return True
    is_phrase = len(tokens) > 1 and last.islower()
    has_slip = len(last) > 3 and not is_phrase and _could_be_stroke(last, last.lower())
    return not set(last) <= _STEPS and not has_slip


def _could_be_stroke(text: str, neighbour: str) -> bool:
    """Whether text is steps, or is one slip away and in the same case as the stroke beside it."""
    slips = sum(mark not in _STEPS for mark in text)
    is_word = text != text.upper() and neighbour.isupper()
    return slips == 0 or (slips == 1 and not is_word and (text[0] in _STEPS or len(text) > 3))


def _entry(tokens: list[Cell], source: str) -> _Entry:
    """Split a line into its roll and its shape, passing over a name between them."""
    roll = None
    if _ROLL.fullmatch(tokens[0].text):
        roll, tokens = tokens[0], tokens[1:]
        if not tokens:
            raise roll.part(len(roll.text)).error(source, "this roll has no shape after it.")
    start = len(tokens) - 1
    while start > 0 and _same_shape(tokens, start):
        start -= 1
    # Whatever comes just before the shape must not be a piece of it. A colon settles that.
    before = [token for token in tokens[:start] if re.search(r"[\w:=]", token.text)]
    if before and _could_be_stroke(before[-1].text, tokens[start].text):
        raise before[-1].error(
            source,
            f"{brief(before[-1].text)} could be a name or part of the shape. Put : after a name "
            "and | between strokes, and no gap inside a stroke.",
        )
    _check_no_remark(before, tokens[start:], source)
    if before and before[-1].text.isdigit() and (roll is None or len(before) == 1):
        raise before[-1].error(source, "put the roll first on its line, and write out every step.")
    return _Entry(roll, [mark for token in tokens[start:] for mark in token.find_all(".")])


def _check_no_remark(name: list[Cell], shape: list[Cell], source: str) -> None:
    """In "NNEE is new", the last word could pass for the shape and the shape for a name."""
    last = "".join(token.text for token in shape)
    if last.isupper() and set(last) <= _STEPS:
        return
    for token in reversed(name):
        if token.text in ":=":
            return
        if len(token.text) > 2 and token.text.isupper() and set(token.text) <= _STEPS:
            raise token.error(
                source,
                f"{brief(token.text)} could be the shape or a name. Start a remark after a shape "
                "with #, or put : after a name.",
            )


def _same_shape(tokens: list[Cell], start: int) -> bool:
    """Whether the token before `start` continues the shape: a bar, or one step to a cell."""
    before = tokens[start - 1].text
    if "|" in (before, tokens[start].text):
        return before not in ":="
    return before not in ":=" and all(len(token.text) == 1 for token in tokens[start - 1 :])


def _by_roll(entries: list[_Entry], source: str) -> list[list[Cell]]:
    if all(entry.roll is None for entry in entries):
        return [entry.marks for entry in entries]
    shapes: dict[int, list[Cell]] = {}
    for roll, marks in entries:
        if roll is None:
            raise marks[0].error(source, "this shape has no roll. Number all six, or none.")
        number = int(re.split(r"\D", roll.text)[0])
        if not 1 <= number <= SHAPES:
            raise roll.error(source, f"a roll is 1 to 6, not {number}.")
        if number in shapes:
            cause = f"roll {number} already has a shape, on line {shapes[number][0].line}."
            raise roll.error(source, cause)
        shapes[number] = marks
    return [shapes[number] for number in sorted(shapes)]
