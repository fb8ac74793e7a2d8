"""Train version 2 of `expert`'s network for Ice Dice races.

A network learns a few dozen hard boards by heart, and then plays new ones badly. So this adds about
a thousand boards to the preset: the shipped hard ones for training, each with some squares flipped.

python -m icegames.scripts.benchmark.expert_races runs/race
"""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import typer

from icegames.agents import generate_board, train
from icegames.agents.training.config import read_config
from icegames.envs import IceGamesError
from icegames.envs.ice_dice.board import Board, load_board, members
from icegames.envs.ice_dice.state import MAX_BOARDS

_PRESET = "expert_ice_dice_race_v2"
_MOST_FLIPS = 6
# For each, as many boards are made as one set-up can hold.
_HARD_VARIANTS: list[dict[str, Any]] = [
    *[{}] * 15,
    *[{"objective": "there_and_back"}] * 2,
    {"full_roll": False},
]


def _varied(board: Board, random: np.random.Generator) -> list[str]:
    """The board with a few squares flipped between black and plain, as are their half-turns."""
    while True:
        grid = np.array([list(row) for row in board.rows])
        for cell in random.integers(grid.size, size=random.integers(1, _MOST_FLIPS + 1)):
            if grid.flat[cell] in ".#":
                grid.flat[[cell, -1 - cell]] = "." if grid.flat[cell] == "#" else "#"
        with contextlib.suppress(IceGamesError):  # it may have fallen apart
            return list(Board(tuple(map("".join, grid))).rows)


def _corridor(length: int, width: int) -> list[str]:
    return ["N".ljust(width, "."), *["." * width] * (length - 2), "S".rjust(width, ".")]


def variants() -> list[dict[str, Any]]:
    random = np.random.default_rng(0)
    parents = [load_board(str(name)) for name in [*members("hard_train"), "lagoon", "switchback"]]
    parents += [load_board(rows) for rows in read_config(_PRESET)["td"]["variants"][-1]["boards"]]
    hard = [
        options | {"boards": [_varied(parents[i], random) for i in picks], "starts": "random"}
        for options in _HARD_VARIANTS
        for picks in [random.integers(len(parents), size=MAX_BOARDS)]
    ]
    mazes = [generate_board(seed, 9 + seed % 4 * 2, style="maze").rows for seed in range(24)]
    corridors = [_corridor(length, width) for length in (5, 12, 27, 60) for width in (1, 2, 3)]
    return [
        *hard,
        {"boards": list(map(list, mazes))},
        {"boards": corridors},
        {"boards": corridors, "objective": "there_and_back"},
    ]


def command(out: Path, resume: bool = False) -> None:
    mix = read_config(_PRESET)["td"]["variants"] + variants()
    # With an actor for each variant, every actor keeps its boards' maps.
    train("ice_dice", _PRESET, out=out, resume=resume, td={"variants": mix, "actors": len(mix)})


if __name__ == "__main__":
    typer.run(command)
