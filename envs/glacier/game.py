"""Glacier Collapse, gathered as the `Game` protocol asks."""

from icegames.envs.glacier import move_features
from icegames.envs.glacier.geometry import workspace_shape
from icegames.envs.glacier.moves import idle_action, is_legal, legal_actions
from icegames.envs.glacier.observation import SHOWN, observation_shapes, observe
from icegames.envs.glacier.options import Options, action_count, build_rules
from icegames.envs.glacier.position import from_position, to_position
from icegames.envs.glacier.rules import payoff, play, resume, roll, standing, start
from icegames.envs.glacier.scene import scene
from icegames.envs.glacier.state import STATE
from icegames.envs.glacier.words import describe, objection

NAME = "glacier_collapse"
VERSION = 0
FATE_NAMES = ("across", "eaten")
