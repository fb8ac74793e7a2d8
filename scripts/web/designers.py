"""What the board and crack designers ask of the server. Only this module names a game."""

from typing import Any

from icegames.agents.ice_dice.solver.boards import check_board
from icegames.envs.common.files import shipped_names
from icegames.envs.common.validation import Checked
from icegames.envs.core.registry import setup_without_files
from icegames.envs.glacier.cracks import load_cracks
from icegames.envs.ice_dice.board import load_board
from icegames.envs.render.svg import to_svg
from icegames.scripts.web.players import solver_refusal


class BoardDesign(Checked):
    rows: list[str]
    objective: str | int | list[str | int] | None = None
    quick: bool = False

    def check(self) -> dict[str, Any]:
        """The board's figures, its heat map, and the strongest agent that can play on it."""
        found = check_board(self.rows, self.objective, quick=self.quick)
        setup = setup_without_files("ice_dice", {"board": found.rows, "objective": found.objective})
        rival = "search" if solver_refusal(setup) else "optimal"
        return found.to_dict() | {"svg": to_svg(found.heat_map(), panel=False), "rival": rival}


class CrackDesign(Checked):
    shapes: list[str]

    def check(self) -> dict[str, Any]:
        return {"text": load_cracks(self.shapes).text()}


def menu() -> dict[str, Any]:
    """The shipped designs to start from."""
    boards = {name: load_board(name).rows for name in shipped_names("boards")}
    return {"boards": boards, "cracks": load_cracks("standard").shapes}
