"""Game records as each seat's transitions, in any view, for offline RL and imitation."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from icegames.envs.adapters.positions import Positions, after
from icegames.envs.adapters.records import Record, unplayed_records
from icegames.envs.adapters.replaying import joined
from icegames.envs.adapters.table import Table
from icegames.envs.adapters.transitions import Transitions
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import positive, require
from icegames.envs.core.game import PLAYING, TERMINATED
from icegames.envs.core.setup import Setup
from icegames.envs.core.views import NO_ACTION

Records = StrPath | Iterable[Record]
Piece = Sequence[tuple[Record, str]]  # each with its place, for messages

_MOVES_A_PIECE = 10_000
_MAX_BYTES = 2**34


def read_transitions(
    records: Records, view: str = "plain", shaping: float = 0.0, gamma: float = 0.99
) -> Transitions:
    """Every move of some games, as `TransitionCollector` gives it, in the order of the records.

    Args:
        records: A file of records, or some `Record`s. All must have the same game and options.
        view: The view of the observations, masks and actions.
        shaping: The weight of the potential in the rewards.
        gamma: The discount that shaping assumes.

    Returns:
        `Transitions`, whose `game` counts the records from 0. The `action` is -1 for a move that
        the view does not offer. Its `extras` are `is_offered`, `game_action` (the move in the plain
        view) and `move` (its index in its record), each `[n]`. In a record that stops early, such
        as after a forfeit, each seat's last move is `truncated`.
    """
    pieces = list(_pieces(records, _MOVES_A_PIECE))
    aids = {"view": view, "shaping": shaping, "gamma": gamma}
    observer = pieces[0][0][0].setup.with_options(**aids).observer
    count = sum(len(record.actions) for piece in pieces for record, _ in piece)
    size = count * 2 * (4 * observer.size + observer.action_count)
    require(
        size <= _MAX_BYTES,
        f"These {count:,} moves would take {size / 2**30:.0f} GiB in the {view} view. "
        "Go through them in pieces, with iter_transitions.",
    )
    whole: list[Array] = []
    done = 0
    for part in _transitions_of(pieces, aids):
        columns = [*part[:-1], *part.extras.values()]
        whole = whole or [np.empty((count, *c.shape[1:]), c.dtype) for c in columns]
        for kept, column in zip(whole, columns, strict=True):
            kept[done : done + len(column)] = column
        done += len(part.action)
    fields = len(Transitions._fields) - 1
    return Transitions._make([*whole[:fields], dict(zip(part.extras, whole[fields:], strict=True))])


def iter_transitions(
    records: Records,
    view: str = "plain",
    shaping: float = 0.0,
    gamma: float = 0.99,
    moves: int = _MOVES_A_PIECE,
) -> Iterator[Transitions]:
    """`read_transitions` in pieces, each of whole games with about `moves` moves in all."""
    pieces = _pieces(records, positive("moves", moves, 10**7))
    return _transitions_of(pieces, {"view": view, "shaping": shaping, "gamma": gamma})


def _pieces(records: Records, moves: int) -> Iterator[Piece]:
    placed: Iterable[tuple[Record, str]]
    if isinstance(records, str | os.PathLike):
        placed = unplayed_records(records)
    else:
        require(isinstance(records, Iterable), f"Give a file or Records; got {brief(records)}.")
        placed = ((record, f"Record {number}") for number, record in enumerate(records))
    piece: list[tuple[Record, str]] = []
    first, count = None, 0
    for record, place in placed:
        if not isinstance(record, Record):
            raise IceGamesError(f"{place} is not a Record, but {brief(record)}.")
        first = first or record.setup
        if record.setup.fingerprint != first.fingerprint:
            raise IceGamesError(f"{place} has other options than the first. Read the two apart.")
        if count >= moves:
            yield piece
            piece, count = [], 0
        piece.append((record, place))
        count += len(record.actions)
    require(piece, "There are no records. Ask `evaluate` for them with records=True.")
    yield piece


def _transitions_of(pieces: Iterable[Piece], aids: dict[str, Any]) -> Iterator[Transitions]:
    done = 0
    for piece in pieces:
        setup = piece[0][0].setup.with_options(**aids)
        try:
            frames = _frames(setup, [record for record, _ in piece])
        except (IceGamesError, OverflowError):
            _find_the_fault(piece)
            raise
        yield _transitions(frames, [record.actions for record, _ in piece], done)
        done += len(piece)


def _find_the_fault(piece: Piece) -> None:
    """Replaying one by one is slow, but says what is wrong and where."""
    for record, place in piece:
        try:
            record.final_table()
        except IceGamesError as error:
            raise IceGamesError(f"{place}: {error}") from None


def _frames(setup: Setup, records: Sequence[Record]) -> Positions:
    """Game after game, the position before each move and after the last. All steps are checked."""
    actions, next_action, last_action = _flat([record.actions for record in records])
    rolls, next_roll, last_roll = _flat([record.rolls for record in records])
    blank = Table(setup)
    now = joined([Positions(setup, _start_of(record, blank).states) for record in records])
    games, seen, places = np.arange(len(records)), [], []
    while len(games):
        rolling, moving = now.chances > 0, now.chances == 0
        seen.append(now.subset(moving))
        places.append((next_action + np.arange(len(records)))[games[moving]])
        moving &= next_action[games] < last_action[games]
        rollers, movers = games[rolling], games[moving]
        outcomes = rolls[next_roll[rollers]]
        is_sound = (outcomes >= 0) & (outcomes < now.chances[rolling])
        require((is_sound & (next_roll < last_roll)[rollers]).all(), "A roll is wrong.")
        moves = now.subset(moving).checked(actions[next_action[movers]])
        rolled = after(now.subset(rolling), setup.loops.roll, outcomes)
        now = joined([rolled, after(now.subset(moving), setup.loops.play, moves)])
        next_roll[rollers] += 1
        next_action[movers] += 1
        games = np.concatenate([rollers, movers])
    require((next_roll == last_roll).all(), "Some rolls are left over.")
    return joined(seen).subset(np.argsort(np.concatenate(places)))


def _flat(lists: Sequence[Sequence[int]]) -> tuple[Array, Array, Array]:
    """All the numbers and a spare one, and where each list starts and stops among them."""
    stops = np.cumsum([len(each) for each in lists])
    numbers = np.array([*(number for each in lists for number in each), 0], np.int64)
    return numbers, np.append(0, stops[:-1]), stops


def _start_of(record: Record, blank: Table) -> Table:
    if record.start is None:
        return blank
    (table := blank.copy()).load(record.start)
    return table


def _transitions(
    frames: Positions, actions: Sequence[Sequence[int]], first_game: int
) -> Transitions:
    setup, (played, starts, stops) = frames.setup, _flat(actions)
    game = np.repeat(np.arange(len(actions)), stops - starts)
    at, played = np.arange(len(game)) + game, played[:-1]  # each game has one frame more than moves
    is_last = ~np.isin(np.arange(len(frames)), at)
    scores, players = frames.scores(), frames.player
    seat, until = players[at], np.empty_like(at)
    for each in range(
        setup.players
    ):  # a move's result is known when its seat acts again or is done
        ends = np.flatnonzero((players == each) | (scores.standings[:, each] != PLAYING) | is_last)
        until[seat == each] = ends[np.searchsorted(ends, at[seat == each], side="right")]
    now, later = frames.subset(at), frames.subset(until)
    terminated = (scores.standings[until, seat] != PLAYING) | (later.ending == TERMINATED)
    payoffs = scores.payoffs.astype(np.float32)
    reward = payoffs[until, seat] - payoffs[at, seat]
    if setup.shaping:
        potentials = np.zeros(len(at))
        potentials[~terminated] = later.subset(~terminated).potentials(seat[~terminated])
        terms = setup.shaping * (setup.gamma * potentials - now.potentials(seat))
        reward = (reward + terms).astype(np.float32)
    seen, next_seen, action = now.observed(), later.observed(seat), played
    if setup.observer.own_actions:
        matches = seen.actions == played[:, None]
        action = np.where(matches.any(axis=1), matches.argmax(axis=1), NO_ACTION)
    move = np.arange(len(game)) - starts[game]
    return Transitions(
        game=game + first_game,
        seat=seat,
        observation=seen.observation,
        action_mask=seen.mask,
        action=action.copy(),
        reward=reward,
        next_observation=next_seen.observation,
        next_action_mask=next_seen.mask,
        terminated=terminated,
        truncated=is_last[until] & ~terminated,
        extras={"is_offered": action != NO_ACTION, "game_action": played, "move": move},
    )
