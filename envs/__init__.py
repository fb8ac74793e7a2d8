"""The games as environments. Importing this registers them with PettingZoo and Gymnasium."""

# The first to register is the game that the page starts with.
from icegames.envs import ice_dice_v0, glacier_collapse_v0  # isort: skip
from icegames.envs.adapters.aec import GameEnv
from icegames.envs.adapters.batch import Batch, BatchStep
from icegames.envs.adapters.parallel import ParallelGameEnv
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.table import Table
from icegames.envs.adapters.transitions import TransitionCollector, Transitions
from icegames.envs.common.errors import IceGamesError, IllegalActionError
from icegames.envs.core.registry import make_setup
from icegames.envs.core.setup import Setup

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
    "TransitionCollector",
    "Transitions",
    "glacier_collapse_v0",
    "ice_dice_v0",
    "make_setup",
]
