"""Every move on a board, as the rules kernels give them."""

import numpy as np

from icegames.agents.ice_dice.solver import kernels
from icegames.agents.ice_dice.solver.kernels import FIRST_SLOT, MOVER, RIVAL, SLOTS
from icegames.envs import Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError
from icegames.envs.ice_dice.options import Options
from icegames.envs.ice_dice.state import FIRST_PUSH, SQUARES
from icegames.envs.jit.bits import to_square
from icegames.envs.jit.memory import copy_records

# The roll (from 0) of each slot, and the slots of each roll, padded to one length by repeating.
ROLL_OF_SLOT = np.repeat(np.arange(6), np.diff(FIRST_SLOT))
SLOTS_OF_ROLL = np.array([np.resize(np.flatnonzero(die == ROLL_OF_SLOT), 8) for die in range(6)])


def race_options(setup: Setup) -> Options:
    """The options of a game of Ice Dice; any other game is refused."""
    if not isinstance(setup.options, Options):
        raise IceGamesError(
            f"Only Ice Dice can be solved; {setup.id} has far too many positions. "
            "Use the 'search' agent, and measure agents with `icegames evaluate`."
        )
    return setup.options


class Squares:
    """A board's open squares, numbered in reading order."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.board = setup, race_options(setup).layout
        self.places = self.board.squares(".NESW123456789")
        self.count = len(self.places)
        self.codes = np.array([to_square(place) for place in self.places])  # as states hold them
        self.number = np.zeros(SQUARES, np.int64)  # by code
        self.number[self.codes] = np.arange(self.count)
        self.grays = self.number[[to_square(place) for place in self.board.gray_squares]]

    def stops(self, homes: Array) -> Array:
        """`[home, progress, square]`: whether landing there reaches the next stop."""
        stops = np.zeros((len(homes), race_options(self.setup).goal, self.count), bool)
        states = Table(self.setup).states
        kernels.mark_stops(self.setup.rules, states, self.codes[homes], self.codes, stops)
        return stops

    def moves(self, movers: Array, rivals: Array | None) -> tuple[Array, Array, Array]:
        """For tokens on these codes, by slot: the action (-1 if spare), who lands, and where.

        With no `rivals`, the mover has the board to themselves.
        """
        shape, rules = (len(movers), SLOTS), self.setup.rules
        if rivals is None:
            rules, rivals = copy_records(rules), movers
            rules["players"], rules["first_choice"] = 1, FIRST_PUSH
        actions, landers = np.empty(shape, np.int8), np.empty(shape, np.uint8)
        landings, legal = np.empty(shape, np.int16), self.setup.new_action_list()
        states = Table(self.setup).states
        kernels.list_moves(rules, states, movers, rivals, legal, actions, landers, landings)
        return actions, landers, self.number.astype(np.uint32)[landings]

    def symmetries(self) -> list[Array]:
        """The board's symmetries, as the square to which each takes each square."""
        cells = [row * self.board.width + column for row, column in self.places]
        return [np.searchsorted(cells, image[cells]) for image in self.board.symmetries()]


class Moves:
    """`[pair, slot]`: each move's action, who lands, and the pair that it leaves."""

    def __init__(self, squares: Squares) -> None:
        self.count = count = squares.count
        movers, rivals = np.divmod(np.arange(count * count, dtype=np.uint32), np.uint32(count))
        self.actions, self.landers, landed = squares.moves(
            squares.codes[movers], squares.codes[rivals]
        )
        self.actions[movers == rivals] = -1
        self.targets: Array = np.where(
            self.landers == RIVAL,
            movers[:, None] * count + landed,
            landed * count + rivals[:, None],
        )

    def links(self, own_stop: Array, rival_stop: Array) -> Array:
        """`[pair, slot]`: each move's result, as an index into `[who reaches a stop, pair]`."""
        reaches = np.zeros((3, self.count, self.count), np.uint8)
        reaches[MOVER], reaches[RIVAL] = own_stop[:, None], rival_stop
        links = np.empty_like(self.targets)
        kernels.link_moves(self.targets, self.landers, self.count, reaches.reshape(3, -1), links)
        return links
