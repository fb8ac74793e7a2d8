"""Registering a game, and the constructors that it gets in return."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, cast

import gymnasium
import pettingzoo

from icegames.envs.adapters.aec import GameEnv
from icegames.envs.adapters.batch import Batch
from icegames.envs.adapters.parallel import ParallelGameEnv
from icegames.envs.adapters.table import Table
from icegames.envs.core.game import Game
from icegames.envs.core.registry import GAMES, make_setup


@dataclass(frozen=True)
class Makers:
    game_id: str

    def env(
        self, *, render_mode: str | None = None, on_illegal: str = "forfeit", **options: Any
    ) -> GameEnv:
        """A PettingZoo AEC environment. A masked action forfeits, or with "raise" raises."""
        return GameEnv(make_setup(self.game_id, **options), render_mode, on_illegal)

    def parallel_env(
        self, *, render_mode: str | None = None, on_illegal: str = "forfeit", **options: Any
    ) -> ParallelGameEnv:
        """A PettingZoo Parallel environment, in which the players who wait do nothing."""
        return ParallelGameEnv(self.env(render_mode=render_mode, on_illegal=on_illegal, **options))

    def batch(
        self,
        games: int,
        seed: int | None = None,
        *,
        copy: bool = True,
        threads: int | None = None,
        **options: Any,
    ) -> Batch:
        """Many games stepped by one call. `copy=False` reuses the arrays that it returns."""
        return Batch(make_setup(self.game_id, **options), games, seed, copy, threads)

    def table(self, **options: Any) -> Table:
        """One game whose rolls the caller decides."""
        return Table(make_setup(self.game_id, **options))


def register(module: ModuleType) -> Makers:
    """Make a module that follows the `Game` protocol known to us, PettingZoo and Gymnasium."""
    game = cast(Game, module)
    makers = Makers(f"{game.NAME}-v{game.VERSION}")
    GAMES[makers.game_id] = game
    pettingzoo.register("aec", f"icegames/{makers.game_id}", makers.env)
    pettingzoo.register("parallel", f"icegames/{makers.game_id}", makers.parallel_env)
    # These need opponents, which environments may not import. Data sets store the two strings.
    gymnasium.register(
        f"icegames/{game.NAME.title().replace('_', '')}-v{game.VERSION}",
        entry_point="icegames.agents.gym:OneSeatEnv",
        vector_entry_point="icegames.agents.gym:OneSeatVectorEnv",
        kwargs={"game": makers.game_id},
    )
    return makers
