"""How much the seat, the dice and each kind of move decide a game of Glacier Collapse.

python -m icegames.scripts.benchmark.decisions --players 4
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import typer

from icegames.agents import BatchAgent, make_agent
from icegames.agents.registry import built_in, value_function_of
from icegames.envs import Positions, Setup, make_setup
from icegames.envs.adapters.games import Games
from icegames.envs.adapters.positions import after
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import new_dice
from icegames.envs.glacier.state import CRACK, ESCAPE, MOVE, ROLL_CREATURES, ROLL_PLAYER, ROLL_SHAPE

_MOVES = {"walks and crossings": [MOVE], "cracks": [CRACK], "escapes": [ESCAPE]}
_STEPS = {
    "rolls for a shape": [ROLL_SHAPE],
    "contests": [ROLL_CREATURES, ROLL_PLAYER],
    "moves, and the network's errors": [MOVE, CRACK, ESCAPE],
}


def _phases(games: Positions) -> Array:
    phases: Array = games.states["phase"][games.rows]
    return phases


def variance_shares(setup: Setup, agent: BatchAgent, count: int) -> Iterator[tuple[str, float]]:
    """What makes up the variance of coming first, when `agent` has every seat.

    A seat's chance to come first starts at that seat's share and ends at 0 or 1. If the chances
    are right, the variance is the sum of the squares of their steps.
    """
    value, draws = value_function_of(setup), np.random.default_rng(0)
    games = Games(setup, new_dice(0, count)).positions()
    chances, squares = value(games)[0], np.zeros(ROLL_PLAYER + 1)
    seats = chances[0].var()
    while len(games):
        rolling, phases = games.chances > 0, _phases(games)
        rolled, moved = games.subset(rolling), games.subset(~rolling)
        outcomes, actions = draws.integers(rolled.chances), np.asarray(agent.act(moved))
        games.states[rolled.rows] = after(rolled, setup.loops.roll, outcomes).states
        games.states[moved.rows] = after(moved, setup.loops.play, actions).states
        now = value(games)[0]
        np.add.at(squares, phases, ((now - chances) ** 2).mean(axis=1) / count)
        games, chances = games.subset(~games.is_over), now[~games.is_over]
    total = seats + squares.sum()
    yield "the seat", seats / total
    for name, kinds in _STEPS.items():
        yield name, squares[kinds].sum() / total


def first_share(setup: Setup, agent: BatchAgent, left_to_walker: list[int], count: int) -> float:
    """One seat's share of first places in self-play, if `walker` moves for it in some phases."""
    games, walker = Games(setup, new_dice(0, count)), make_agent("walker", setup)
    seats = np.arange(count) % setup.players
    while len(live := games.unfinished()):
        is_left = (live.player == seats[live.rows]) & np.isin(_phases(live), left_to_walker)
        for mover, which in ((agent, ~is_left), (walker, is_left)):
            games.play(live.subset(which), mover.act(live.subset(which)))
    return float((games.positions().scores().standings[np.arange(count), seats] == 1).mean())


def command(
    players: Annotated[int, typer.Option(min=2, max=4)] = 4,
    games: Annotated[int, typer.Option(min=4)] = 8000,
) -> None:
    """Both tables are for `expert`'s network, without search."""
    setup = make_setup("glacier_collapse", players=players)
    agent = make_agent(built_in("expert"), setup, simulations=1)
    print("Share of the variance of coming first:")
    for name, share in variance_shares(setup, agent, max(games // 8, 1)):
        print(f"  {name}: {share:.1%}")
    print(f"First places against itself, where {1 / players:.1%} is level, if walker chooses its:")
    for name, phases in _MOVES.items():
        share = first_share(setup, agent, phases, games)
        print(f"  {name}: {share:.1%} ±{1.96 * (share * (1 - share) / games) ** 0.5:.1%}")


if __name__ == "__main__":
    typer.run(command)
