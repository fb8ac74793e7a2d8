"""Whether two set-ups can have the same board, as training and test set-ups must not."""

from typing import cast

import numpy as np

from icegames.envs import Setup
from icegames.envs.ice_dice.board import Board
from icegames.envs.ice_dice.options import Options


def have_boards_in_common(one: Setup, other: Setup) -> bool:
    """Generated boards are told by their seeds. Others count even if turned, mirrored or padded."""
    ours, theirs = (cast(Options, setup.options) for setup in (one, other))
    if ours.is_generated != theirs.is_generated:
        return False
    if ours.is_generated:
        first, second = ours.seed_range, theirs.seed_range
        return max(first.start, second.start) < min(first.stop, second.stop)
    return not set(map(shape_of, ours.layouts)).isdisjoint(map(shape_of, theirs.layouts))


def shape_of(board: Board) -> str:
    """The same for all images of a board's non-black squares."""
    is_open = np.array([list(row) for row in board.rows]) != "#"
    rows, columns = is_open.nonzero()
    is_open = is_open[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    images = (np.rot90(side, turns) for side in (is_open, is_open.T) for turns in range(4))
    return min(str(image.tolist()) for image in images)
