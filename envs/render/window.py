"""A window for `render_mode="human"`. Nothing else needs pygame or a screen."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icegames.envs.common.errors import IceGamesError, import_extra

_NO_SCREEN = (
    'render_mode="human" needs a screen, and {}. Use render_mode="rgb_array" or "ansi", '
    "or set SDL_VIDEODRIVER=dummy to run without seeing anything."
)


class Window:
    """Opens at the first `show`. Once the viewer shuts it, frames are dropped until `close`."""

    def __init__(self, title: str = "icegames") -> None:
        self._title = title
        self._window: Any = None
        self._clock: Any = None
        self._dismissed = False

    def __reduce__(self) -> tuple[type["Window"], tuple[str]]:
        # A copied or unpickled env opens a window of its own when it first draws.
        return Window, (self._title,)

    @property
    def is_open(self) -> bool:
        return self._window is not None

    def show(self, pixels: NDArray[np.uint8], fps: float) -> None:
        """Show a `[height, width, 3]` frame, then wait so as not to pass `fps` frames a second."""
        if self._dismissed:
            return
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        pygame = import_extra("pygame", "window")
        frame = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
        if self._window is None:
            self._open(pygame, frame.get_size())
        # All windows share one queue: take our own request to close, and put back the others'.
        requests = [event for event in pygame.event.get() if event.type == pygame.WINDOWCLOSE]
        for event in requests:
            if event.window not in (None, self._window):
                pygame.event.post(event)
        if any(event.window is self._window for event in requests):
            self.close()
            self._dismissed = True
            return
        surface = self._window.get_surface()
        place = frame.get_rect().fit(surface.get_rect())
        surface.fill(frame.get_at((0, 0)))
        surface.blit(pygame.transform.smoothscale(frame, place.size), place)
        self._window.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        """Shut the window, if it is open. A later `show` opens it again."""
        if self._window is not None:
            self._window.destroy()
        self._window = None
        self._dismissed = False

    def _open(self, pygame: Any, size: tuple[int, int]) -> None:
        try:
            pygame.display.init()
            # With no screen SDL falls back on a driver that shows nothing, and does not say so.
            driver = pygame.display.get_driver()
            if driver in ("offscreen", "dummy", "evdev") and not os.environ.get("SDL_VIDEODRIVER"):
                pygame.display.quit()
                raise IceGamesError(_NO_SCREEN.format("none was found"))
            desktop = pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0]).scale_by(0.9)
            if size[0] > desktop.width or size[1] > desktop.height:
                size = pygame.Rect((0, 0), size).fit(desktop).size
            self._window = pygame.Window(self._title, size, resizable=True)
        except pygame.error as error:
            raise IceGamesError(_NO_SCREEN.format(f"pygame says: {error}")) from error
        self._clock = pygame.time.Clock()
