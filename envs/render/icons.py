"""Small drawings, each centred on the origin. `size` is the side of the square that it suits."""

from collections.abc import Sequence

from icegames.envs.render.palette import SEAT_COLORS, seat_role
from icegames.envs.render.scene import Ground, Mark, Player, Square
from icegames.envs.render.shapes import XY, Box, Line, Shape, Text, disc, tile

_PIPS: dict[int, Sequence[XY]] = {
    1: [(0, 0)],
    2: [(-1, 1), (1, -1)],
    3: [(-1, 1), (0, 0), (1, -1)],
    4: [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    5: [(-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)],
    6: [(-1, -1), (-1, 0), (-1, 1), (1, -1), (1, 0), (1, 1)],
}
_WAVE = [(-4, 0.5), (-3, -0.4), (-2, -0.7), (-1, -0.4), (1, 0.4), (2, 0.7), (3, 0.4), (4, -0.5)]
_HOUSE = [(0, -4.3), (4.2, -0.9), (3.3, -0.9), (3.3, 3.9), (-3.3, 3.9), (-3.3, -0.9), (-4.2, -0.9)]
_FLAG = [(-4.5, -4.5), (5.5, -4.5), (3.7, -0.5), (5.5, 3.5), (-4.5, 3.5)]


def _scaled(points: Sequence[XY], factor: float) -> list[XY]:
    return [(x * factor, y * factor) for x, y in points]


def ground(kind: Ground, size: float) -> list[Shape]:
    """A square, short of its neighbours by the pixel through which the grid shows."""
    square = tile(0, 0, (size - 1) / 2, kind)
    if kind != "water":
        return [square]
    return [square, Line(_scaled(_WAVE, size / 16), "wave", max(1, size / 24))]


def token(player: Player, radius: float, acting: bool = False) -> list[Shape]:
    """A numbered piece. Seats that reuse a colour are square; the one to act has a ring."""
    roundness = 1 if player.seat < SEAT_COLORS else 0.4
    fill = seat_role(player.seat)
    ink = f"on-{fill}"
    edge = max(1, radius / 12)

    def body(half: float, fill: str, stroke: str | None = None) -> Box:
        return tile(0, 0, half, fill, stroke, edge, half * roundness)

    shapes: list[Shape] = []
    if acting:
        shapes += [body(radius + 3.6 * edge, "outline"), body(radius + 2 * edge, "halo")]
    if player.state == "out":
        fill, ink = "out", "outline"
        for slope in (1, -1):
            shapes.append(Line(_scaled([(-1, -slope), (1, slope)], radius), "bad", 2.6 * edge))
        radius *= 0.8
    number = str(player.seat)
    size = radius * (1.35 if len(number) == 1 else 1.1)
    rim = "outline" if acting or player.state == "out" else "ink"
    return [*shapes, body(radius, fill, rim), Text(0, 0, number, size, ink, bold=True)]


def mark(item: Mark, size: float) -> list[Shape]:
    """What is painted on a square. A home or stop without a label is the key's gray sample."""
    unit = size / 10
    weight = max(1, size / 36)
    own = seat_role(item.seat) if item.label else "start"
    match item.kind:
        case "letter":
            return [Text(0, 0.6 * unit, item.label, max(10, 3.7 * unit), "letter")]
        case "checkpoint":
            diamond = _scaled([(0, -4.3), (4.3, 0), (0, 4.3), (-4.3, 0)], unit)
            label = Text(0, 0, item.label, max(9, 4 * unit), bold=True)
            return [Line(diamond, "muted", weight, "paper"), label]
        case "home":
            color = own if item.label else "muted"
            house = Line(_scaled(_HOUSE, 0.92 * unit), color, 2.2 * weight, "halo")
            return [house, Text(0, 0.7 * unit, item.label, max(8, 3.8 * unit), "outline")]
        case "stop":
            number = Text(-0.1 * unit, -0.5 * unit, item.label, 6.6 * unit, f"on-{own}", bold=True)
            pole = Line(_scaled([(-4.5, -4.5), (-4.5, 5.2)], unit), "ink", 1.2)
            flag: list[Shape] = [Line(_scaled(_FLAG, unit), "ink", 0.8, own), pole]
            return [*flag, number] if item.label else flag
        case "hill":
            peaks = [(-4, 3), (-0.8, -3.4), (1.2, 0.4), (2.1, -0.8), (4, 3)]
            snow = [(-0.8, -2.7), (0.2, -0.7), (-0.8, -1.2), (-1.8, -0.7)]
            return [
                tile(0, 0, (size - 1) / 2, "hill"),
                Line(_scaled(peaks, unit), fill="outline"),
                Line(_scaled(snow, unit), fill="halo"),
            ]
        case "goal":
            side = (size - 1) / 4
            checks = [
                Box((c - 2) * side, (r - 2) * side, side, side, "outline")
                for r in range(4)
                for c in range(r % 2, 4, 2)
            ]
            return [tile(0, 0, 2 * side, "halo"), *checks]


def crack_weight(size: float) -> float:
    return max(2, size / 11)


def endpoint(size: float) -> list[Shape]:
    return [disc(0, 0, max(3.5, size / 6.5), "halo", "outline", max(1.4, size / 16))]


def die(roll: int | None, size: float) -> list[Shape]:
    """A die face, or the empty place where the die goes."""
    if roll is None:
        return [tile(0, 0, size / 2, None, "grid", 1.5, size / 6)]
    pips = [disc(x, y, size / 11, "outline") for x, y in _scaled(_PIPS[roll], size / 4)]
    return [tile(0, 0, size / 2, "halo", "outline", 1.5, size / 6), *pips]


def rolled_shape(strokes: Sequence[Sequence[Square]], size: float) -> list[Shape]:
    """A crack shape on a dotted grid, unturned, with its dot drawn as an endpoint."""
    rows, columns = zip((0, 0), *(point for stroke in strokes for point in stroke), strict=True)
    top, bottom, left, right = min(rows), max(rows), min(columns), max(columns)
    step = size / max(bottom - top, right - left, 6)

    def place(row: int, column: int) -> XY:
        return (column - (left + right) / 2) * step, (row - (top + bottom) / 2) * step

    shapes: list[Shape] = []
    if step >= 4:  # any finer and the dots would blur
        shapes += [
            disc(*place(row, column), 0.8, "muted")
            for row in range(top, bottom + 1)
            for column in range(left, right + 1)
        ]
    for stroke in strokes:
        shapes.append(Line([place(0, 0), *(place(*point) for point in stroke)], "crack", 2.5))
    return [*shapes, disc(*place(0, 0), 4, "halo", "outline", 1.6)]


def sample(name: str, size: float) -> list[Shape]:
    """The key's picture of a symbol."""
    match name:
        case "ice" | "wall" | "start" | "water":
            return [*ground(name, size), tile(0, 0, (size - 1) / 2, None, "muted")]
        case "checkpoint" | "home" | "hill" | "goal":
            return mark(Mark(name, (0, 0)), size)
        case "stop":
            return mark(Mark(name, (0, 0)), 0.8 * size)
        case "crack":
            return [Line(_scaled([(-4, 3), (0, 3), (0, -3), (4, -3)], size / 10), "crack", 2.5)]
        case "endpoint":
            return endpoint(1.6 * size)
    return []
