"""Ice Dice, gathered as the `Game` protocol asks."""

from icegames.envs.core.views import View
from icegames.envs.ice_dice import compact_view, moves_view, plain_view
from icegames.envs.ice_dice.distances import potential, workspace_shape
from icegames.envs.ice_dice.moves import idle_action, is_legal, legal_actions
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.packing import action_count, build_rules
from icegames.envs.ice_dice.position import from_position, to_position, write_key
from icegames.envs.ice_dice.prompt import TITLE, moves_in_words, position_in_words, rules_in_words
from icegames.envs.ice_dice.rules import payoff, play, resume, roll, standing, start
from icegames.envs.ice_dice.scene import scene
from icegames.envs.ice_dice.state import State
from icegames.envs.ice_dice.words import MOVE_PATTERN, action_named, describe, objection

NAME = "ice_dice"
VERSION = 0
FATE_NAMES = ()
VIEWS = {
    "plain": View(plain_view),
    "compact": View(compact_view),
    "planes": View(plain_view, "planes"),
    "moves": View(moves_view, "rows"),
}
