"""What agents know about Glacier Collapse."""

from icegames.agents.glacier import commentary, heuristics, playouts, value_inputs
from icegames.agents.players.game_modules import GameModules

MODULES = GameModules(heuristics, playouts, commentary, value_inputs=value_inputs)
