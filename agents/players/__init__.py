"""Agents that play any game. What they know of one game, they are handed."""

COMPILING = "the agents"
