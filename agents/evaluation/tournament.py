"""Many agents, at every table that they can make."""

import itertools
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.evaluation.evaluate import MAX_GAMES, OnFailure, new_match, play_all
from icegames.agents.evaluation.jobs import Match, Played, rotated
from icegames.agents.evaluation.lineup import Agents
from icegames.agents.evaluation.luck import OPENNESS, REWARD, without_luck
from icegames.agents.evaluation.ratings import Meetings
from icegames.agents.evaluation.results import Tournament, summarise
from icegames.agents.evaluation.saving import saved_in_folder, settings_of
from icegames.agents.players.game_modules import ValueFunction
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import positive, require


def tournament(
    env: Any,
    agents: Agents,
    *,
    games: int = 400,
    seed: int | None = 0,
    workers: int | None = 1,
    ray: str | None = None,
    records: bool = False,
    on_failure: OnFailure = "raise",
    progress: bool = False,
    adjust_luck: bool | ValueFunction = False,
    mixes: bool = False,
    out: StrPath | None = None,
    resume: bool = False,
) -> Tournament:
    """Rate the agents, by playing every pairing or, with more seats, every balanced table.

    The arguments that are not described here are those of `evaluate`.

    Args:
        agents: Two or more, however many seats there are.
        games: How many each table plays, rounded up to whole rotations of the seats.
        mixes: Whether to play every way to seat the agents, such as (A, A, B) and (A, A, A), and
            give the `payoffs`. Seatings that are rotations of each other make one table.
        records: Whether to keep every game: in `out`, or without that in the result.
        out: A new or empty folder. It keeps the games as they finish, and then gets the report.
        resume: Go on from the games in `out`, if there are any.
    """
    require(
        not isinstance(records, str | os.PathLike),
        "records is True or False. Name a folder for them with out=.",
    )
    require(out is not None or not resume, "Resuming goes on from a folder. Name it with out=.")
    match = new_match(env, agents, seed, on_failure, records, adjust_luck)
    players, names = match.setup.players, list(match.agents)
    require(players > 1, "A tournament needs 2 or more players. Use evaluate for a solo game.")
    require(len(names) > 1, "A tournament needs 2 or more agents.")
    require(isinstance(mixes, bool), f"mixes is True or False; got {brief(mixes)}.")
    deals = -(-positive("games", games, MAX_GAMES) // players)
    require(deals > 1, f"Play over {players} games a table: intervals need two sets of dice.")
    count = len(names)
    least = -(-(count**players) // players) if mixes else math.comb(count, players % count)
    require(
        least * deals * players**2 <= 2 * MAX_GAMES,
        f"{count} agents make {'over ' * mixes}{least:,} tables of {players}, and "
        f"{deals * players:,} games at each are too many. Enter fewer agents or play fewer games.",
    )
    tables = (_every_mix if mixes else _balanced)(count, players)
    orders = np.repeat(tables, deals, axis=0)
    if not mixes:  # rotating alone would leave each agent with the same neighbours in every game
        orders = np.random.default_rng(match.seed).permuted(orders, axis=1)
    lineups = rotated(orders)
    if out is None:
        return _result(match, play_all(match, lineups, workers, ray, progress), len(tables), mixes)
    from icegames.agents.evaluation.report import GAMES, write_report  # this imports Jinja

    settings = settings_of(match, games=deals * players, mixes=mixes, records=bool(records))
    with saved_in_folder(out, settings, resume, GAMES if records else None) as saved:
        match = saved.as_begun(match)
        played = play_all(match, lineups, workers, ray, progress, saved)
        write_report(result := _result(match, played, len(tables), mixes), Path(out))
    return result


def _result(match: Match, played: Played, tables: int, mixes: bool) -> Tournament:
    found = _standings(match, played, None, mixes)
    if match.adjust_luck:
        adjusted = _standings(match, played, played.luck, mixes)
        found |= {f"{name}_adjusted": value for name, value in adjusted.items()}
    return Tournament(**vars(summarise(match, played)), tables=tables, **found)


def _standings(match: Match, played: Played, luck: Array | None, mixes: bool) -> dict[str, Any]:
    names = list(match.agents)
    meetings = Meetings(played.lineups, played.ranks, len(names), luck)
    ratings = zip(names, meetings.ratings(match.seed), strict=True)
    return {
        "ratings": dict(sorted(ratings, key=lambda pair: -pair[1].mean)),
        "scores": {
            name: {rival: s for j, rival in enumerate(names) if (s := meetings.score(i, j))}
            for i, name in enumerate(names)
        },
        "payoffs": _payoffs(match, played, luck) if mixes else None,
    }


def _payoffs(match: Match, played: Played, luck: Array | None) -> list[Array]:
    shape, deals = (len(match.agents),) * match.setup.players, match.deals(len(played.lineups))
    cells, rewards = np.ravel_multi_index(tuple(played.lineups.T), shape), list(played.rewards.T)
    if luck is not None:
        by_seat = luck[..., [REWARD, OPENNESS]].swapaxes(0, 1)
        rewards = [without_luck(*seat, deals) for seat in zip(rewards, by_seat, strict=True)]
    return [(np.bincount(cells, seat) / np.bincount(cells)).reshape(shape) for seat in rewards]


def _every_mix(agents: int, players: int) -> Array:
    """Every seating, less those that are rotations of another."""
    seatings = itertools.product(range(agents), repeat=players)
    return np.array([s for s in seatings if s == min(s[i:] + s[:i] for i in range(players))])


def _balanced(agents: int, players: int) -> Array:
    """Everyone gets as many seats as all can have, and each possible group gets those left over."""
    each, spare = divmod(players, agents)
    groups = itertools.combinations(range(agents), spare)
    return np.array([[*range(agents)] * each + [*group] for group in groups], np.int64)
