"""Scenes as a looping GIF."""

import itertools
from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops, ImageColor

from icegames.envs.common.validation import require
from icegames.envs.render.palette import palette
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.scene import Scene

MAX_GIF_FRAMES = 2000
_TRAILER = b";"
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
    colours = _shared_palette(scenes[-1], theme)
    times = [seconds] * (len(scenes) - 1) + [max(seconds, _LAST_FRAME_SECONDS)]
    # Pillow's `save` holds every frame in memory, so each frame's changes are encoded in turn.
    blocks: list[bytes] = []
    before = None
    for scene, time in zip(scenes, times, strict=True):
        picture = Image.fromarray(to_pixels(scene, theme))
        frame = picture.quantize(palette=colours, dither=Image.Dither.NONE)
        if before is None:
            blocks += GifImagePlugin.getheader(frame, info={"loop": 0})[0]
            box = (0, 0, *frame.size)
        else:
            box = ImageChops.difference(frame, before).getbbox() or (0, 0, 1, 1)
        duration = max(20, round(1000 * time))  # browsers slow anything quicker
        blocks += GifImagePlugin.getdata(frame.crop(box), box[:2], duration=duration)
        before = frame
    return b"".join([*blocks, _TRAILER])
