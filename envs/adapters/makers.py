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
from icegames.envs.common.validation import require
from icegames.envs.core.game import Game
from icegames.envs.core.registry import GAMES, make_setup


@dataclass(frozen=True)
class Makers:
    game_id: str

    def env(
        self, *, render_mode: str | None = None, on_illegal: str = "forfeit", **options: Any
    ) -> GameEnv:
        """A PettingZoo AEC environment.

        Args:
            render_mode: "ansi", "rgb_array", "human" or None.
            on_illegal: What a masked action does: "forfeit" or "raise".
            **options: The game's options, and these:
                view: "plain" (the default), "compact", "planes" or "moves".
                shaping: The weight of a potential for nearing the goal; 0 by default.
                gamma: The learner's discount, which shaping needs; 0.99 by default.
        """
        return GameEnv(make_setup(self.game_id, **options), render_mode, on_illegal)

    def parallel_env(
        self, *, render_mode: str | None = None, on_illegal: str = "forfeit", **options: Any
    ) -> ParallelGameEnv:
        """A PettingZoo Parallel environment, with the arguments of `env`."""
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
        """Many games stepped by one call.

        Args:
            games: How many.
            seed: For the first `reset`.
            copy: With False, every step returns the same read-only arrays, which is quicker.
            threads: By default one for every 512 games, up to the number of cores.
            **options: As for `env`.
        """
        return Batch(make_setup(self.game_id, **options), games, seed, copy, threads)

    def table(self, **options: Any) -> Table:
        """One game whose rolls the caller decides. It takes the game's options and `view`."""
        require(options.keys().isdisjoint({"shaping", "gamma"}), "A table has no rewards to shape.")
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
