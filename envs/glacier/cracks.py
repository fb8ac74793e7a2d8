"""A Glacier Collapse crack set: the shape that each roll of the die picks."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from icegames.envs.common.cells import TEXT_LIMIT, Cell, lines_of, listed_lines
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import StrPath, describe, locate, read_text
from icegames.envs.glacier.crack_text import SHAPES, read_shapes

MAX_STROKES = 8
MAX_UNITS = 128

_DIRECTIONS = "NESW"
_STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


@dataclass(frozen=True)
class CrackSet:
    """Six shapes, for rolls 1 to 6: strokes of N, E, S and W steps, with `|` between strokes."""

    shapes: tuple[str, ...]

    def __post_init__(self) -> None:
        lines = listed_lines(self.shapes, "cracks", "shape")
        if len(lines) != SHAPES:
            raise IceGamesError(f"cracks: a set has six shapes, one a roll, not {len(lines)}.")
        shapes = tuple(_clean(line.find_all(r"(?s).") or [line], "cracks") for line in lines)
        object.__setattr__(self, "shapes", shapes)

    def text(self) -> str:
        """The set as a clean file."""
        return "".join(f"{shape}\n" for shape in self.shapes)


def stroke_points(shape: str, turns: int = 0) -> list[list[tuple[int, int]]]:
    """Each stroke's points as (row, column) offsets from the dot, which comes first.

    `shape` is one of a `CrackSet`'s, and `turns` counts quarter turns clockwise.
    """
    strokes = []
    for stroke in shape.split("|"):
        points = [(0, 0)]
        for step in stroke:
            down, right = _STEPS[(_DIRECTIONS.index(step) + turns) % 4]
            points.append((points[-1][0] + down, points[-1][1] + right))
        strokes.append(points)
    return strokes


def parse_cracks(text: str, source: str = "cracks") -> CrackSet:
    """Read a set as typed or as saved from a spreadsheet. `source` names it in messages."""
    shapes = read_shapes(lines_of(text, source), source)
    return CrackSet(tuple(_clean(shape, source) for shape in shapes))


def load_cracks(spec: StrPath | Sequence[str] | CrackSet) -> CrackSet:
    """The set meant by a shipped name, a file path or a list of six shapes."""
    if isinstance(spec, CrackSet):
        return spec
    if isinstance(spec, str | os.PathLike):
        path = locate(spec, "cracks", "crack set")
        return parse_cracks(read_text(path, "crack set", TEXT_LIMIT), describe("crack set", path))
    lines = listed_lines(spec, "cracks", "shape")
    return CrackSet(tuple(re.sub(r" *\| *", "|", line.text.strip()) for line in lines))


def _clean(marks: list[Cell], source: str) -> str:
    """A shape in capitals, from its characters."""
    strokes, units, previous = 1, 0, "|"
    for mark in marks:
        if not mark.text:
            raise mark.error(source, "the shape is empty. Give its steps, such as NNEE.")
        if mark.text not in "NESWnesw|":
            cause = f"{brief(mark.text)} is not a step. Use N, E, S and W, with | between strokes."
            raise mark.error(source, cause)
        if mark.text == "|" and (previous == "|" or mark is marks[-1]):
            raise mark.error(source, "a stroke is empty. Put | only between two strokes.")
        strokes += mark.text == "|"
        units += mark.text != "|"
        if strokes > MAX_STROKES:
            raise mark.error(source, f"a shape has at most {MAX_STROKES} strokes.")
        if units > MAX_UNITS:
            raise mark.error(source, f"a shape has at most {MAX_UNITS} steps in all.")
        previous = mark.text
    return "".join(mark.text for mark in marks).upper()
