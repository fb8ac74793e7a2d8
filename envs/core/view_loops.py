"""Compiled loops that draw a view: alone, and as part of a step of the AEC env or the batch."""

import functools
from typing import Any, NamedTuple

from icegames.envs.common.arrays import Array
from icegames.envs.core import steps
from icegames.envs.core.game import NOT_OVER, TERMINATED, TRUNCATED, Game, Rules, State
from icegames.envs.core.views import NO_ACTION, Canvas, Layout, ViewKernels
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.memory import blank_like, copy_into, copy_row, prefetch, wipe
from icegames.envs.jit.structs import Ints, Struct, field
from icegames.envs.jit.threads import take_chunk, wait_for_all

# What `take_turn` returns in place of the next player.
ILLEGAL, SCORE_CHANGED = -1, -2

CANVAS_SPACING = 8  # keeps the threads' canvases out of each other's cache lines
LISTED_ONES = 64
_LONG_SPAN = 1024  # of a mask; past this, clearing each one is quicker than clearing them all


class Tools(NamedTuple):
    """What one thread needs to draw."""

    layout: Array  # one record of the view's `Parts`
    constants: Array
    legal: Array
    workspace: Array


class Span(Struct):
    """What to clear of a mask: `mask[start:stop]`, or else the first `listed` of its `ones`."""

    start: int = field("i4")
    stop: int = field("i4")
    listed: int = field("i4")


class Canvases(NamedTuple):
    """Drawings that are kept, so that only what changes is drawn again."""

    observations: Array  # float32 [count, length]
    masks: Array  # int8 [count, actions]
    shown: Array  # [count]
    spans: Array  # [count] of `Span`
    ones: Array  # int32 [count, LISTED_ONES]: where a mask's ones are, if its span lists them


class BatchGames(NamedTuple):
    rules: Array
    states: Array
    dice: Array
    finals: Array  # each game's last finished state
    actions: Array  # int64 [games, the view's own actions or 0]: the game's action for each


class Outputs(NamedTuple):
    """A `BatchStep`, with each observation flat."""

    observation: Array
    action_mask: Array
    player: Array
    rewards: Array
    terminated: Array
    truncated: Array
    ranks: Array


@helper
def _draw(view: ViewKernels, rules: Rules, state: State, seat: int, canvas: Canvas) -> None:
    for i in range(len(canvas.actions)):
        canvas.actions[i] = NO_ACTION
    view.observe(rules, state, seat, canvas)
    if canvas.at.plane_size:
        _spread_into_planes(canvas.at, canvas.out)


@helper
def _spread_into_planes(at: Layout, out: Array) -> None:
    # From the last back, so that no number is covered before it is read.
    for i in range(at.length - at.first_scalar - 1, -1, -1):
        value, start = out[at.first_scalar + i], at.first_scalar + i * at.plane_size
        plane = out[start : start + at.plane_size]
        for cell in range(len(plane)):
            plane[cell] = value


@helper
def _mark_own_actions(actions: Ints, mask: Ints) -> None:
    any_legal = False
    for i in range(len(actions)):
        mask[i] = actions[i] != NO_ACTION
        any_legal |= actions[i] != NO_ACTION
    mask[0] |= not any_legal  # the do-nothing action of a player who is not to act


@helper
def _draw_turn(
    game: Game, view: ViewKernels, rules: Rules, state: State, canvas: Canvas, mask: Array
) -> int:
    """Draw for the player to act, on a mask of zeros.

    Returns how many ones `canvas.legal` lists. A view with actions of its own rewrites its whole
    mask, so it lists none.
    """
    _draw(view, rules, state, state.player, canvas)
    if len(canvas.actions):
        _mark_own_actions(canvas.actions, mask)
        return 0
    return steps.mark_legal(game, rules, state, state.player, mask, canvas.legal)


