"""What agents know about Glacier Collapse."""

from icegames.agents.glacier import commentary, heuristics, playouts, value_inputs
from icegames.agents.players.knowledge import Knowledge

KNOWLEDGE = Knowledge(heuristics, playouts, commentary, value_inputs=value_inputs)
