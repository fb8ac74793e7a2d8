"""The ways to the goal on a sheet, now and after each cave-in that the next crack could cause.

Every walk of a round is made on one sheet, so this is worked out once and kept.
"""

from collections.abc import Sequence

from icegames.envs.glacier.cave_ins import MAX_LISTED, CaveIns, find_cave_ins
from icegames.envs.glacier.state import Rules, State
from icegames.envs.glacier.ways import Ways, set_water, shore_steps
from icegames.envs.jit.bits import STRIDE, leading_zeros, trailing_zeros
from icegames.envs.jit.compile import helper
from icegames.envs.jit.squares import row_bits, rows_used
from icegames.envs.jit.structs import Ints, Struct, field

_UNKNOWN = -1


class Threats(Struct):
    sheet: int  # that the cave-ins are for
    now: Ways = field(Ways)
    cave_ins: CaveIns = field(CaveIns)
    shore_steps: Ints = field("i8", MAX_LISTED)
    after: Sequence[Ways] = field(Ways, MAX_LISTED)


@helper
def capped(rules: Rules, steps: int) -> int:
    """The network takes a way that winds further than round the rim to be just that long."""
    return min(steps, rules.height + rules.width - 1)


@helper
def note_cave_ins(rules: Rules, state: State, threats: Threats) -> None:
    """Bring the list of cave-ins up to date."""
    if threats.sheet != state.sheet:
        threats.sheet = state.sheet
        find_cave_ins(rules, state, state.player, threats.cave_ins)
        for which in range(threats.cave_ins.count):
            set_water(rules, threats.after[which], threats.cave_ins.waters[which])
            threats.shore_steps[which] = _UNKNOWN


@helper
def steps_after_sinking(rules: Rules, state: State, threats: Threats, which: int) -> int:
    """The steps from the best shore of a cave-in's lake: of its lowest, if it makes several."""
    if threats.shore_steps[which] == _UNKNOWN:
        sunk = threats.cave_ins.waters[which] - state.water
        row = 63 - leading_zeros(rows_used(sunk))
        square = row * STRIDE + trailing_zeros(row_bits(sunk, row))
        threats.shore_steps[which] = capped(rules, shore_steps(rules, threats.after[which], square))
    return threats.shore_steps[which]
