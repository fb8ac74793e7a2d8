"""The constructors that each versioned game module offers."""

from dataclasses import dataclass
from typing import Any

from icegames.envs.adapters.aec import GameEnv
from icegames.envs.adapters.batch import Batch
from icegames.envs.adapters.parallel import ParallelGameEnv
from icegames.envs.adapters.table import Table
from icegames.envs.registry import make_setup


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
