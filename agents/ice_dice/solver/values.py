"""The exact value of any unfinished state, for taking the luck out of results."""

import functools

import numpy as np

from icegames.agents.ice_dice.solver.solution import Solution, solve
from icegames.agents.players.game_modules import ValueFunction
from icegames.envs import Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.state import DRAW_START, ROLL, ROLL_OFF


def value_function(setup: Setup) -> ValueFunction:
    return functools.partial(_values, solve(setup))


def _values(solution: Solution, positions: Positions) -> tuple[Array, Array]:
    states, rows, squares = positions.states, positions.rows, solution.plan.squares
    phase, player = states["phase"][rows], positions.player
    own = np.full(len(rows), solution.game_value)  # the chance of `player`

    acting = states["chances"][rows] == 0
    own[acting] = np.fmax.reduce(solution.rate(positions.subset(acting)), axis=1)
    own[phase == ROLL] = solution.before_roll(positions.subset(phase == ROLL))

    grays = np.searchsorted(squares.grays, squares.number[states["homes"][rows, :2]])
    placed, second = phase == ROLL_OFF, (phase == DRAW_START) & (player == 1)
    own[placed] = solution.start_values[tuple(grays[placed].T)]
    own[second] = 1 - np.nanmean(solution.start_values[grays[second, 0]], axis=1)

    firsts = np.where(player[:, None] == np.arange(2), own[:, None], 1 - own[:, None])
    return firsts, 2 * firsts - 1
