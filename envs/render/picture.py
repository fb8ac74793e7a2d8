"""A whole scene as shapes: the board, and around it the headline, die, players and key."""

from collections.abc import Iterator
from typing import Literal

from icegames.envs.render import icons
from icegames.envs.render.board import board_shapes
from icegames.envs.render.layout import (
    DIE_HEIGHT,
    KEY_ROW,
    MARGIN,
    PANEL_WIDTH,
    Layout,
    layout,
    player_row,
)
from icegames.envs.render.scene import Scene, printable
from icegames.envs.render.shapes import Box, Group, Shape, Text, fitted

KEY_WORDS = {"stop": "next stop"}


def picture(scene: Scene, panel: bool = True) -> tuple[Layout, list[Shape]]:
    """The layout and every shape in it, from the bottom up."""
    at = layout(scene, panel)
    shapes: list[Shape] = [
        Group("background", [Box(0, 0, at.width, at.height, "paper")]),
        Group("board", board_shapes(scene, at)),
    ]
    if panel:
        room = at.width - 2 * MARGIN
        heading = [
            _words(MARGIN, 22, scene.title, 13, room, "muted"),
            _words(MARGIN, 45, scene.headline, 20, room, bold=True),
        ]
        shapes += [
            Group("heading", heading),
            Group("roll", _roll(scene), at.die),
            Group("players", list(_players(scene)), at.players),
            Group("key", list(_key(scene)), at.key),
            Group("caption", [_words(MARGIN, at.height - 18, scene.caption, 14, room)]),
        ]
    return at, shapes


def _words(
    x: float,
    y: float,
    text: str,
    size: float,
    room: float,
    fill: str = "ink",
    anchor: Literal["start", "end"] = "start",
    bold: bool = False,
) -> Text:
    return Text(x, y, *fitted(printable(text), size, room), fill, anchor, bold)


def _roll(scene: Scene) -> list[Shape]:
    middle = DIE_HEIGHT / 2
    shapes: list[Shape] = [
        Box(0, 0, PANEL_WIDTH, DIE_HEIGHT, "card", radius=10),
        Group("die", icons.die(scene.roll, 56), (middle, middle), {"roll": scene.roll or ""}),
    ]
    room = PANEL_WIDTH - DIE_HEIGHT - 6
    if scene.shape:
        drawing = icons.rolled_shape(scene.shape, 60)
        shapes.append(Group("shape", drawing, (PANEL_WIDTH - middle, middle)))
        room -= DIE_HEIGHT - 10
    lines = scene.clock.splitlines()[:3]
    for i, line in enumerate(lines):
        y = middle + 20 * (i - (len(lines) - 1) / 2)
        size, fill = (13, "muted") if i else (15, "ink")
        shapes.append(_words(DIE_HEIGHT, y, line, size, room, fill))
    return shapes


def _players(scene: Scene) -> Iterator[Group]:
    height = player_row(scene)
    middle = height / 2
    named = height >= 40
    x = 48 if named else 34
    for i, player in enumerate(scene.players):
        acting = player.seat == scene.acting
        shapes: list[Shape] = []
        if acting:
            shapes.append(Box(0.5, 0.5, PANEL_WIDTH - 1, height - 1, "card", "muted", radius=8))
        shapes.append(Group("badge", icons.token(player, 14 if named else 9), (x / 2, middle)))
        first = middle - 8 if named else middle
        if named:
            shapes.append(_words(x, first, f"player_{player.seat}", 14, 100, bold=acting))
            shapes.append(_words(x, middle + 10, player.note, 13, PANEL_WIDTH - x - 8, "muted"))
        else:
            shapes.append(_words(x, middle, player.note, 13, PANEL_WIDTH - x - 54, bold=acting))
        room = 72 if named else 42
        shapes.append(_words(PANEL_WIDTH - 10, first, player.score, 14, room, anchor="end"))
        name = "player acting" if acting else "player"
        yield Group(name, shapes, (0, i * height), {"seat": player.seat})


def _key(scene: Scene) -> Iterator[Shape]:
    for i, name in enumerate(scene.key):
        x, y = i % 2 * PANEL_WIDTH / 2, (i // 2 + 0.5) * KEY_ROW
        yield Group("sample", icons.sample(name, 21), (x + 16, y))
        yield _words(x + 34, y, KEY_WORDS.get(name, name), 13, PANEL_WIDTH / 2 - 36, "muted")
