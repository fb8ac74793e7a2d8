"""A record as pictures."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from icegames.agents.records import Record
from icegames.envs.core.validation import require
from icegames.envs.render.palette import palette
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.scene import Scene

MAX_GIF_FRAMES = 2000  # Pillow holds them all in memory
_LAST_FRAME_SECONDS = 2.5
_PILLOW_ROUGHNESS = 8  # of 255 levels


def scenes(record: Record) -> Iterator[Scene]:
    """Each position, with the move that was made from it as its caption."""
    for number, (table, action) in enumerate(record.frames(), 1):
        if action is None:
            caption = record.note
        else:
            who = record.agents[table.player] if record.agents else f"player_{table.player}"
            caption = f"{number}. {who}: {table.describe(action)}"
        yield replace(table.scene(), caption=caption)


def _shared_palette(record: Record, theme: str) -> Image.Image:
    """The theme's colours and the blends at their edges. With a palette each, frames flicker."""
    exact = np.array([ImageColor.getrgb(name) for name in dict.fromkeys(palette(theme).values())])
    last = Image.fromarray(to_pixels(record.final_table().scene(), theme))
    colours = last.quantize(255 - len(exact), Image.Quantize.MAXCOVERAGE)
    blends = np.reshape(colours.getpalette() or [], (-1, 3))
    # Pillow matches colours roughly, so a blend close to a theme colour would take its place.
    distinct = np.abs(blends[:, None] - exact).max(axis=2).min(axis=1) > _PILLOW_ROUGHNESS
    colours.putpalette(np.vstack([exact, blends[distinct]]).astype(np.uint8).tobytes())
    return colours


def to_gif(record: Record, seconds: float = 0.6, theme: str = "light") -> bytes:
    """A looping GIF that shows each position for `seconds`."""
    require(
        len(record.actions) < MAX_GIF_FRAMES,
        f"A GIF holds under {MAX_GIF_FRAMES} moves, and this game has {len(record.actions)}.",
    )
    pictures = (Image.fromarray(to_pixels(scene, theme)) for scene in scenes(record))
    colours = _shared_palette(record, theme)
    frames = [picture.quantize(palette=colours, dither=Image.Dither.NONE) for picture in pictures]
    times = [seconds] * (len(frames) - 1) + [max(seconds, _LAST_FRAME_SECONDS)]
    durations = [max(20, round(1000 * time)) for time in times]  # browsers slow anything quicker
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
