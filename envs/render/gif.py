"""Scenes as a looping GIF."""

import io
import itertools
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageColor

from icegames.envs.common.validation import require
from icegames.envs.render.palette import palette
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.scene import Scene

MAX_GIF_FRAMES = 2000  # Pillow holds them all in memory
_LAST_FRAME_SECONDS = 2.5
_PILLOW_ROUGHNESS = 8  # of 255 levels


def _shared_palette(scene: Scene, theme: str) -> Image.Image:
    """The theme's colours and the blends at their edges. With a palette each, frames flicker."""
    exact = np.array([ImageColor.getrgb(name) for name in dict.fromkeys(palette(theme).values())])
    last = Image.fromarray(to_pixels(scene, theme))
    colours = last.quantize(255 - len(exact), Image.Quantize.MAXCOVERAGE)
    blends = np.reshape(colours.getpalette() or [], (-1, 3))
    # Pillow matches colours roughly, so a blend close to a theme colour would take its place.
    distinct = np.abs(blends[:, None] - exact).max(axis=2).min(axis=1) > _PILLOW_ROUGHNESS
    colours.putpalette(np.vstack([exact, blends[distinct]]).astype(np.uint8).tobytes())
    return colours


def to_gif(shown: Iterable[Scene], seconds: float = 0.6, theme: str = "light") -> bytes:
    """A looping GIF that shows each position for `seconds`."""
    scenes = list(itertools.islice(shown, MAX_GIF_FRAMES + 1))
    require(len(scenes) <= MAX_GIF_FRAMES, f"A GIF holds under {MAX_GIF_FRAMES} moves.")
    pictures = (Image.fromarray(to_pixels(scene, theme)) for scene in scenes)
    colours = _shared_palette(scenes[-1], theme)
    frames = [picture.quantize(palette=colours, dither=Image.Dither.NONE) for picture in pictures]
    times = [seconds] * (len(frames) - 1) + [max(seconds, _LAST_FRAME_SECONDS)]
    durations = [max(20, round(1000 * time)) for time in times]  # browsers slow anything quicker
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
