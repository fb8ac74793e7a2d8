"""How much variance taking the luck out removes, and what it costs."""

import time
from typing import Any

import numpy as np
import typer

from icegames.agents.evaluation.evaluate import new_match, play_all
from icegames.agents.evaluation.jobs import Played, rotated
from icegames.agents.evaluation.lineup import setup_for
from icegames.agents.evaluation.luck import FIRST, OPENNESS, without_luck
from icegames.scripts.flags import GameName, with_game_options


@with_game_options
def command(game: GameName, options: dict[str, Any], deals: int = 500) -> None:
    """Compare the variance of greedy's first places against walkers, with the luck and without."""
    setup = setup_for(game, options, [])
    lineups = rotated(np.tile(np.minimum(np.arange(setup.players), 1), (deals, 1)))

    def timed(adjust_luck: bool) -> tuple[Played, float]:
        match = new_match(setup, ["greedy", "walker"], 0, "raise", False, adjust_luck)
        play_all(match, lineups[: setup.players], 1, None, False)  # compiles and solves
        start = time.process_time()
        return play_all(match, lineups, 1, None, False), time.process_time() - start

    (_, before), (played, after), own = timed(False), timed(True), lineups == 0
    deal, firsts = np.arange(len(lineups)) // setup.players, played.standings[own] == 1
    adjusted = without_luck(firsts, played.luck[own][:, [FIRST, OPENNESS]], deal)
    ratio = np.bincount(deal, firsts).var() / np.bincount(deal, adjusted).var()
    print(f"{ratio:.1f}x lower, for {1000 * (after - before) / len(lineups):.1f} ms a game")


if __name__ == "__main__":
    typer.run(command)
