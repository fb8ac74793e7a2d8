"""Agents, and the tools that train and measure them."""

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.tournament import tournament
from icegames.agents.exact.boards import check_board, generate_board
from icegames.agents.exact.exploit import exploit
from icegames.agents.exact.solution import solve
from icegames.agents.factory import make_agent
from icegames.agents.protocol import Agent, BatchAgent
from icegames.agents.records import Record, read_records
from icegames.agents.training.start import train

__all__ = [
    "Agent",
    "BatchAgent",
    "Record",
    "check_board",
    "evaluate",
    "exploit",
    "generate_board",
    "make_agent",
    "read_records",
    "solve",
    "tournament",
    "train",
]
