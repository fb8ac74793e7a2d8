"""Tools for board designers: checking a board, and generating one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from icegames.agents.ice_dice import heuristics
from icegames.agents.ice_dice.solver.exploitability import exploit
from icegames.agents.ice_dice.solver.moves import Squares, race_options
from icegames.agents.ice_dice.solver.plan import solve_size
from icegames.agents.ice_dice.solver.solution import Solution, solve
from icegames.agents.players.baselines import Baseline
from icegames.envs import IceGamesError, Setup, Table, make_setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import one_of, require, whole_number
from icegames.envs.common.version import results_header
from icegames.envs.ice_dice.board import Board, load_board
from icegames.envs.ice_dice.generate import SEED_COUNT
from icegames.envs.ice_dice.mazes import draw_maze
from icegames.envs.render.scene import Heat, Highlight, Scene

Objective = str | int | Sequence[str | int]

STYLES = ("scattered", "maze")
CHANCE_TOLERANCE = 0.02  # how far from a half a start's average chance to win may be
TURNS_TOLERANCE = 0.03  # how far from the average its expected turns may be, as a share

# A check should take a minute at most, so its limits are lower than those of `solve`.
_MAX_SQUARES, _MAX_POSITIONS = 450, 5_000_000


@dataclass(frozen=True)
class Start:
    """The figures of one gray square.

    Attributes:
        square: Its row and column.
        area: `N`, `E`, `S` or `W`.
        turns: The expected turns of the race, alone on the board and playing best.
        win_chance: Under perfect play, averaged over the rival's starts; None if not solved.
    """

    square: tuple[int, int]
    area: str
    turns: float
    win_chance: float | None


@dataclass(frozen=True)
class BoardCheck:
    """What `check_board` found. The last four figures are None if the game was not solved.

    Attributes:
        rows: The board as it was read. `objective` and `full_roll` give the race.
        fair: Whether every start is within `tolerance`. `verdict` says it in a sentence.
        tolerance: How far a start's `win_chance` may be from a half, and its `turns` from the
            average, as a share.
        starts: The gray squares, in reading order.
        traps: The squares from which only a six leads to the largest part of the board.
        turns_from: `[row][column]`: expected turns with the first start as home; None if black.
        notes: What was assumed or left out.
        win_chances: `[start][rival's start]`: win probabilities; None on the diagonal.
        first_mover: The first mover's win probability, averaged over all pairs of starts.
        skill: The win probabilities of `walker` and `random` against perfect play.
        endless: Whether tokens can block each other for ever.
    """

    rows: list[str]
    objective: str | list[str]
    full_roll: bool
    fair: bool
    verdict: str
    tolerance: dict[str, float]
    starts: list[Start]
    traps: list[tuple[int, int]]
    turns_from: list[list[float | None]]
    notes: list[str]
    win_chances: list[list[float | None]] | None = None
    first_mover: float | None = None
    skill: dict[str, float] | None = None
    endless: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return results_header("board-check") | asdict(self)

    def heat_map(self) -> Scene:
        """`turns_from` as a picture, with the traps framed."""
        turns = {
            (row, column): value
            for row, line in enumerate(self.turns_from)
            for column, value in enumerate(line)
            if value is not None
        }
        low, high = min(turns.values()), max(turns.values())
        heat = [Heat(at, (n - low) / (high - low or 1), f"{n:.0f}") for at, n in turns.items()]
        table = Table(make_setup("ice_dice", board=self.rows, objective=self.objective))
        table.play(table.legal_actions()[0])
        scene = table.scene()
        return replace(
            scene,
            headline="Expected turns from each square",
            clock="Fair" if self.fair else "Unfair",
            players=(replace(scene.players[0], square=None),),
            acting=None,
        ).annotated(
            *heat,
            *(Highlight(trap, "bad") for trap in self.traps),
            caption=f"Solitaire, with home on {list(self.starts[0].square)}."
            + " Frames mark traps." * bool(self.traps),
        )


def generate_board(
    seed: int, size: int = 13, wall_density: float = 0.2, *, style: str = "scattered"
) -> Board:
    """A fair, connected board. In the default style, `board="generated"` draws it for this seed.

    Args:
        seed: Which board, as in the `board_seeds` option.
        size: The squares along a side, as in the `board_size` option.
        wall_density: About what share of the squares is black. In a maze, a higher density
            leaves fewer loops.
        style: "scattered" for black squares strewn at random, or "maze" for passages and loops.
    """
    require(
        whole_number(seed) is not None and 0 <= seed < SEED_COUNT,
        f"A board's seed goes from 0 to {SEED_COUNT - 1}; got {brief(seed)}.",
    )
    shape = {"board_size": size, "wall_density": wall_density}
    setup = make_setup("ice_dice", board="generated", board_seeds=[seed, seed + 1], **shape)
    if one_of("style", style, STYLES) == "maze":
        options = race_options(setup)
        (lowest, highest), sides = options.density_range, options.sides
        require(len(sides) == 1 and lowest == highest, "A maze takes one size and one density.")
        return draw_maze(int(seed), sides[0], lowest)
    table = Table(setup)
    table.roll(0)
    return Board(tuple(table.position()["board"]))


def check_board(
    board: StrPath | Sequence[str] | Board,
    objective: Objective | None = None,
    *,
    full_roll: bool = True,
    quick: bool = False,
    progress: bool = False,
) -> BoardCheck:
    """Measure a board for one race. An invalid board raises; an unfair one does not.

    Args:
        board: A shipped name, a file path, a list of rows or a `Board`.
        objective: The race. By default Sprint or, if the board has none, one that it has.
        full_roll: The game's option of that name.
        quick: Leave out the two-player figures, which take up to a minute.
        progress: Whether a long solve shows a progress bar on a terminal or in a notebook.
    """
    setup, notes = race_on(board, objective, full_roll)
    options, squares = race_options(setup), Squares(setup)
    # SciPy's sparse solvers are slow to import.
    from icegames.agents.ice_dice.solver.solitaire import Solitaire

    solitaire = Solitaire(squares)
    turns = np.array([solitaire.turns(home)[home] for home in squares.grays])
    wins: list[float] = []
    figures: dict[str, Any] = {}
    if reason := "they were not asked for" if quick else why_too_large(setup, squares):
        notes.append(f"There are no two-player figures: {reason}.")
    else:
        wins, figures = _two_player_figures(setup, progress)
    starts = [
        Start((r, c), squares.board.rows[r][c], turns[i].item(), wins[i] if wins else None)
        for i, (r, c) in enumerate(squares.board.gray_squares)
    ]
    grid = np.full((squares.board.height, squares.board.width), np.nan)
    grid[tuple(np.transpose(squares.places))] = solitaire.turns(squares.grays[0])
    fault = _why_unfair(starts)
    return BoardCheck(
        rows=list(squares.board.rows),
        objective=options.objective,
        full_roll=options.full_roll,
        fair=not fault,
        verdict=f"Unfair: {fault}." if fault else "Fair: no start has an advantage.",
        tolerance={"win_chance": CHANCE_TOLERANCE, "turns": TURNS_TOLERANCE},
        starts=starts,
        traps=solitaire.traps(),
        turns_from=_listed(grid),
        notes=notes,
        **figures,
    )


def unfairness(solution: Solution) -> float:
    """How far the starts are outside the tolerances of `check_board`, in all; 0 if it is fair."""
    from icegames.agents.ice_dice.solver.solitaire import Solitaire

    solitaire = Solitaire(solution.plan.squares)
    turns = np.array([solitaire.turns(home)[home] for home in solution.plan.squares.grays])
    over_turns = abs(turns / turns.mean() - 1) - TURNS_TOLERANCE
    over_chance = abs(np.nanmean(solution.start_values, axis=1) - 0.5) - CHANCE_TOLERANCE
    return float(np.maximum([over_turns, over_chance], 0).sum())


def race_on(
    given: StrPath | Sequence[str] | Board, objective: Objective | None, full_roll: bool
) -> tuple[Setup, list[str]]:
    """The race that the board tools measure, and a note if it had to be chosen."""
    require(given != "generated", "Give one board. `icegames board generate` makes one.")
    board = load_board(given)

    def race(objective: Objective) -> Setup:
        rows = list(board.rows)
        setup = make_setup("ice_dice", board=rows, objective=objective, full_roll=full_roll)
        has_hill = race_options(setup).aim.has_hill
        require(not has_hill, "A board is checked for a race, and King of the Hill is not one.")
        return setup

    if objective is not None:
        return race(objective), []
    try:
        return race("sprint"), []
    except IceGamesError:
        checkpoints = [mark for mark in "123456789" if board.squares(mark)]
        name = "the checkpoints in order" if checkpoints else "Around the World"
        return race(checkpoints or "around_the_world"), [
            f"Sprint cannot be played, since an area has none opposite. This check is for {name}."
        ]


def why_too_large(setup: Setup, squares: Squares) -> str:
    if squares.count > _MAX_SQUARES:
        return f"the board has {squares.count:,} open squares, and a check solves {_MAX_SQUARES}"
    size = solve_size(setup)
    if size.refusal or size.positions > _MAX_POSITIONS:
        return f"the race is too large to solve in a check ({size.positions:,} positions or more)"
    return ""


def _two_player_figures(setup: Setup, progress: bool) -> tuple[list[float], dict[str, Any]]:
    solution = solve(setup, progress=progress)
    grays = race_options(setup).layout.gray_squares
    ends = [list(grays[0]), list(grays[-1])]
    skill = {
        name: exploit(
            setup, Baseline(name, knows, setup, 0), starts=ends, progress=progress
        ).against_perfect
        or 0.0
        for name, knows in (("walker", heuristics), ("random", None))
    }
    return np.nanmean(solution.start_values, axis=1).tolist(), {
        "win_chances": _listed(solution.start_values),
        "first_mover": float(np.nanmean(solution.first_mover)),
        "skill": skill,
        "endless": solution.endless,
    }


def _why_unfair(starts: list[Start]) -> str:
    """Why the board is unfair; "" if it is fair."""
    edges = {start: start.win_chance - 0.5 for start in starts if start.win_chance is not None}
    if edges and max(map(abs, edges.values())) > CHANCE_TOLERANCE:
        best, worst = max(edges, key=edges.__getitem__), min(edges, key=edges.__getitem__)
        return (
            f"the start {list(best.square)} wins {best.win_chance:.1%} of games and "
            f"{list(worst.square)} wins {worst.win_chance:.1%}"
        )
    average = np.mean([start.turns for start in starts])
    if any(abs(start.turns / average - 1) > TURNS_TOLERANCE for start in starts):
        best, *_, worst = sorted(starts, key=lambda start: start.turns)
        return (
            f"the start {list(best.square)} needs {best.turns:.2f} turns and "
            f"{list(worst.square)} needs {worst.turns:.2f}"
        )
    return ""


def _listed(values: Array) -> list[list[float | None]]:
    return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]
