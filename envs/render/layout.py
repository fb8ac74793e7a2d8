"""Where the board and the panel go. Pixels and SVG share these coordinates."""

import math
from dataclasses import dataclass

from icegames.envs.render.scene import Scene, Square
from icegames.envs.render.shapes import XY

MARGIN = 20
PANEL_WIDTH = 232
DIE_HEIGHT = 84
KEY_ROW = 26
_HEADER = 68
_FOOTER = 36  # always kept for a caption, so that adding one does not resize a video
_RULER = 16
_GAP = 14


@dataclass(frozen=True)
class Layout:
    """The picture's size, the board's grid, and the top left corner of each block of the panel."""

    width: int
    height: int
    left: float
    top: float
    cell: int
    die: XY = (0, 0)
    players: XY = (0, 0)
    key: XY = (0, 0)

    def point(self, point: Square) -> XY:
        """The x and y of a grid point."""
        return self.left + point[1] * self.cell, self.top + point[0] * self.cell

    def center(self, square: Square) -> XY:
        """The x and y of the middle of a square."""
        x, y = self.point(square)
        return x + self.cell / 2, y + self.cell / 2


def player_row(scene: Scene) -> int:
    """The height of a line in the list of players: over six get numbers and no names."""
    return 48 if len(scene.players) <= 6 else 24


def layout(scene: Scene, panel: bool = True) -> Layout:
    """Lay a scene out; with `panel=False`, the board alone."""
    cell = max(14, min(72, 560 // max(scene.rows, scene.columns)))
    width, height = scene.columns * cell, scene.rows * cell
    # Grid lines run through the middle of pixels, so that they come out sharp.
    left = MARGIN + _RULER + 0.5
    if not panel:
        rim = _RULER + 8
        return Layout(_even(width + rim + 12), _even(height + rim + 12), rim + 0.5, rim + 0.5, cell)

    top = _HEADER + _RULER + 0.5
    right, bottom = math.ceil(left + width), math.ceil(top + height)
    players_height = len(scene.players) * player_row(scene)
    key_height = math.ceil(len(scene.key) / 2) * KEY_ROW
    if width >= 3 * PANEL_WIDTH + 2 * _GAP and width >= 2 * height:
        x, y = MARGIN + _RULER, bottom + MARGIN
        step = PANEL_WIDTH + _GAP
        die, players, key = (x, y), (x + step, y), (x + 2 * step, y)
        bottom = y + max(DIE_HEIGHT, players_height, key_height)
    else:
        x, y = right + MARGIN, _HEADER + _RULER
        die, players = (x, y), (x, y + DIE_HEIGHT + _GAP)
        bottom = max(bottom, players[1] + players_height + _GAP + key_height)
        key = (x, bottom - key_height)
        right = x + PANEL_WIDTH
    size = _even(max(right + MARGIN, 440)), _even(bottom + _FOOTER)
    return Layout(*size, left, top, cell, die, players, key)


def _even(length: int) -> int:
    """Video codecs need even sides."""
    return length + length % 2
