"""Several scenes in one picture file."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from icegames.envs.common.files import write_atomically
from icegames.envs.common.validation import one_of
from icegames.envs.render.layout import layout
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.scene import Scene
from icegames.envs.render.svg import to_svg


def picture_kind(path: Path) -> str:
    return one_of("kind of picture", path.suffix.lower().lstrip("."), ("png", "svg"))


def save_sheet(rows: Sequence[Sequence[Scene]], path: Path, panel: bool = True) -> None:
    """Draw rows of scenes in a grid, as PNG or SVG by the file's suffix."""
    if picture_kind(path) == "svg":
        write_atomically(path, sheet_as_svg(rows, panel))
        return
    size, placed = _grid(rows, panel)
    sheet, file = Image.new("RGB", size, "white"), io.BytesIO()
    for scene, x, y in placed:
        sheet.paste(Image.fromarray(to_pixels(scene, panel=panel)), (x, y))
    sheet.save(file, "PNG", optimize=True)
    write_atomically(path, file.getvalue())


def sheet_as_svg(
    rows: Sequence[Sequence[Scene]], panel: bool = True, theme: str = "light", scale: float = 1
) -> str:
    (width, height), placed = _grid(rows, panel)
    parts = "".join(
        f'<g transform="translate({x} {y})">{to_svg(scene, theme, panel=panel)}</g>'
        for scene, x, y in placed
    )
    size = f'width="{width * scale:g}" height="{height * scale:g}" viewBox="0 0 {width} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{parts}</svg>'


def _grid(
    rows: Sequence[Sequence[Scene]], panel: bool
) -> tuple[tuple[int, int], list[tuple[Scene, int, int]]]:
    """The size of the whole, and each scene with its left and top."""
    layouts = [layout(scene, panel) for row in rows for scene in row]
    width, height = max(at.width for at in layouts), max(at.height for at in layouts)
    placed = [
        (scene, x * width, y * height) for y, row in enumerate(rows) for x, scene in enumerate(row)
    ]
    return (width * max(map(len, rows)), height * len(rows)), placed
