"""Glacier Collapse, gathered as the `Game` protocol asks."""

from icegames.envs.core.views import View
from icegames.envs.glacier import compact_view, moves_view, plain_view
from icegames.envs.glacier.moves import idle_action, is_legal, legal_actions
from icegames.envs.glacier.options import Options, action_count, build_rules
from icegames.envs.glacier.position import from_position, to_position, write_key
from icegames.envs.glacier.prompt import TITLE, moves_in_words, position_in_words, rules_in_words
from icegames.envs.glacier.rules import payoff, play, resume, roll, standing, start
from icegames.envs.glacier.scene import scene
from icegames.envs.glacier.state import State
from icegames.envs.glacier.words import MOVE_PATTERN, action_named, describe, objection
from icegames.envs.glacier.workspace import Workspace, potential

NAME = "glacier_collapse"
VERSION = 0
FATE_NAMES = ("across", "eaten")
VIEWS = {
    "plain": View(plain_view),
    "compact": View(compact_view),
    "planes": View(plain_view, "planes"),
    "moves": View(moves_view, "rows"),
}
