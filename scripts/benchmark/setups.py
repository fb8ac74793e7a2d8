"""An agent against `greedy` and against `walker`, in 30 varied set-ups of both games.

python -m icegames.scripts.benchmark.setups expert:simulations=10 --only ice_dice
"""

import functools
import time
from typing import Annotated

import typer

from icegames.agents.evaluation.evaluate import MAX_GAMES, new_match, play_all, seated
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.ratings import Meetings
from icegames.agents.evaluation.workers import map_jobs
from icegames.envs import Setup, make_setup
from icegames.envs.common.files import read_toml, shipped_path
from icegames.envs.common.validation import one_of

_RIVALS = ("greedy", "walker")


def all_setups() -> dict[str, Setup]:
    written = read_toml(shipped_path("benchmarks", "setups"), "benchmark")
    return {
        f"{game}.{name}": make_setup(game, **options)
        for game, setups in written.items()
        for name, options in setups.items()
    }


def pair_score(setup: Setup, agent: str, rival: str, games: int, seed: int) -> Estimate:
    """The share of its rivals that the agent finishes ahead of, with the luck taken out.

    The rival has all other seats. Finishing level counts a half, so equal players score 0.5.
    """
    match = new_match(setup, [agent, rival], seed, "raise", records=False, adjust_luck=True)
    whole_deals = -(-games // setup.players) * setup.players
    played = play_all(match, seated(match, whole_deals), 1, None, False)
    score = Meetings(played.lineups, played.ranks, 2, played.luck).score(0, 1)
    assert score is not None
    return score


def _row(agent: str, games: int, seed: int, name: str) -> tuple[list[Estimate], float]:
    """A set-up's score against each rival, and the CPU seconds that they took."""
    setup, began = all_setups()[name], time.process_time()
    scores = [pair_score(setup, agent, rival, games, seed) for rival in _RIVALS]
    return scores, time.process_time() - began


def command(
    agent: Annotated[str, typer.Argument()] = "expert:simulations=10",
    games: Annotated[
        int, typer.Option(min=1, max=MAX_GAMES, help="Rounded up to whole rotations of the seats.")
    ] = 400,
    only: Annotated[
        list[str] | None, typer.Option(help="A game, or GAME.NAME for a set-up; may be repeated.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Set-ups to play at once.")] = 1,
    seed: int = 0,
) -> None:
    """Print each pair score with its 95% interval, and the worst. 0.5 is level."""
    setups = all_setups()
    known = (*sorted({setup.name for setup in setups.values()}), *setups)
    asked = {one_of("game or set-up", name, known) for name in only or known}
    names = [name for name, setup in setups.items() if asked & {name, setup.name}]
    found: dict[str, Estimate] = {}

    def show(name: str, row: tuple[list[Estimate], float]) -> None:
        scores, seconds = row
        found.update(zip((f"{name} against {rival}" for rival in _RIVALS), scores, strict=True))
        cells = (f"{score:.3f}".ljust(24) for score in scores)
        print(name.ljust(32), *cells, f"{seconds:.1f}", flush=True)

    print("set-up".ljust(32), *(f"against {rival}".ljust(24) for rival in _RIVALS), "CPU seconds")
    play = functools.partial(_row, agent, games, seed)
    if workers > 1:
        map_jobs(play, names, show, workers=workers)
    else:
        for name in names:
            show(name, play(name))
    worst = min(found, key=lambda pairing: found[pairing].mean)
    print(f"The worst is {found[worst]:.3f}, in {worst}.")


if __name__ == "__main__":
    typer.run(command)
