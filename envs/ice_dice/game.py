"""Ice Dice, gathered as the `Game` protocol asks."""

from icegames.envs.ice_dice import move_features
from icegames.envs.ice_dice.distances import workspace_shape
from icegames.envs.ice_dice.moves import idle_action, is_legal, legal_actions
from icegames.envs.ice_dice.observation import SHOWN, observation_shapes, observe
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.packing import action_count, build_rules
from icegames.envs.ice_dice.position import from_position, to_position
from icegames.envs.ice_dice.rules import payoff, play, resume, roll, standing, start
from icegames.envs.ice_dice.scene import scene
from icegames.envs.ice_dice.state import STATE
from icegames.envs.ice_dice.words import describe, objection

NAME = "ice_dice"
VERSION = 0
FATE_NAMES = ()
