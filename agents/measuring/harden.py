"""Finding a board on which an agent plays badly."""

import math
from collections.abc import Callable, Sequence

from icegames.agents.ice_dice.solver.boards import Objective, race_on
from icegames.agents.ice_dice.solver.hardening import OPEN_BOARD, HardenedBoard, harden
from icegames.agents.measuring.exploit import checked_minutes
from icegames.agents.players.protocol import BatchAgent, has_probabilities
from icegames.agents.registry import AgentSpec, make_agent
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import positive, require
from icegames.envs.core.dice import checked_seed
from icegames.envs.ice_dice.board import Board

_MAX_STEPS = 10**7


def harden_board(
    board: StrPath | Sequence[str] | Board | None = None,
    objective: Objective | None = None,
    *,
    against: AgentSpec = "greedy",
    full_roll: bool = True,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = 0,
    progress: bool = False,
    callback: Callable[[HardenedBoard | None], object] | None = None,
) -> HardenedBoard:
    """Search for a fair Ice Dice board on which an agent is as far from perfect as possible.

    Args:
        board: Where to start: a shipped name, a file path, a list of rows or a `Board`. By default
            an open 9x9 board with a north and a south start. Only plain and black squares change.
        objective: The race, as in `check_board`.
        against: What `make_agent` takes. It is made anew for each board, so a run needs
            `:transfer=true`. It must have action probabilities.
        full_roll: The game's option of that name.
        minutes: How long to search; 1 by default. Measuring the result takes some seconds more.
        steps: In place of `minutes`, how many changes to try. The search is then repeatable.
        seed: For the choice of changes.
        progress: Show a bar on a terminal or in a notebook.
        callback: Called after each step with the best board so far, or with None while no board
            has been fair. If it returns False, the search ends and gives that board.
    """
    require(minutes is None or steps is None, "Give either minutes or steps, not both.")
    if steps is None:
        seconds = 60 * checked_minutes(1 if minutes is None else minutes)
    else:
        steps, seconds = positive("steps", steps, _MAX_STEPS), math.inf
    require(
        not isinstance(against, BatchAgent),
        "That agent was made for one board. Give its name, or the model or function itself.",
    )

    def make(setup: Setup) -> BatchAgent:
        agent = make_agent(against, setup)
        if not has_probabilities(agent):
            raise IceGamesError(
                "Hardening needs an agent with action probabilities. "
                "`search` and agents with memory have none."
            )
        return agent

    return harden(
        race_on(OPEN_BOARD if board is None else board, objective, full_roll)[0],
        make,
        steps=steps,
        seconds=seconds,
        seed=checked_seed(seed),
        progress=progress,
        callback=callback or (lambda best: None),
    )
