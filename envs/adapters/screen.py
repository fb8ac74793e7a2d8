"""The render modes that environments share."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import one_of
from icegames.envs.render.scene import Scene

RENDER_MODES = ("ansi", "rgb_array", "human")
FRAMES_A_SECOND = 4


class Screen:
    """Draws scenes in one mode. Renderers are imported late, to keep start-up short."""

    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self._window: Any = None

    def draw(
        self, scene_now: Callable[[], Scene], metadata: Mapping[str, Any]
    ) -> str | Array | None:
        if self.mode is None:
            warnings.warn("render() needs a render_mode, such as 'rgb_array'.", stacklevel=3)
            return None
        scene = scene_now()
        if self.mode == "ansi":
            from icegames.envs.render.text import to_text

            return to_text(scene)
        from icegames.envs.render.pixels import to_pixels

        if self.mode == "rgb_array":
            return to_pixels(scene)
        self.open()
        self._window.show(to_pixels(scene), metadata["render_fps"])
        return None

    def open(self) -> None:
        if self.mode == "human" and self._window is None:
            from icegames.envs.render.window import Window

            self._window = Window()

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self.mode,)  # a copy opens its own window
