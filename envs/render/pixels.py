"""A scene as an RGB array, drawn with Pillow and the font that Pillow carries."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from icegames.envs.render.palette import Palette, palette
from icegames.envs.render.picture import picture
from icegames.envs.render.scene import Scene
from icegames.envs.render.shapes import Box, Group, Line, Shape, Text

_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def to_pixels(scene: Scene, theme: str = "light", *, panel: bool = True) -> NDArray[np.uint8]:
    """Draw a scene as `uint8 [height, width, 3]`. Both sides are even.

    `theme` is `light` or `dark`. `panel=False` draws the board alone.
    """
    colors = palette(theme)
    at, shapes = picture(scene, panel)
    # Pillow does not antialias shapes, so draw large and average down.
    scale = 3 if at.width * at.height < 700_000 else 2
    image = Image.new("RGB", (at.width * scale, at.height * scale))
    _Painter(image, colors, scale).paint(shapes, 0, 0)
    return np.array(image.reduce(scale))


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(maxsize=1024)
def _lettering(text: str, size: int, anchor: str, bold: bool) -> tuple[Image.Image, int, int]:
    """The mask of a text and its offset. Most text is the same from one frame to the next."""
    font = _font(size)
    weight = size / 55 if bold else 0  # the font has no bold face
    box = font.getbbox(text, anchor=anchor, stroke_width=weight)
    left, top, right, bottom = (round(side) for side in box)
    mask = Image.new("L", (right - left + 4, bottom - top + 4))
    origin = 2 - left, 2 - top
    ImageDraw.Draw(mask).text(origin, text, 255, font, anchor, stroke_width=weight)
    return mask, left - 2, top - 2


class _Painter:
    def __init__(self, image: Image.Image, colors: Palette, scale: int) -> None:
        self.image = image
        self.draw = ImageDraw.Draw(image)
        self.colors = {role: ImageColor.getrgb(color) for role, color in colors.items()}
        self.scale = scale

    def paint(self, shapes: Iterable[Shape], x: float, y: float) -> None:
        for shape in shapes:
            if isinstance(shape, Group):
                self.paint(shape.shapes, x + shape.at[0], y + shape.at[1])
            elif isinstance(shape, Box):
                self.box(shape, x + shape.x, y + shape.y)
            elif isinstance(shape, Line):
                self.line(shape, x, y)
            elif shape.text:
                self.text(shape, x, y)

    def box(self, box: Box, x: float, y: float) -> None:
        scale = self.scale
        # Pillow draws outlines inwards, and includes the last row and column.
        grow = box.weight / 2 if box.stroke else 0
        left, top = round((x - grow) * scale), round((y - grow) * scale)
        right = round((x + box.width + grow) * scale) - 1
        bottom = round((y + box.height + grow) * scale) - 1
        corners = left, top, right, bottom
        fill = self.colors[box.fill] if box.fill else None
        stroke = self.colors[box.stroke] if box.stroke else None
        weight = round(box.weight * scale)
        if fill and box.opacity < 1:
            mask = Image.new("L", (right - left + 1, bottom - top + 1), round(255 * box.opacity))
            self.image.paste(fill, (left, top), mask)
        elif 2 * box.radius >= max(box.width, box.height):
            self.draw.ellipse(corners, fill, stroke, weight)
        elif box.radius:
            radius = round((box.radius + grow) * scale)
            self.draw.rounded_rectangle(corners, radius, fill, stroke, weight)
        else:
            self.draw.rectangle(corners, fill, stroke, weight)

    def line(self, line: Line, x: float, y: float) -> None:
        points = [((x + dx) * self.scale, (y + dy) * self.scale) for dx, dy in line.points]
        if line.fill:
            self.draw.polygon(points, self.colors[line.fill])
            points.append(points[0])
        if line.stroke:
            color, weight = self.colors[line.stroke], round(line.weight * self.scale)
            self.draw.line(points, color, weight)
            if weight > 3:  # round ends and corners; on thinner lines they would not show
                reach = (weight - 1) / 2
                for px, py in points:
                    self.draw.ellipse((px - reach, py - reach, px + reach, py + reach), color)

    def text(self, text: Text, x: float, y: float) -> None:
        size = round(text.size * self.scale)
        mask, dx, dy = _lettering(text.text, size, _ANCHORS[text.anchor], text.bold)
        corner = round((x + text.x) * self.scale) + dx, round((y + text.baseline) * self.scale) + dy
        self.image.paste(self.colors[text.fill], corner, mask)
