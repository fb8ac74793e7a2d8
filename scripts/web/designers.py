"""What the board and crack designers ask of the server. Only this module names a game."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from icegames.agents import exploit, harden_board
from icegames.agents.ice_dice.solver.boards import check_board
from icegames.agents.ice_dice.solver.moves import race_options
from icegames.envs import IceGamesError, make_setup
from icegames.envs.common.files import shipped_names
from icegames.envs.common.validation import Checked
from icegames.envs.core.registry import setup_without_files
from icegames.envs.glacier.cracks import load_cracks, parse_cracks
from icegames.envs.ice_dice.board import load_board, parse_board
from icegames.envs.render.svg import to_svg
from icegames.scripts.web import limits
from icegames.scripts.web.players import solver_refusal
from icegames.scripts.web.wording import in_players_words


class DesignKind(NamedTuple):
    """A draft is what a designer can show, and need not be playable yet."""

    what: str
    is_draft: Callable[[Sequence[str]], bool]
    parse: Callable[[str, str], Sequence[str]]  # the lines of a user's file, given its name


def _is_grid(rows: Sequence[str]) -> bool:
    is_rectangle = len(rows) <= 64 and len(set(map(len, rows))) == 1
    return is_rectangle and all(re.fullmatch(r"[#.NESW1-9]{1,64}", row) for row in rows)


def _are_shapes(shapes: Sequence[str]) -> bool:
    return len(shapes) == 6 and all(re.fullmatch(r"[NESW|]{0,200}", shape) for shape in shapes)


KINDS = {
    "boards": DesignKind("board", _is_grid, lambda text, name: parse_board(text, name).rows),
    "cracks": DesignKind(
        "crack set", _are_shapes, lambda text, name: parse_cracks(text, name).shapes
    ),
}


class BoardDesign(Checked):
    rows: list[str]
    objective: str | int | list[str | int] | None = None
    quick: bool = False

    def check(self) -> dict[str, Any]:
        """The board's figures, its heat map, and the strongest agent that can play on it."""
        with _in_players_words():
            found = check_board(self.rows, self.objective, quick=self.quick)
        setup = setup_without_files("ice_dice", {"board": found.rows, "objective": found.objective})
        more: dict[str, Any] = {
            "svg": to_svg(found.heat_map(), panel=False),
            "rival": "search" if solver_refusal(setup) else "optimal",
            "race": race_options(setup).aim.title,
            "greedy": None,
        }
        if found.skill:
            starts = [list(found.starts[end].square) for end in (0, -1)]
            more["greedy"] = exploit(setup, "greedy", starts=starts).against_perfect
        return found.to_dict() | more

    def harden(self) -> dict[str, Any]:
        """A fair board near this one on which `greedy` does worse, after a short search."""
        with _in_players_words():
            minutes = limits.HARDENING_SECONDS / 60
            return harden_board(self.rows, self.objective, minutes=minutes, seed=None).to_dict()


@contextlib.contextmanager
def _in_players_words() -> Iterator[None]:
    try:
        yield
    except IceGamesError as error:
        message = re.sub(r"^board(, line \d+, column \d+)?: ", "", str(error))
        raise IceGamesError(in_players_words(message, make_setup("ice_dice"))) from None


class CrackDesign(Checked):
    shapes: list[str]

    def check(self) -> dict[str, Any]:
        return {"text": load_cracks(self.shapes).text()}


def menu() -> dict[str, Any]:
    """The shipped designs to start from."""
    boards = {name: load_board(name).rows for name in shipped_names("boards")}
    return {"boards": boards, "cracks": load_cracks("standard").shapes}
