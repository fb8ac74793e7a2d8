"""The scratch space that the views, shaping and the baselines share."""

from icegames.envs.common.arrays import Array
from icegames.envs.glacier.cave_ins import CaveIns
from icegames.envs.glacier.state import Rules, State
from icegames.envs.glacier.ways import Ways, set_water, steps_from
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import Squares
from icegames.envs.jit.structs import Struct, field


class Workspace(Struct):
    now: Ways = field(Ways)
    after: Ways = field(Ways)
    cave_ins: CaveIns = field(CaveIns)


@helper
def ways_now(rules: Rules, state: State, workspace: Array) -> Ways:
    """The ways to the goal on the sheet as it is."""
    ways: Ways = workspace[0].now
    set_water(rules, ways, state.water)
    return ways


@helper
def ways_after(rules: Rules, water: Squares, workspace: Array) -> Ways:
    """The same after a crack that is being tried. They last until the next call."""
    ways: Ways = workspace[0].after
    set_water(rules, ways, water)
    return ways


@helper
def potential(rules: Rules, state: State, seat: int, workspace: Array) -> float:
    """How much of the way is done: 0 at the start and 1 on the goal."""
    longest = max(rules.height, rules.width) - 1
    return 1 - steps_from(rules, ways_now(rules, state, workspace), state.tokens[seat]) / longest
