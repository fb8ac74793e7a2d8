"""One view of one set-up: its spaces, where its parts are, and the arrays that drawing needs."""

import inspect
import math
import threading
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from icegames.envs.common.arrays import Array
from icegames.envs.core.game import Game, GameOptions
from icegames.envs.core.view_loops import LISTED_ONES, Canvases, Span, Tools, ViewLoops
from icegames.envs.core.views import Blank

Parts = dict[str, tuple[slice, tuple[int, ...]]]


class Observer:
    """
    Attributes:
        shape: Of one observation.
        parts: Each part's slice and shape. The slice is of the vector, the channels or the columns.
        action_count: The size of the action space.
        own_actions: The same if those actions are not the game's, and otherwise 0.
    """

    def __init__(self, game: Game, options: GameOptions, name: str) -> None:
        kernels, form = game.VIEWS[name]
        self.loops = ViewLoops(game, kernels)
        self.of_thread = threading.local()  # where each thread keeps its `Reader`
        self._game_actions = game.action_count(options)
        # A small game may be its own view, and then `action_count` is the game's.
        has_own = cast(object, kernels) is not game and hasattr(kernels, "action_count")
        self.own_actions: int = cast(Any, kernels).action_count(options) if has_own else 0
        self.action_count = self.own_actions or self._game_actions
        self._bounds = getattr(kernels, "bounds", lambda _: (0.0, 1.0))(options)
        self.constants = getattr(kernels, "constants", lambda _: np.zeros((0, 0), "i4"))(options)
        self.blank: Array = getattr(kernels, "Shown", Blank).zeros(1, options.squares)

        self._layout, end = kernels.Parts.zeros(1), 0
        self.parts: Parts = {}
        for part in inspect.get_annotations(kernels.Parts):
            sides, public_name = getattr(kernels.Parts, part)
            shape = tuple(getattr(options, n) if isinstance(n, str) else n for n in sides)
            self._layout[part], end = end, end + math.prod(shape)
            self.parts[public_name or part] = (slice(end - math.prod(shape), end), shape)
        self._layout["length"] = end
        self.shape: tuple[int, ...] = (self.action_count, end) if form == "rows" else (end,)
        if form == "planes":
            self._spread_into_planes()
        self.size = math.prod(self.shape)

    def _spread_into_planes(self) -> None:
        grid, end = next(iter(self.parts.values()))[1][-2:], 0
        for part, (where, shape) in self.parts.items():
            if shape[-2:] == grid:
                self._layout["first_scalar"] = where.stop
            else:
                shape += grid
            start, end = end, end + math.prod(shape[:-2])
            self.parts[part] = (slice(start, end), shape)
        self._layout["plane_size"], self.shape = math.prod(grid), (end, *grid)

    def box(self) -> spaces.Box:
        low, high = (np.full(self.shape, bound, np.float32) for bound in self._bounds)
        return spaces.Box(low, high)

    def observation_space(self) -> spaces.Dict:
        mask = spaces.Box(0, 1, (self.action_count,), np.int8)
        return spaces.Dict({"observation": self.box(), "action_mask": mask})

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(self.action_count)

    def new_tools(self, workspace: Array) -> Tools:
        legal = np.zeros(self._game_actions + 1, np.int64)
        return Tools(self._layout, self.constants, legal, workspace)

    def new_canvases(self, count: int) -> Canvases:
        return Canvases(
            np.zeros((count, self.size), np.float32),
            np.zeros((count, self.action_count), np.int8),
            np.zeros(count, self.blank.dtype),
            Span.zeros(count),
            np.zeros((count, LISTED_ONES), np.int32),
        )
