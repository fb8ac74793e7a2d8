"""How `greedy` and `search` judge a player's position, for each kind of objective."""

from icegames.agents.ice_dice.turns import turns_left
from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.distances import FAR, off_centre
from icegames.envs.ice_dice.objectives import hill
from icegames.envs.ice_dice.state import DRAW_HILL, ROLL, Rules, State
from icegames.envs.jit.bits import NOWHERE
from icegames.envs.jit.compile import helper

_OFF_CENTRE = 0.3  # the points that it costs to wait for a new hill in a corner


@helper
def cost(rules: Rules, state: State, after: State, seat: int, wait: int, workspace: Array) -> float:
    """Roughly the turns that `seat`, who moves `wait` turns from now, needs after the move."""
    if after.progress[seat] == rules.goal:
        return -FAR
    if rules.objective != hill.KIND:
        return turns_left(rules, after, seat, workspace)
    points = 20.0 * (rules.goal - after.progress[seat])
    if state.hill == NOWHERE or wait >= hill.turns_until_draw(rules, state):
        # The hill moves first, and the middle is nearest to wherever it goes.
        off_row, off_column = off_centre(rules, after.tokens[seat])
        return points + 0.1 * (off_row + off_column)
    return points + min(turns_left(rules, after, seat, workspace), 19.0)


@helper
def can_be_judged(rules: Rules, state: State) -> bool:
    """A race before any roll, and King of the Hill when the hill is about to move."""
    return state.phase == (DRAW_HILL if rules.objective == hill.KIND else ROLL)


@helper
def still_needed(rules: Rules, state: State, seat: int, workspace: Array) -> float:
    """Turns in a race, and points on the hill."""
    if rules.objective == hill.KIND:
        off_row, off_column = off_centre(rules, state.tokens[seat])
        off = off_row / rules.height + off_column / rules.width
        return rules.goal - state.progress[seat] + _OFF_CENTRE * off / 2
    wait = (seat - state.player) % rules.players / rules.players
    return turns_left(rules, state, seat, workspace) + wait
