"""The solver's compiled loops. All that they know of the rules, they ask the rules kernels.

Open squares are numbered in reading order, and a *pair* is `mover * squares + rival`.
"""

from icegames.envs.common.arrays import Array
from icegames.envs.ice_dice.moves import landing, legal_actions
from icegames.envs.ice_dice.objectives import is_on_stop
from icegames.envs.ice_dice.rules import roll
from icegames.envs.ice_dice.state import PASS, ROLL, Rules, State
from icegames.envs.jit.compile import entry, helper

# A pair has a slot for every move that each roll can offer. Loops of a fixed length do not branch.
FIRST_SLOT = (0, 8, 12, 16, 20, 24, 32)
SLOTS = FIRST_SLOT[-1]

# Who lands.
NOBODY, MOVER, RIVAL = range(3)


@helper
def _show(rules: Rules, state: State, mover: int, rival: int, outcome: int) -> None:
    state.tokens[state.player], state.tokens[1 - state.player] = mover, rival
    state.phase = ROLL
    roll(rules, state, outcome)


@entry
def show_pairs(rules: Array, states: Array, movers: Array, rivals: Array, outcomes: Array) -> None:
    """Put the tokens of each state on the squares given, and roll the mover's die."""
    for i in range(len(movers)):
        _show(rules[0], states[i], movers[i], rivals[i], outcomes[i])


@entry
def list_moves(
    rules: Array,
    states: Array,
    movers: Array,
    rivals: Array,
    legal: Array,
    actions: Array,
    landers: Array,
    landings: Array,
) -> None:
    """Fill each slot with an action, who lands and where. Spare slots repeat the roll's first."""
    state = states[0]
    for i in range(len(movers)):
        for outcome in range(6):
            _show(rules[0], state, movers[i], rivals[i], outcome)
            count = legal_actions(rules[0], state, legal)
            for slot in range(FIRST_SLOT[outcome], FIRST_SLOT[outcome + 1]):
                k = slot - FIRST_SLOT[outcome]
                action = legal[k if k < count else 0]
                actions[i, slot] = action if k < count else -1
                landers[i, slot], landings[i, slot] = NOBODY, movers[i]
                if action != PASS:
                    seat, landings[i, slot] = landing(rules[0], state, action)
                    landers[i, slot] = MOVER if seat == state.player else RIVAL


@entry
def mark_stops(rules: Array, states: Array, homes: Array, squares: Array, stops: Array) -> None:
    """`stops[home, progress, square]`: whether landing there reaches the next stop."""
    state = states[0]
    for i in range(len(homes)):
        for progress in range(stops.shape[1]):
            state.homes[0], state.progress[0] = homes[i], progress
            for k in range(len(squares)):
                stops[i, progress, k] = is_on_stop(rules[0], state, 0, squares[k])


@entry
def link_moves(targets: Array, landers: Array, squares: int, reaches: Array, links: Array) -> None:
    """Point each move at `[who reaches a stop, pair]`; `reaches[lander, pair]` says who does."""
    for pair in range(len(targets)):
        for slot in range(SLOTS):
            target, lander = targets[pair, slot], landers[pair, slot]
            links[pair, slot] = target + reaches[lander, target] * lander * squares * squares


@helper
def _best(links: Array, pair: int, first: int, after: Array, bound: int) -> float:
    best: float = max(
        max(after[links[pair, first], bound], after[links[pair, first + 1], bound]),
        max(after[links[pair, first + 2], bound], after[links[pair, first + 3], bound]),
    )
    return best


@helper
def _best_by_roll(links: Array, pair: int, after: Array, bound: int) -> float:
    total = max(_best(links, pair, 0, after, bound), _best(links, pair, 4, after, bound))
    for first in range(8, 24, 4):
        total += _best(links, pair, first, after, bound)
    return total + max(_best(links, pair, 24, after, bound), _best(links, pair, 28, after, bound))


@entry
def sweep(
    links: Array, probabilities: Array, squares: int, after: Array, before: Array
) -> tuple[float, float]:
    """Go back one turn: from the mover's bounds `after` their move to the rival's `before` it.

    The mover follows `probabilities` or, if that is empty, plays the best move. Returns the widest
    gap between the bounds, and the largest change.
    """
    gap = change = 0.0
    for mover in range(squares):
        for rival in range(squares):
            pair, turned = mover * squares + rival, rival * squares + mover
            low = high = 0.0
            if mover == rival:
                low = high = 3.0
            elif len(probabilities):
                for slot in range(SLOTS):
                    low += probabilities[pair, slot] * after[links[pair, slot], 0]
                    high += probabilities[pair, slot] * after[links[pair, slot], 1]
            else:
                low = _best_by_roll(links, pair, after, 0)
                high = _best_by_roll(links, pair, after, 1)
            low, high = 1 - high / 6, 1 - low / 6
            gap = max(gap, high - low)
            change = max(change, abs(low - before[turned, 0]) + abs(high - before[turned, 1]))
            before[turned, 0], before[turned, 1] = low, high
    return gap, change


@entry
def spread(links: Array, probabilities: Array, visits: Array, after: Array) -> None:
    """Go forward one turn: add to `after` where the games in `visits` go."""
    for pair in range(len(visits)):
        share = visits[pair] / 6
        if share > 0:
            for slot in range(SLOTS):
                after[links[pair, slot]] += share * probabilities[pair, slot]
