"""The games as environments. Importing this registers them with PettingZoo and Gymnasium."""

import gymnasium
import pettingzoo

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from icegames.envs.adapters.aec import GameEnv
from icegames.envs.adapters.batch import Batch, BatchStep
from icegames.envs.adapters.parallel import ParallelGameEnv
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.table import Table
from icegames.envs.core.errors import IceGamesError, IllegalActionError
from icegames.envs.core.setup import Setup
from icegames.envs.registry import GAMES, make_setup

__all__ = [
    "Batch",
    "BatchStep",
    "GameEnv",
    "IceGamesError",
    "IllegalActionError",
    "ParallelGameEnv",
    "Positions",
    "Setup",
    "Table",
    "glacier_collapse_v0",
    "ice_dice_v0",
    "make_setup",
]

for _game in GAMES:
    _module = f"icegames.envs.{_game.replace('-', '_')}"
    pettingzoo.register("aec", f"icegames/{_game}", f"{_module}:env")
    pettingzoo.register("parallel", f"icegames/{_game}", f"{_module}:parallel_env")
    # By string, since these need opponents, and environments do not import agents.
    gymnasium.register(
        f"icegames/{_game.title().replace('_', '').replace('-V', '-v')}",
        entry_point="icegames.agents.gym:OneSeatEnv",
        vector_entry_point="icegames.agents.gym:OneSeatVectorEnv",
        kwargs={"game": _game},
    )
