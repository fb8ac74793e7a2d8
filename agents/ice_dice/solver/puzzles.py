"""Positions from real races in which the choice of move matters, with every move's exact value."""

import itertools
import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from icegames.agents.ice_dice import heuristics
from icegames.agents.ice_dice.boards_in_common import shape_of
from icegames.agents.ice_dice.solver.agent import OptimalAgent
from icegames.agents.ice_dice.solver.boards import generate_board
from icegames.agents.ice_dice.solver.moves import race_options
from icegames.agents.ice_dice.solver.solution import best_of
from icegames.agents.players.baselines import Baseline
from icegames.envs import Positions, Setup, Table, make_setup
from icegames.envs.adapters.games import Games
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import one_of, positive, require
from icegames.envs.core.dice import checked_seed, new_dice
from icegames.envs.ice_dice.generate import SEED_RANGES

BOARDS = ("generated", "maze", "hard")
MAX_PUZZLES = 1_000_000
_MOST_BOARDS = 100  # solving them is most of the work
_GAMES_AT_ONCE = 1000
_MOVES = 300  # of a game that puzzles are taken from
_MAX_CYCLES = 10_000  # the solver knows no time limit, so the puzzles' must be out of reach
_RANDOM_SHARE = 0.1  # of the moves in those games; the rest are perfect
_DRAWS = 3000  # a small size has few boards, so some draws repeat

Puzzle = dict[str, Any]


def make_puzzles(
    count: int,
    boards: str,
    split: str,
    size: int | None,
    objective: Any,
    least_stake: float,
    seed: int,
) -> Iterator[Puzzle]:
    """The arguments are the flags of `icegames puzzles make`. No position comes twice."""
    count, draws = positive("count", count, MAX_PUZZLES), np.random.default_rng(checked_seed(seed))
    one_of("split", split, tuple(SEED_RANGES))
    require(0 < least_stake < 1, f"A stake is above 0 and below 1; got {brief(least_stake)}.")
    found = _boards(one_of("kind of boards", boards, BOARDS), split, size, draws)
    chosen = list(itertools.islice(found, min(math.ceil(count / 10), _MOST_BOARDS)))
    made = 0
    for number, rows in enumerate(chosen):
        setup = make_setup("ice_dice", board=rows, objective=objective, max_cycles=_MAX_CYCLES)
        share = math.ceil((count - made) / (len(chosen) - number))
        for puzzle in itertools.islice(_puzzles_on(setup, share, least_stake, draws), share):
            made += 1
            yield puzzle | {"split": split}
    if made < count:
        raise IceGamesError(
            f"These boards gave only {made:,} such puzzles. Ask for fewer, or a smaller stake."
        )


def _boards(
    kind: str, split: str, size: int | None, draws: np.random.Generator
) -> Iterator[list[str]]:
    """No board of one split is a board of the other, even turned or mirrored."""
    if kind == "hard":
        require(size is None, "The hard boards have one size. Leave --size out.")
        layouts = race_options(make_setup("ice_dice", boards=f"hard_{split}")).layouts
        yield from (list(layouts[i].rows) for i in draws.permutation(len(layouts)))
        return
    seeds, style = SEED_RANGES[split], "maze" if kind == "maze" else "scattered"
    seen: set[tuple[str, ...]] = set()
    for seed in draws.integers(seeds.start, seeds.stop, _DRAWS).tolist():
        board = generate_board(seed, 11 if size is None else size, style=style)
        # Mazes of two seeds can be the same, so they are split by their walls.
        is_test = zlib.crc32(shape_of(board).encode()) % 4 == 0
        if board.rows not in seen and (kind != "maze" or is_test == (split == "test")):
            seen.add(board.rows)
            yield list(board.rows)


def _puzzles_on(
    setup: Setup, wanted: int, least_stake: float, draws: np.random.Generator
) -> Iterator[Puzzle]:
    """At most one from each game, so that they are independent. It ends when few are new."""
    optimal = OptimalAgent(setup, int(draws.integers(2**32)))
    greedy = Baseline("greedy", heuristics, setup, 0)
    seen: set[str] = set()
    while True:
        games = min(2 * wanted + 20, _GAMES_AT_ONCE)
        picked, before = _one_from_each_game(optimal, games, least_stake, draws), len(seen)
        values, greedy_moves = optimal.rate(picked), greedy.weigh(picked) > 0
        finds = ~(greedy_moves & (best_of(values) == 0)).any(axis=1)
        for index in range(len(picked)):
            table = picked.table(index)
            if (key := repr(table.position() | {"turn": 0})) not in seen:
                seen.add(key)
                yield _puzzle(table, values[index]) | {"greedy_finds_it": bool(finds[index])}
        if len(seen) - before < games / 50:
            return


def _one_from_each_game(
    optimal: OptimalAgent, count: int, least_stake: float, draws: np.random.Generator
) -> Positions:
    setup = optimal.setup
    games = Games(setup, new_dice(int(draws.integers(2**63)), count))
    picked, candidates = setup.new_states(count), np.zeros(count, np.int64)
    for _ in range(_MOVES):
        if not len(waiting := games.unfinished()):
            break
        values = optimal.rate(waiting)
        rows = waiting.rows[np.nanmax(values, axis=1) - np.nanmin(values, axis=1) >= least_stake]
        candidates[rows] += 1
        rows = rows[draws.integers(candidates[rows]) == 0]  # reservoir sampling
        picked[rows] = games.states[rows]
        is_random = draws.random((len(waiting), 1)) < _RANDOM_SHARE
        allowed = np.where(is_random, ~np.isnan(values), best_of(values) > 0)
        games.play(waiting, (allowed * (1 + draws.random(allowed.shape))).argmax(axis=1))
    return Positions(setup, picked).subset(candidates > 0)


def _puzzle(table: Table, values: Array) -> Puzzle:
    actions = table.legal_actions()
    chances = values[actions].round(6)  # the solver's accuracy
    return {
        "prompt": [{"role": "user", "content": table.prompt()}],
        "options": table.setup.option_values(),
        "position": table.position(),
        "actions": actions,
        "moves": [table.describe(action) for action in actions],
        "win_chances": chances.tolist(),
        "stake": round(float(np.ptp(chances)), 6),
    }
