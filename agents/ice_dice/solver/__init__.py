"""Two-player Ice Dice races, solved exactly, and what is measured with the solution."""

from icegames.agents.ice_dice.solver.agent import OptimalAgent as optimal_agent
from icegames.agents.ice_dice.solver.exploitability import exploit
from icegames.agents.ice_dice.solver.plan import solve_size
from icegames.agents.ice_dice.solver.solution import solve
from icegames.agents.ice_dice.solver.values import value_function

__all__ = ["exploit", "optimal_agent", "solve", "solve_size", "value_function"]

COMPILING = "the solver"
