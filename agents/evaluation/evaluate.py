"""One lineup, played through every rotation of the seats."""

import contextlib
import os
import re
import secrets
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from icegames.agents.evaluation.expert_versions import version_noted_in
from icegames.agents.evaluation.jobs import (
    Job,
    Match,
    OutOfTimeError,
    Played,
    Referee,
    joined,
    rotated,
    split_into_jobs,
)
from icegames.agents.evaluation.lineup import Agents, named, portable
from icegames.agents.evaluation.packing import PackedMatch
from icegames.agents.evaluation.results import Evaluation, summarise
from icegames.agents.evaluation.saving import SavedJobs, saved_in_file, settings_of
from icegames.agents.evaluation.workers import map_jobs
from icegames.agents.players.game_modules import ValueFunction
from icegames.agents.players.protocol import render_mode_for, setup_of
from icegames.agents.players.value.shipped import default_version
from icegames.envs.adapters.batch import MAX_THREADS
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import one_of, positive, require
from icegames.envs.core.dice import checked_seed
from icegames.envs.jit.threads import core_count

MAX_GAMES = 10_000_000
_START_SECONDS = 2.0  # about what it costs to start workers
OnFailure = Literal["raise", "forfeit"]


def evaluate(
    env: Any,
    agents: Agents,
    *,
    games: int = 1000,
    seed: int | None = 0,
    workers: int | None = 1,
    ray: str | None = None,
    records: bool | StrPath = False,
    on_failure: OnFailure = "raise",
    progress: bool = False,
    adjust_luck: bool | ValueFunction = False,
    rotate: bool = True,
    resume: bool = False,
) -> Evaluation:
    """Play `games` games with the options of `env`, rotating the agents through the seats.

    Args:
        env: An environment, batch, `Table` or `Setup`. It is not touched.
        agents: What `make_agent` takes, in a list or in a dict by name. The last one fills any
            seats that are left. Agent objects are reseeded.
        games: How many games to play in all.
        seed: Decides the dice and the agents' own randomness. None draws one.
        workers: How many processes to play in; None is all cores if the games prove slow, and one
            for a language model.
        ray: The address of a Ray cluster to play on. Neither this nor `workers` changes the result.
        records: Whether to keep a `Record` of every game in the result. Or a new file, which
            then gets them as the games finish.
        on_failure: With "forfeit", an agent that raises or moves illegally loses only that game.
        progress: Whether to show a progress bar, on a terminal or in a notebook.
        adjust_luck: Whether to report `first_adjusted` and `reward_adjusted` too, which have the
            dice's luck taken out. It may also be the function that is to judge the luck: from
            `Positions` to each seat's probability of first place and expected reward, both
            `[games, players]`. The games played stay the same.
        rotate: If False, the agents keep the seats of their order, and each game has its own dice.
        resume: Go on from the games in the `records` file, if it exists.
    """
    match = new_match(env, agents, seed, on_failure, bool(records), adjust_luck, rotate)
    lineups = seated(match, games)
    if not records or not isinstance(records, str | os.PathLike):
        require(not resume, "Resuming goes on from a file of records. Name it with --records.")
        return summarise(match, play_all(match, lineups, workers, ray, progress))
    # A finished file has no journal any more, so only its records can tell the version.
    if resume and match.has_plain_expert and (noted := version_noted_in(Path(records))):
        match = replace(match, expert_version=noted)
    with saved_in_file(records, settings_of(match, games=len(lineups)), resume) as saved:
        match = saved.as_begun(match)
        return summarise(match, play_all(match, lineups, workers, ray, progress, saved))


def seated(match: Match, games: int) -> Array:
    """`[games, players]`: the agent in each seat."""
    players, count = match.setup.players, len(match.agents)
    require(
        count <= players,
        f"{count} agents need {count} seats, and players is {players}. "
        "Add players, or run a tournament.",
    )
    games = positive("games", games, MAX_GAMES)
    require(
        games >= players or not match.rotates,
        f"Play at least {players} games, so that each agent has each seat.",
    )
    order = np.minimum(np.arange(players), count - 1)
    seatings = rotated(order[None]) if match.rotates else order[None]
    return np.resize(seatings, (games, players))


def new_match(
    env: Any,
    agents: Agents,
    seed: int | None,
    on_failure: OnFailure,
    records: bool,
    adjust_luck: bool | ValueFunction,
    rotate: bool = True,
) -> Match:
    forfeits = one_of("on_failure", on_failure, ("raise", "forfeit")) == "forfeit"
    require(
        isinstance(adjust_luck, bool) or callable(adjust_luck),
        f"adjust_luck is True, False or a value function; got {brief(adjust_luck)}.",
    )
    require(isinstance(rotate, bool), f"rotate is True or False; got {brief(rotate)}.")
    seed = checked_seed(seed)
    seed = secrets.randbits(32) if seed is None else seed
    setup, version = setup_of(env), default_version()
    match = Match(setup, named(agents), seed, forfeits, records, adjust_luck, rotate, version)
    return replace(match, render_mode=render_mode_for(env))


def play_all(
    match: Match,
    lineups: Array,
    workers: int | None,
    ray: str | None,
    progress: bool,
    saved: SavedJobs | None = None,
) -> Played:
    """Play a game for each row of `lineups`, `[games, players]`, unless it is in `saved`."""
    count = core_count() if workers is None else positive("workers", workers, MAX_THREADS)
    match = replace(match, is_saved=saved is not None)
    referee = Referee(match)  # so that a bad agent is reported before any worker starts
    if referee.has_chat_agent:
        count = count if workers else 1  # its calls wait on a server, and not on our cores
        if saved:
            require(ray is None, "A cluster cannot save a model's replies. Leave Ray out.")
            referee.match = match = replace(match, replies=saved.open_replies())
    every_job = split_into_jobs(lineups)
    done = saved.load(every_job, referee) if saved else {}
    jobs = [saved.rest_of(j) if saved else j for j in every_job if j.first_game not in done]
    before = sum(len(played.lineups) for played in done.values())
    with progress_bar(
        shown=progress, total=len(lineups), initial=before, unit="game", leave=False
    ) as bar:

        def collect(job: Job, played: Played) -> None:
            done[job.first_game] = saved.add(job, played) if saved else played
            bar.update(len(job.lineups))

        alone = count == 1 or len(jobs) == 1
        if ray is None and (alone or workers is None):
            # Play here until the time is up, in case the games end before workers could start.
            # The fewer jobs are left, the later that is.
            start, patience = time.monotonic(), float("inf") if alone else _START_SECONDS
            with contextlib.suppress(OutOfTimeError):
                for number, job in enumerate(jobs):
                    collect(job, referee.play(job, start + patience / (1 - number / len(jobs))))
        if left := [job for job in jobs if job.first_game not in done]:
            sent = {name: portable(spec, match.setup) for name, spec in match.agents.items()}
            match = replace(match, agents=sent)
            modules = [
                *(module for spec in sent.values() for module in spec.modules()),
                getattr(match.adjust_luck, "__module__", ""),
            ]
            names = (part.name for spec in sent.values() for part in spec.parts())
            from_main = [found[1] for n in names if (found := re.match(r"__main__:(\w+)", n))]
            map_jobs(
                PackedMatch(match),
                left,
                collect,
                workers=count,
                ray=ray,
                modules=modules,
                from_main=from_main,
            )
    return joined([done[job.first_game] for job in every_job])
