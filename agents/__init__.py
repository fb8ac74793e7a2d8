"""Agents, and the tools that train and measure them."""

from icegames.agents.evaluation.evaluate import evaluate
from icegames.agents.evaluation.tournament import tournament
from icegames.agents.ice_dice.solver.boards import check_board, generate_board
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.measuring.exploit import exploit
from icegames.agents.measuring.harden import harden_board
from icegames.agents.measuring.puzzles import puzzle_reward, score_puzzles
from icegames.agents.measuring.suite import suite
from icegames.agents.measuring.task import make_task
from icegames.agents.players.models.chat import chat_agent
from icegames.agents.players.policy import policy_agent
from icegames.agents.players.protocol import Agent, BatchAgent
from icegames.agents.registry import make_agent
from icegames.agents.training.start import train
from icegames.envs.adapters.recorded_transitions import iter_transitions, read_transitions
from icegames.envs.adapters.records import Record, read_records

__all__ = [
    "Agent",
    "BatchAgent",
    "Record",
    "chat_agent",
    "check_board",
    "evaluate",
    "exploit",
    "generate_board",
    "harden_board",
    "iter_transitions",
    "make_agent",
    "make_task",
    "policy_agent",
    "puzzle_reward",
    "read_records",
    "read_transitions",
    "score_puzzles",
    "solve",
    "suite",
    "tournament",
    "train",
]
