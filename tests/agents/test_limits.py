"""Agents on the largest and most awkward boards that the options allow."""

import itertools
import time

import pytest

from icegames.agents import evaluate, make_agent, solve
from icegames.agents.ice_dice import playouts
from icegames.agents.ice_dice.solver import layers
from icegames.envs import ice_dice_v0
from icegames.envs.ice_dice import distances
from support.games import mask_of, started
from support.large_boards import corridor, open_board

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("agent", "least"), [("greedy", 0.5), ("expert:simulations=2", 0.25)])
def test_an_agent_finds_its_way_down_a_long_corridor(agent, least):
    env = ice_dice_v0.env(board=corridor(47), max_cycles=2000)
    assert evaluate(env, [agent, "walker"], games=20).agents[0].first.mean >= least


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second each time it is read, and so counts pieces of work."""
    env = started(ice_dice_v0, {"board": "pond"})
    for name in ("walker", "search:seconds=0.001", "expert:seconds=0.001"):
        make_agent(name, env).act(env)  # compiling reads the clock too
    ticks = itertools.count()
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks))
    return ticks


@pytest.mark.parametrize("name", ["search", "expert"])
def test_a_time_budget_includes_making_the_maps(name, ticking):
    env = started(ice_dice_v0, {"board": open_board(24), "objective": "around_the_world"})
    hurried = make_agent(name, env, seed=0, seconds=2.5)
    before = next(ticking)
    action = hurried.act(env)
    assert next(ticking) - before < 10  # it has 60 maps to make
    assert action == make_agent("walker", env, seed=0).act(env) and mask_of(env)[action]


def test_search_keeps_the_maps_of_all_of_many_starts(monkeypatch):
    monkeypatch.setattr(distances, "_LEAST_BYTES", 0)  # so that a small board would overflow
    board = ["N" * 16] * 2 + ["WW" + "." * 12 + "EE"] * 12 + ["S" * 16] * 2
    table = ice_dice_v0.table(board=board, objective="around_the_world")
    assert playouts.prepare(table.setup, table.states, 0)
    make_agent("search", table, simulations=10).act(table)
    assert not playouts.prepare(table.setup, table.states, 0)  # no map is missing


def test_search_that_is_out_of_time_stops_halving(ticking):
    table = ice_dice_v0.table(board=open_board(8))
    make_agent("greedy", table).act(table)  # this makes the maps
    before = next(ticking)
    make_agent("search", table, seconds=0.5).act(table)
    assert next(ticking) - before < 7  # 16 starts take four halvings, of three readings each


def test_the_solver_says_when_its_values_have_not_settled(monkeypatch, tmp_path):
    monkeypatch.setenv("ICEGAMES_CACHE", str(tmp_path))
    monkeypatch.setattr(layers, "MAX_ROUNDS", 5)
    with pytest.warns(UserWarning, match="still moved after 5 turns"):
        solve(ice_dice_v0.env(board=corridor(7)))
