"""What agents know about Ice Dice."""

from icegames.agents.ice_dice import commentary, heuristics, playouts, solver, value_inputs
from icegames.agents.players.knowledge import Knowledge

KNOWLEDGE = Knowledge(heuristics, playouts, commentary, solver, value_inputs)
