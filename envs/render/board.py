"""The board and everything on it, as shapes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from icegames.envs.render import icons
from icegames.envs.render.layout import Layout
from icegames.envs.render.scene import (
    Arrow,
    Heat,
    Highlight,
    Mark,
    Player,
    Scene,
    Square,
    Unit,
    printable,
)
from icegames.envs.render.shapes import XY, Box, Group, Line, Shape, Text, fitted, tile

_CORNERS = ((1, -1), (-1, -1), (1, 1), (-1, 1))


def board_shapes(scene: Scene, at: Layout) -> list[Shape]:
    """The board's layers, from the bottom up."""
    width, height = scene.columns * at.cell, scene.rows * at.cell
    painted = [_mark(mark, at.center(mark.square), at.cell) for mark in _paint(scene)]
    heat = [overlay for overlay in scene.overlays if isinstance(overlay, Heat)]
    cracks = [_crack(unit, at) for unit in scene.cracks]
    dot = icons.endpoint(at.cell)
    endpoints = [Group("endpoint", dot, at.point(p), _where(p)) for p in scene.endpoints]
    return [
        Group("ice", list(_ice(scene, at))),
        Group("rulers", list(_rulers(scene, at))),
        Group("squares", list(_squares(scene, at))),
        Box(at.left, at.top, width, height, stroke="muted"),
        Group("tints", [_heat(overlay, at) for overlay in heat]),
        Group("marks", painted),
        Group("cracks", cracks),
        Group("overlays", list(_overlays(scene, at))),
        Group("endpoints", endpoints),
        Group("tokens", list(_tokens(scene, at))),
        Group("stops", list(_stops(scene, at))),
    ]


def _where(square: Square) -> dict[str, int | str]:
    return {"row": square[0], "column": square[1]}


def _rulers(scene: Scene, at: Layout) -> Iterator[Text]:
    every = 1 if at.cell >= 20 else 5
    for row in range(0, scene.rows, every):
        yield Text(at.left - 7, at.center((row, 0))[1], str(row), 10, "muted", "end")
    for column in range(0, scene.columns, every):
        yield Text(at.center((0, column))[0], at.top - 11, str(column), 10, "muted")


def _ice(scene: Scene, at: Layout) -> Iterator[Box]:
    """One ruled sheet, because a browser is slow to draw thousands of squares."""
    width, height = scene.columns * at.cell, scene.rows * at.cell
    yield Box(at.left, at.top, width, height, "ice")
    for row in range(1, scene.rows):
        yield Box(at.left, at.top + row * at.cell - 0.5, width, 1, "grid")
    for column in range(1, scene.columns):
        yield Box(at.left + column * at.cell - 0.5, at.top, 1, height, "grid")


def _squares(scene: Scene, at: Layout) -> Iterator[Group]:
    """The squares that are not plain ice."""
    drawings = {kind: icons.ground(kind, at.cell) for kind in set().union(*scene.ground)}
    for row, kinds in enumerate(scene.ground):
        for column, kind in enumerate(kinds):
            if kind != "ice":
                data = {**_where((row, column)), "ground": kind}
                yield Group("square", drawings[kind], at.center((row, column)), data)


def _paint(scene: Scene) -> list[Mark]:
    """The marks under the tokens. A letter gives way to a home, or to a label of heat."""
    taken = {mark.square for mark in scene.marks if mark.kind == "home"}
    taken |= {(o.square[0], o.square[1]) for o in scene.overlays if isinstance(o, Heat) and o.label}
    return [
        mark
        for mark in scene.marks
        if mark.kind != "stop" and not (mark.kind == "letter" and mark.square in taken)
    ]


def _mark(mark: Mark, center: XY, size: float) -> Group:
    data = {**_where(mark.square), "kind": mark.kind}
    label = printable(mark.label)
    if mark.kind in ("home", "stop"):
        data["seat"] = label = str(mark.seat)
    return Group("mark", icons.mark(replace(mark, label=label), size), center, data)


