"""Ice Dice, version 0."""

from icegames.envs.adapters.makers import register
from icegames.envs.ice_dice import game

__all__ = ["batch", "env", "parallel_env", "raw_env", "table"]

_makers = register(game)
env = raw_env = _makers.env
parallel_env = _makers.parallel_env
batch = _makers.batch
table = _makers.table
