"""The default `ValueInputs`: the plain observation, and a reward that is learned as it is."""

import numpy as np

from icegames.agents.networks.value import FATES, OUTPUTS, REWARD
from icegames.agents.players.value.inputs import Encoding
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import Rules, State
from icegames.envs.core.view_loops import Tools
from icegames.envs.core.views import Canvas, ViewKernels
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import blank_like, wipe

NEWEST_VERSION = 1


def encoding(setup: Setup, general: bool, version: int) -> Encoding:
    rewards = np.eye(OUTPUTS, dtype=np.float32)[REWARD]
    return Encoding(setup.plain.observer.size, 0, 0, rewards, False, np.zeros((0, 0), np.int32))


def task(setup: Setup) -> str:
    return setup.id


def new_workspace(setup: Setup) -> tuple[Tools, Array]:
    observer = setup.plain.observer
    return observer.new_tools(setup.new_workspace()), observer.blank


@helper
def is_afterstate(rules: Rules, state: State) -> bool:
    """An observation need not show what a pending roll is for, so rolls are averaged over."""
    return not state.chances


@helper
def possible_fates(rules: Rules, state: State, seat: int) -> int:
    return (1 << FATES) - 1


@helper
def encode(
    view: ViewKernels,
    rules: Rules,
    state: State,
    seat: int,
    dense: Array,
    sparse: Array,
    codes: Array,
    workspace: tuple[Tools, Array],
) -> tuple[int, int]:
    wipe(dense)
    tools, shown = workspace[0], blank_like(workspace[1][0])
    at, no_actions = tools.layout[0], tools.legal[:0]
    canvas = Canvas(at, dense, shown, no_actions, tools.constants, tools.legal, tools.workspace)
    view.observe(rules, state, seat, canvas)
    return len(dense), 0


@helper
def shortlist(
    rules: Rules, state: State, legal: Array, count: int, workspace: object, version: int
) -> int:
    return count


@helper
def merged_outcomes(rules: Rules, state: State) -> int:
    return 0


@helper
def roll_merged(rules: Rules, state: State, result: int) -> float:
    return 1.0
