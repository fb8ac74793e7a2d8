"""Agents, and the tools that train and measure them."""

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.tournament import tournament
from icegames.agents.exact.solution import solve
from icegames.agents.factory import make_agent
from icegames.agents.protocol import Agent, BatchAgent

__all__ = ["Agent", "BatchAgent", "evaluate", "make_agent", "solve", "tournament"]
