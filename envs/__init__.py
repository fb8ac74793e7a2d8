"""The games as environments. Importing this registers them with PettingZoo and Gymnasium."""

import pettingzoo

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from icegames.envs.adapters.aec import GameEnv
from icegames.envs.adapters.batch import Batch, BatchStep
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.table import Table
from icegames.envs.core.errors import IceGamesError, IllegalActionError
from icegames.envs.core.setup import Setup
from icegames.envs.registry import make_setup, register_game

__all__ = [
    "Batch",
    "BatchStep",
    "GameEnv",
    "IceGamesError",
    "IllegalActionError",
    "Positions",
    "Setup",
    "Table",
    "glacier_collapse_v0",
    "ice_dice_v0",
    "make_setup",
    "register_game",
]

for _name in ("ice_dice", "glacier_collapse"):
    pettingzoo.register("aec", f"icegames/{_name}-v0", f"icegames.envs.{_name}_v0:env")