def _stops(scene: Scene, at: Layout) -> Iterator[Group]:
    """Flags in the corners of their squares, where a token does not hide them.

    A square with more flags than corners shows only the acting player's; the panel has the rest.
    """
    flags: defaultdict[Square, list[Mark]] = defaultdict(list)
    for mark in scene.marks:
        if mark.kind == "stop":
            flags[mark.square].append(mark)
    size = max(11, 0.37 * at.cell)
    reach = max(0.3 * at.cell, 0.55 * size)
    for square, marks in flags.items():
        if len(marks) > len(_CORNERS):
            marks = [mark for mark in marks if mark.seat == scene.acting]
        x, y = at.center(square)
        for mark, (dx, dy) in zip(marks, _CORNERS, strict=False):
            yield _mark(mark, (x + dx * reach, y + dy * reach), size)


def _tokens(scene: Scene, at: Layout) -> Iterator[Group]:
    """Tokens that share a square shrink and stand in a ring. The one to act is drawn last."""
    sharing: defaultdict[Square, list[Player]] = defaultdict(list)
    for player in scene.players:
        if player.square is not None:
            sharing[player.square].append(player)
    tokens = []
    for square, players in sharing.items():
        count = len(players)
        # A finished token is small too, so that the goal shows around it.
        small = count > 1 or players[0].state == "finished"
        radius = max(7, 0.25 * at.cell) if small else max(8, 0.35 * at.cell)
        spread = 0 if count == 1 else radius / math.sin(math.pi / count)
        x, y = at.center(square)
        for i, player in enumerate(players):
            angle = 2 * math.pi * i / count - 0.75 * math.pi
            center = x + spread * math.cos(angle), y + spread * math.sin(angle)
            acting = player.seat == scene.acting
            data = {"seat": player.seat, **_where(square), "state": player.state}
            name = "token acting" if acting else "token"
            tokens.append(Group(name, icons.token(player, radius, acting), center, data))
    yield from sorted(tokens, key=lambda token: token.data["seat"] == scene.acting)


def _crack(unit: Unit, at: Layout) -> Group:
    line = Line([at.point(unit[:2]), at.point(unit[2:])], "crack", icons.crack_weight(at.cell))
    return Group("crack", [line], data={"unit": ",".join(map(str, unit))})


def _heat(heat: Heat, at: Layout) -> Group:
    shapes: list[Shape] = [replace(tile(0, 0, (at.cell - 1) / 2, "heat"), opacity=heat.value)]
    if heat.label:
        shapes.append(Text(0, 0, *fitted(printable(heat.label), 0.34 * at.cell, 0.9 * at.cell)))
    return Group("heat", shapes, at.center(heat.square), _where(heat.square))


def _overlays(scene: Scene, at: Layout) -> Iterator[Group]:
    for overlay in scene.overlays:
        match overlay:
            case Arrow(start, end, tone) if tuple(start) != tuple(end):
                yield Group("arrow", _arrow(overlay, at), data={"tone": tone})
            case Highlight(square, tone) | Arrow(square, _, tone):
                data = {**_where(square), "tone": tone}
                yield Group("highlight", _frame(tone, at.cell), at.center(square), data)


def _frame(tone: str, cell: int) -> list[Shape]:
    weight = icons.crack_weight(cell)
    half = (cell - weight) / 2
    if tone != "bad":
        return [tile(0, 0, half, None, tone, weight, weight)]
    corners = [(dx * half, dy * half) for dx, dy in _CORNERS]
    return [Line([(x / 2, y), (x, y), (x, y / 2)], tone, weight) for x, y in corners]


def _arrow(arrow: Arrow, at: Layout) -> list[Shape]:
    (x0, y0), (x1, y1) = at.center(arrow.start), at.center(arrow.end)
    length = math.hypot(x1 - x0, y1 - y0)
    dx, dy = (x1 - x0) / length, (y1 - y0) / length
    weight = 1.2 * icons.crack_weight(at.cell)

    def along(distance: float, aside: float = 0) -> XY:
        return x0 + dx * distance - dy * aside, y0 + dy * distance + dx * aside

    neck = length - 3.5 * weight
    head = Line([along(length), along(neck, 2 * weight), along(neck, -2 * weight)], fill=arrow.tone)
    if arrow.tone == "bad":
        starts = [neck - 3.4 * weight * i for i in range(math.ceil(neck / (3.4 * weight)))]
        spans = [(start, max(0, start - 1.4 * weight)) for start in starts]
    else:
        spans = [(0, neck)]
    return [*(Line([along(a), along(b)], arrow.tone, weight) for a, b in spans), head]
