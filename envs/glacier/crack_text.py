"""Finding six crack shapes in text that was typed in an editor or saved from a spreadsheet."""

import re
from typing import NamedTuple

from icegames.envs.core.cells import Cell
from icegames.envs.core.errors import IceGamesError, brief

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
    rows = [tokens for line in lines if (tokens := _tokens(line))]
    if len(rows) > 1 and len(rows) <= SHAPES and _is_title(rows[0]):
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
            f"a set has six shapes, one a line, and this has {len(rows)}. "
            "Start a title or a comment with #.",
        )
    return _by_roll([_entry(row, source) for row in rows], source)


def _tokens(line: Cell) -> list[Cell]:
    comment = _COMMENT.search(line.text)
    return line.part(0, comment.start() if comment else None).find_all(_TOKEN)


def _is_title(tokens: list[Cell]) -> bool:
    """Whether a line is prose, and not a shape with a slip in it."""
    if _ROLL.fullmatch(tokens[0].text) and tokens[0].text[0] == "1" and len(tokens[0].text) < 3:
        return False
    last = tokens[-1].text
    if (
        last.istitle()
        and re.fullmatch(r"[^\W\d_]{3,}", last)
        and not re.search(r"(?i)^(.)\1", last)
    ):
        return True  # "News" is a word, and "Nnee" is a spreadsheet's capital
    return not any(
        _is_nearly_steps(token.text) for token in tokens[-2:] if len(token.text) > 3
    ) and (not set(last) <= _STEPS)


def _is_nearly_steps(text: str) -> bool:
    return 4 * sum(mark in _STEPS for mark in text) >= 3 * len(text)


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
    if start > 0:
        name, shape = tokens[start - 1], tokens[start]
        is_word = name.text != name.text.upper() and shape.text.isupper()
        if _is_nearly_steps(name.text) and (set(name.text) <= _STEPS or not is_word):
            raise name.error(
                source,
                f"{brief(name.text)} could be a name or part of the shape. Put : after a name "
                "and | between strokes, and no gap inside a stroke.",
            )
        if name.text.isdigit() and (roll is None or start == 1):
            raise name.error(source, "put the roll first on its line, and write out every step.")
    return _Entry(roll, [mark for token in tokens[start:] for mark in token.find_all(".")])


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
