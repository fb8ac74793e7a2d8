"""Hill climbing over boards, towards one on which an agent is far from perfect play."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import combinations_with_replacement, count
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.ice_dice.solver import boards
from icegames.agents.ice_dice.solver.exploitability import Opening, exploit
from icegames.agents.ice_dice.solver.moves import Squares, race_options
from icegames.agents.ice_dice.solver.plan import Plan
from icegames.agents.ice_dice.solver.policy_values import PolicyValues
from icegames.agents.ice_dice.solver.queries import PolicyQueries
from icegames.agents.ice_dice.solver.solution import Solution
from icegames.agents.players.protocol import BatchAgent
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.progress import progress_bar
from icegames.envs.common.validation import require
from icegames.envs.common.version import results_header
from icegames.envs.ice_dice.board import AREAS, Board

OPEN_BOARD = Board(("....N....", *["........."] * 7, "....S...."))
MAX_TRUNCATED = 0.01  # the share of games that may reach the time limit

_TOLERANCE = 1e-7  # of the values on a trial board; see `estimate_layer`
_MAX_FLIPS = 3
_MAX_POSITIONS = 1_000_000  # for one pair of starts; a trial then takes several seconds

AgentMaker = Callable[[Setup], BatchAgent]


@dataclass(frozen=True)
class HardenedBoard:
    """The hardest board that `harden_board` has found.

    Attributes:
        rows: The board. `objective` and `full_roll` give the race that it is hard for.
        against_perfect: The agent's chance to win against `optimal`. In the final result it is
            the figure of `exploit`, and while the search runs a close estimate.
        truncated: The share of those games that reach the time limit.
        steps: How many changes have been tried.
        against_best_reply: The other figure of `exploit`; None while the search runs.
    """

    rows: list[str]
    objective: str | list[str]
    full_roll: bool
    against_perfect: float
    truncated: float
    steps: int
    against_best_reply: float | None = None

    def text(self) -> str:
        """The board as a file."""
        return Board(tuple(self.rows)).text()

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return results_header("hardened-board") | asdict(self)


class Trial(NamedTuple):
    """What was measured on one board."""

    rows: list[str]
    excess: float  # how far it is from being fair and ending in time; 0 if it is both
    chance: float  # the agent's, against a perfect player
    first_chance: float  # the same in the likeliest matchup, which is measured first
    truncated: float


def harden(
    setup: Setup,
    make_agent: AgentMaker,
    *,
    steps: int | None,
    seconds: float,
    seed: int | None,
    progress: bool,
    callback: Callable[[HardenedBoard | None], object],
) -> HardenedBoard:
    """The search behind `icegames.agents.harden_board`, which documents the arguments."""
    _refuse_large(setup)
    deadline, options = time.monotonic() + seconds, race_options(setup)
    orbits, random = _orbits(options.layout), np.random.default_rng(seed)
    require(orbits, "This board has no plain or black square to change.")
    best, step = try_board(setup, make_agent), 0
    assert best
    kept = [best]

    def result(trial: Trial) -> HardenedBoard:
        race = options.objective, options.full_roll
        return HardenedBoard(trial.rows, *race, trial.chance, trial.truncated, step)

    with progress_bar(shown=progress, desc="Hardening", total=steps, leave=False) as bar:
        for step in count(1):
            changed = _with_flips(setup, best.rows, orbits, random)
            if trial := changed and try_board(changed, make_agent, to_beat=best):
                kept.append(best := trial)
            note = "seeking a fair board" if best.excess else f"the agent wins {best.chance:.1%}"
            bar.set_postfix_str(note, refresh=False)
            bar.update()
            is_stopped = callback(None if best.excess else result(best)) is False
            if is_stopped or step == steps or time.monotonic() > deadline:
                break

    # The exact solution may break ties otherwise than the estimate did, so check once more.
    for trial in (trial for trial in reversed(kept) if not trial.excess):
        final = setup.with_options(board=trial.rows)
        if (exact := try_board(final, make_agent, is_final=True)) and not exact.excess:
            report = exploit(final, make_agent(final), progress=progress)
            assert report.against_perfect is not None
            found = result(exact._replace(chance=report.against_perfect))
            return replace(found, against_best_reply=report.against_best_reply)
    raise IceGamesError(
        f"After {step:,} steps no board was fair, with under {MAX_TRUNCATED:.0%} of games reaching "
        "the time limit. Search for longer, try another seed, or start from a symmetric board."
    )


def try_board(
    setup: Setup, make_agent: AgentMaker, to_beat: Trial | None = None, is_final: bool = False
) -> Trial | None:
    """Measure a board. Returns None if it is worse than `to_beat`, mostly after one matchup."""
    # SciPy's sparse arrays are slow to import.
    from icegames.agents.ice_dice.solver.outcomes import outcomes

    solution = Solution(Plan(setup), False, None if is_final else _TOLERANCE)
    queries = PolicyQueries(make_agent(setup), solution, 0, setup)
    values, opening = PolicyValues(solution, queries), Opening(solution, queries)
    shares = opening.against_perfect
    matchups = sorted((m for m in opening.matchups() if shares[m]), key=lambda m: -shares[m])
    first = outcomes(values, matchups[0])
    if to_beat and not to_beat.excess and first.chance > max(to_beat.chance, to_beat.first_chance):
        return None
    every = [first, *(outcomes(values, matchup) for matchup in matchups[1:])]
    chance, truncated = np.average(every, 0, [shares[m] for m in matchups]).tolist()
    # A board on which perfect players stall is no good either. Estimates keep a safe distance.
    stalled = max(truncated, outcomes(values, matchups[0], self_play=True).truncated)
    limit = MAX_TRUNCATED if is_final else MAX_TRUNCATED / 2
    excess = max(stalled - limit, 0) + boards.unfairness(solution)
    if to_beat and (excess, chance) > (to_beat.excess, to_beat.chance):
        return None
    return Trial(list(race_options(setup).layout.rows), excess, chance, first.chance, truncated)


def _refuse_large(setup: Setup) -> None:
    squares = Squares(setup)
    reason = boards.why_too_large(setup, squares)
    if not reason and (race_options(setup).goal * squares.count) ** 2 > _MAX_POSITIONS:
        reason = f"it has over {_MAX_POSITIONS:,} positions for each pair of starts"
    require(not reason, f"This race cannot be hardened: {reason}. Use a smaller board or race.")


def _with_flips(
    setup: Setup, rows: list[str], orbits: list[Array], random: np.random.Generator
) -> Setup | None:
    """The race with a few orbits flipped between plain and black; None if that is not valid."""
    grid = np.array([list(row) for row in rows])
    for index in random.permutation(len(orbits))[: random.integers(_MAX_FLIPS) + 1]:
        grid.flat[orbits[index]] = "." if grid.flat[orbits[index][0]] == "#" else "#"
    try:
        changed = setup.with_options(board=["".join(row) for row in grid])
        _refuse_large(changed)
    except IceGamesError:  # most often, some squares are walled off
        return None
    return changed


def _orbits(board: Board) -> list[Array]:
    """The sets of cells that are flipped together, so that the board stays fair.

    We keep as little of the board's symmetry as still takes each start to as many others as
    possible. For two facing starts, that is the half turn.
    """
    symbols = np.array(list("".join(board.rows)))
    is_gray = np.isin(symbols, list(AREAS))
    kinds = np.where(is_gray, AREAS[0], symbols)
    symmetries = [image for image in board.symmetries() if (kinds[image] == kinds).all()]

    def labellings() -> Iterator[Array]:
        """For the group that each two symmetries generate, the lowest cell of each cell's orbit."""
        for one, two in combinations_with_replacement(symmetries, 2):
            labels = np.arange(len(symbols))
            for _ in symmetries:
                labels = np.minimum.reduce([labels, labels[one], labels[two]])
            yield labels

    labels = min(labellings(), key=lambda at: (len(set(at[is_gray])), np.bincount(at).max()))
    return [np.flatnonzero(labels == at) for at in np.unique(labels[np.isin(symbols, [".", "#"])])]
