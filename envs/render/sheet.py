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
    layouts = [layout(scene, panel) for row in rows for scene in row]
    width, height = max(at.width for at in layouts), max(at.height for at in layouts)
    size = width * max(map(len, rows)), height * len(rows)
    placed = [
        (scene, x * width, y * height) for y, row in enumerate(rows) for x, scene in enumerate(row)
    ]
    if picture_kind(path) == "svg":
        parts = "".join(
            f'<g transform="translate({x} {y})">{to_svg(scene, panel=panel)}</g>'
            for scene, x, y in placed
        )
        head = f'xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}"'
        write_atomically(path, f"<svg {head}>{parts}</svg>")
        return
    sheet, file = Image.new("RGB", size, "white"), io.BytesIO()
    for scene, x, y in placed:
        sheet.paste(Image.fromarray(to_pixels(scene, panel=panel)), (x, y))
    sheet.save(file, "PNG", optimize=True)
    write_atomically(path, file.getvalue())
