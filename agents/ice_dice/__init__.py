"""What agents know about Ice Dice."""

from icegames.agents.ice_dice import commentary, heuristics, playouts, solver, value_inputs
from icegames.agents.ice_dice.boards_in_common import have_boards_in_common
from icegames.agents.players.game_modules import GameModules

MODULES = GameModules(heuristics, playouts, commentary, solver, value_inputs, have_boards_in_common)

COMPILING = "the agents"
