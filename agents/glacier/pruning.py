"""The moves that search leaves out: retreats, and crossings that gain nothing."""

from icegames.envs.glacier.moves import crossings
from icegames.envs.glacier.rules import count_standings
from icegames.envs.glacier.state import Rules, State
from icegames.envs.glacier.ways import Ways, nearest_steps
from icegames.envs.jit.compile import helper

_SLACK = 2  # the steps that a walk may give up, to dodge a rival's crack


@helper
def fewest_steps(state: State, ways: Ways) -> tuple[int, int]:
    """The steps left after the best walk, and after the best crossing if there is one."""
    far = crossings(state)
    return nearest_steps(ways, state.targets - far), nearest_steps(ways, far) if far else 0


@helper
def most_steps(
    rules: Rules, state: State, walk: int, crossing: int, may_wait: bool
) -> tuple[int, int]:
    """The most steps that a sensible walk and crossing leave, given the `fewest_steps`."""
    has_rivals = count_standings(rules, state)[1] > 1
    return walk + _SLACK * (may_wait and has_rivals), min(crossing + 1, walk - 1)
