"""The few shapes that pixels and SVG both draw. Lengths are in pixels; colours are roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

XY = tuple[float, float]


@dataclass(slots=True)
class Box:
    """A rectangle, by its top left corner. Its outline is centred on its edge."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1
    radius: float = 0
    opacity: float = 1


@dataclass(slots=True)
class Line:
    """A path with round ends and corners. With a `fill` it is closed."""

    points: Sequence[XY]
    stroke: str | None = None
    weight: float = 1
    fill: str | None = None


@dataclass(slots=True)
class Text:
    """One line of text, whose capitals are centred on `y`."""

    x: float
    y: float
    text: str
    size: float
    fill: str = "ink"
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size


@dataclass(slots=True)
class Group:
    """Shapes drawn around the origin `at`. In SVG, `name` is a class and `data` its attributes."""

    name: str
    shapes: Sequence["Shape"]
    at: XY = (0, 0)
    data: Mapping[str, int | str] = field(default_factory=dict)


Shape = Box | Line | Text | Group


def tile(
    x: float,
    y: float,
    half: float,
    fill: str | None,
    stroke: str | None = None,
    weight: float = 1,
    radius: float = 0,
) -> Box:
    """A square, by its centre and half its side."""
    return Box(x - half, y - half, 2 * half, 2 * half, fill, stroke, weight, radius)


def disc(
    x: float,
    y: float,
    radius: float,
    fill: str | None,
    stroke: str | None = None,
    weight: float = 1,
) -> Box:
    return tile(x, y, radius, fill, stroke, weight, radius)


def fitted(text: str, size: float, width: float) -> tuple[str, float]:
    """The text and size that fit a width: shrunk a little first, then cut short."""
    advance = 0.54  # of an average letter; an estimate, since the viewer picks an SVG's font
    size = max(0.75 * size, min(size, width / (advance * max(len(text), 1))))
    room = round(width / (advance * size))
    return (text if len(text) <= room else text[: max(room - 3, 1)] + "..."), size
