"""Each part of an observation holds what its game's page says, drawn here from the position."""

import numpy as np
import pytest

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support.contract import moments
from support.games import SETUPS
from support.reference_glacier import Glacier
from support.reference_ice_dice import CROSSWORD, IceDice

WIDE = ["W#" + "." * 59 + "9NE", "1" + "." * 62 + "#", "W" + "." * 61 + "SE"]
CASES = {
    **SETUPS,
    "64 wide": (ice_dice_v0, {"board": WIDE, "objective": ["9", "1", "home"], "max_cycles": 8}),
    "generated 64": (ice_dice_v0, {"board": "generated", "board_size": 64, "max_cycles": 1}),
    "60 wide": (glacier_collapse_v0, {"size": [7, 60], "players": 1, "cracks": ["E" * 29] * 6}),
}


def plane(shape, squares):
    cells = np.zeros(shape)
    for square in squares:
        if square is not None:
            cells[tuple(square)] = 1
    return cells


def one_hot(value, choices):
    return [value == choice for choice in choices]


def ice_dice_parts(options, position, seats):
    board = position.get("board") or options.get("board", CROSSWORD)
    drawing = ("boards", "board_size", "wall_density")
    known = {name: value for name, value in options.items() if name not in drawing}
    rules, grid = IceDice(**{**known, "board": board}), np.array([list(row) for row in board])
    rules.homes = [home and tuple(home) for home in position["homes"]]
    rules.progress, rules.hill = position["progress"], position["hill"]
    goals = [rules.homes[s] and rules.progress_to_win(s) for s in range(len(seats))]
    racing = [s for s in seats if goals[s] and rules.progress[s] < goals[s]]
    has_hill = rules.objective == "king_of_the_hill"
    return {
        "black": grid == "#",
        "marks": [[max(".NESW123456789".find(mark), 0) / 13 for mark in row] for row in board],
        "tokens": [plane(grid.shape, [position["tokens"][s]]) for s in seats],
        "stops": [plane(grid.shape, rules.targets(s) if s in racing else []) for s in seats],
        "homes": [np.add(rules.homes[s] or (-1, -1), 1) / grid.shape for s in seats],
        "progress": [rules.progress[s] / (goals[s] or 1) for s in seats],
        "seat": one_hot(seats[0], sorted(seats)),
        "to_act": one_hot(position["player"], seats),
        "roll": one_hot(position["roll"], range(1, 7)),
        "phase": one_hot(position["phase"], ["choose", "move", "over"]),
        "hill_clock": [has_hill * (1 - position["turn"] % rules.hill_turns / rules.hill_turns)],
        "time": [position["turn"] / (rules.max_cycles * len(seats))],
    }


def glacier_parts(options, position, seats):
    rules = Glacier(**options)
    rules.player, rules.status = position["player"], position["status"]
    rules.tokens = list(map(tuple, position["tokens"]))
    rules.water = set(map(tuple, position["water"]))
    grid, last = (rules.rows, rules.columns), position["placer"]
    waiting = [] if position["outcome"] else rules.on_ice()
    next_placer = min(waiting, key=lambda s: (last is not None and s <= last, s), default=None)
    return {
        "cracks": [
            plane(grid, [unit[:2] for unit in position["cracks"] if unit[axis] == unit[axis + 2]])
            for axis in (0, 1)
        ],
        "water": plane(grid, position["water"]),
        "endpoints": plane(grid, position["endpoints"]),
        "contests": plane(grid, rules.crossings() if position["phase"] == "move" else []),
        "tokens": [plane(grid, [position["tokens"][s]]) for s in seats],
        "status": [one_hot(position["status"][s], ["ice", "finished", "eaten"]) for s in seats],
        "places": [(position["places"][s] or 0) / len(seats) for s in seats],
        "seat": one_hot(seats[0], sorted(seats)),
        "to_act": one_hot(position["player"], seats),
        "next_placer": one_hot(next_placer, seats),
        "shape": one_hot(position["shape"], range(1, 7)),
        "phase": one_hot(position["phase"], ["move", "crack", "escape", "over"]),
        "time": [position["round"] / rules.max_cycles],
    }


@pytest.mark.parametrize("name", CASES)
def test_each_part_shows_the_position_from_the_observers_seat(name):
    game, options = CASES[name]
    draw = ice_dice_parts if game is ice_dice_v0 else glacier_parts
    for env in moments(game, options, games=4):
        position, players = env.position(), env.max_num_agents
        for seat, agent in enumerate(env.possible_agents):
            expected = draw(options, position, [(seat + k) % players for k in range(players)])
            assert list(env.observation_parts) == list(expected)
            vector = env.observe(agent)["observation"]
            for part, (where, shape) in env.observation_parts.items():
                assert np.shape(expected[part]) == shape, part
                assert abs(vector[where].reshape(shape) - expected[part]).max() < 1e-6, part
