"""A game's course, move by move, with its log."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from icegames.envs import Table
from icegames.envs.adapters.records import Record, replay
from icegames.scripts.web.commentary import commentary_for


class Ply(NamedTuple):
    """An action (None at the start), the rolls after it, and the table that they leave."""

    table: Table
    action: int | None
    rolls: list[int]
    log: list[str]
    contests: list[tuple[list[int], str]]  # the dice of each, and its line of the log


def next_ply(before: Table, action: int | None, next_roll: Callable[[int], int]) -> Ply:
    commentary, table, rolls, log = commentary_for(before.setup), before.copy(), [], []
    contests = []
    for step in replay(table, [] if action is None else [action], next_roll):
        if step.action is not None:
            log += commentary.tell_move(step.before, step.action, table)
        if step.roll is not None:
            rolls.append(step.roll)
            log += (told := commentary.tell_roll(step.before, step.roll, table))
            if dice := commentary.contest_dice(step.before, step.roll):
                contests.append((dice, told[0]))
    if table.is_over:
        log.append(f"{commentary.tell_ending(table)}.")
    return Ply(table, action, rolls, log, contests)


def plies_of(record: Record) -> tuple[Ply, ...]:
    """The record must be known to replay."""
    table, rolls, plies = Table(record.setup), iter(record.rolls), []
    if record.start is not None:
        table.load(record.start)
    for action in (None, *record.actions):
        plies.append(next_ply(table, action, lambda _: next(rolls)))
        table = plies[-1].table
    return tuple(plies)


def actions_of(plies: Sequence[Ply]) -> list[int]:
    return [ply.action for ply in plies if ply.action is not None]


def rolls_of(plies: Sequence[Ply]) -> list[int]:
    return [roll for ply in plies for roll in ply.rolls]