@functools.cache
class ViewLoops:
    def __init__(self, game: Game, view: ViewKernels) -> None:
        prefetches = hasattr(view, "prefetch_changes")

        def observe(
            rules: Array,
            states: Array,
            rows: Array,
            seats: Array,
            tools: Tools,
            shown: Array,
            out: Array,
            masks: Array,
            actions: Array,
        ) -> None:
            """Draw each game anew. `masks` and `actions` are for a view with its own actions."""
            for i in range(len(rows)):
                layout, constants, legal, workspace = tools
                canvas = Canvas(
                    layout[0],
                    out[i],
                    blank_like(shown[0]),
                    actions[i],
                    constants,
                    legal,
                    workspace,
                )
                state = states[rows[i]]
                wipe(out[i])  # just before it is drawn on, so that it is still in the CPU's cache
                _draw(view, rules[0], state, steps.seat_or_player(state, seats[i]), canvas)
                if len(canvas.actions):
                    _mark_own_actions(canvas.actions, masks[i])

        def take_turn(
            rules: Array,
            states: Array,
            dice: Array,
            tools: Tools,
            shown: Array,
            observation: Array,
            mask: Array,
            actions: Array,
            scores: Array,
            action: int,
        ) -> int:
            """All of one AEC step. `scores` holds the payoffs and standings before it."""
            state = states[0]
            if action >= 0 and (not mask[action] or state.ending != NOT_OVER):
                return ILLEGAL
            if action >= 0 and len(actions):
                action = actions[action]
            steps.advance(game, rules[0], state, dice[0], action)
            wipe(mask)
            layout, constants, legal, workspace = tools
            canvas = Canvas(layout[0], observation, shown[0], actions, constants, legal, workspace)
            _draw_turn(game, view, rules[0], state, canvas, mask)
            changed = state.ending != NOT_OVER
            for seat in range(rules[0].players):
                changed |= game.payoff(rules[0], state, seat) != scores[0, seat]
                changed |= game.standing(rules[0], state, seat) != scores[1, seat]
            return SCORE_CHANGED if changed else int(state.player)

        def step_batch(
            claims: Array,
            thread: int,
            tools: Tools,
            games: BatchGames,
            kept: Canvases,
            actions: Array,
            fresh: bool,
            out: Outputs,
        ) -> bool:
            """All of one batch step, for a `WorkStealingPool`.

            The canvases are the outputs themselves, unless those are `fresh`. Then each thread
            draws on one that stays in its cache, and copies it.
            """
            first, last = take_chunk(claims, thread, 0)
            while first < last:
                # Two short loops are quicker than one long one: the CPU overlaps more games, and
                # the branches of a drawing do not wait for the dice.
                for i in range(first, last):
                    prefetch(games.states[min(i + 4, last - 1)])
                    _step_game(game, games, i, actions[i], out)
                for i in range(first, last):
                    own = thread * CANVAS_SPACING if fresh else i
                    prefetch(kept.shown[own if fresh else min(i + 8, last - 1)])
                    if prefetches:  # noqa: SIM102 (Numba drops a branch only on a bare flag)
                        if not fresh:
                            _prefetch_canvas(view, games, tools, kept, min(i + 4, last - 1))
                    _redraw(game, view, games, i, tools, kept, own)
                    if fresh:
                        copy_row(out.observation[i], kept.observations[own])
                        copy_row(out.action_mask[i], kept.masks[own])
                first, last = take_chunk(claims, thread, last - first)
            return wait_for_all(claims, thread)

        self.observe, self.step_batch = entry(observe), entry(step_batch)
        self.take_turn = entry(take_turn, nogil=False)  # it is too short to be worth releasing


@helper
def _step_game(game: Game, games: BatchGames, i: int, action: int, out: Outputs) -> None:
    rules, state, dice = games.rules[0], games.states[i], games.dice[i]
    steps.step(game, rules, state, dice, action, out.rewards[i], out.ranks[i])
    out.terminated[i] = state.ending == TERMINATED
    out.truncated[i] = state.ending == TRUNCATED
    if state.ending != NOT_OVER:
        copy_into(games.finals[i], state)
        steps.clear(game, rules, state)
        steps.settle(game, rules, state, dice)
    out.player[i] = state.player


@helper
def _prefetch_canvas(view: Any, games: BatchGames, tools: Tools, kept: Canvases, i: int) -> None:
    view.prefetch_changes(games.rules[0], tools.layout[0], kept.observations[i], kept.shown[i])


@helper
def _redraw(
    game: Game, view: ViewKernels, games: BatchGames, i: int, tools: Tools, kept: Canvases, own: int
) -> None:
    mask, span, ones = kept.masks[own], kept.spans[own], kept.ones[own]
    wipe(mask[span.start : span.stop])
    for k in range(span.listed):
        mask[ones[k]] = 0
    layout, constants, legal, workspace = tools
    canvas = Canvas(
        layout[0],
        kept.observations[own],
        kept.shown[own],
        games.actions[i],
        constants,
        legal,
        workspace,
    )
    count = _draw_turn(game, view, games.rules[0], games.states[i], canvas, mask)
    span.start = span.stop = span.listed = 0
    if 0 < count <= LISTED_ONES and legal[count - 1] - legal[0] > _LONG_SPAN:
        span.listed = count
        for k in range(count):
            ones[k] = legal[k]
    elif count:
        span.start, span.stop = legal[0], legal[count - 1] + 1
