"""Threads may share any agent, and sharing a game by mistake corrupts nothing."""

import contextlib
import copy
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from icegames.agents import make_agent
from icegames.envs import Table, glacier_collapse_v0, ice_dice_v0
from support.games import pick, started, turns

pytestmark = pytest.mark.slow
each_game = pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])


@pytest.fixture
def threads():
    """Four threads, which Python switches between as often as it can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(interval)


def tables_of(game, **options):
    env = started(game, {"max_cycles": 12, **options})
    return [env.table() for _ in turns(env, random.Random(0))][:-1]


@pytest.mark.parametrize(
    ("game", "name", "question"),
    [
        *[
            (game, *asked)
            for game in (ice_dice_v0, glacier_collapse_v0)
            for asked in (
                ("greedy", "action_probabilities"),
                ("expert:simulations=20", "act"),
                ("expert:simulations=20", "analyse"),
                ("expert", "fate_chances"),
            )
        ],
        (ice_dice_v0, "optimal", "action_probabilities"),
    ],
)
def test_a_shared_agent_answers_as_it_does_alone(game, name, question, threads):
    tables = tables_of(game, **({"board": "pond"} if game is ice_dice_v0 else {}))
    alone, shared = (getattr(make_agent(name, tables[0]), question) for _ in range(2))
    np.testing.assert_equal(list(threads.map(shared, tables * 10)), list(map(alone, tables)) * 10)


@each_game
def test_a_shared_search_makes_the_same_searches_in_some_order(game, threads):
    tables = tables_of(game)[4:5] * 40
    alone, shared = (make_agent("search", tables[0], simulations=100).analyse for _ in range(2))
    wanted, found = (
        sorted(analysis.values.tolist() for analysis in analyses)
        for analyses in (map(alone, tables), threads.map(shared, tables))
    )
    assert found == wanted and found[0] != found[-1]


@each_game
def test_threads_that_share_a_set_up_see_their_own_games(game, threads):
    def look(table):
        return table.observation(view="compact"), table.action_mask(), table.key()

    tables = tables_of(game)
    np.testing.assert_equal(list(threads.map(look, tables * 20)), list(map(look, tables)) * 20)


def one_env(game):
    env, draws = started(game, {"max_cycles": 5}), random.Random(0)

    def move():
        if env.positions().is_over[0]:
            env.reset()
        env.step(pick(env.last()[0]["action_mask"], draws))

    return env, move, env.table


def one_batch(game):
    batch = game.batch(200, seed=0, max_cycles=5)
    batch.reset()
    live = batch.positions()
    return batch, lambda: batch.step(live.action_mask().argmax(axis=1)), lambda: live.table(100)


def one_table(game):
    table, draws = game.table(max_cycles=5), random.Random(0)
    start = table.position()

    def move():
        if table.is_over:
            table.load(start)
        table.roll(table.chances - 1) if table.chances else None
        table.play(pick(table.action_mask(), draws))

    return table, move, table.copy


@each_game
@pytest.mark.parametrize("make", [one_env, one_batch, one_table])
@pytest.mark.filterwarnings("ignore:.*forfeit the game", "ignore:step.. was called after")
def test_a_game_that_threads_move_at_once_is_never_seen_half_moved(make, game, threads):
    shared, move, copy_one = make(game)
    greedy = make_agent("greedy", shared)

    def work(_):
        for call in (move, lambda: greedy.act(shared)):
            with contextlib.suppress(ValueError, LookupError):  # another thread moved first
                call()
        return copy_one()

    unfinished = [table for table in threads.map(work, range(400)) if not table.is_over]
    assert len({table.key() for table in unfinished}) > 5
    for table in unfinished:
        (loaded := Table(table.setup)).load(table.position())  # which checks the position
        assert loaded.legal_actions() == table.legal_actions()


@each_game
@pytest.mark.parametrize("name", ["greedy", "search:simulations=20", "expert:simulations=5"])
def test_no_pickle_or_copy_of_a_used_agent_holds_its_scratch_space(game, name):
    table = tables_of(game)[4]
    agent = make_agent(name, table)
    unused = len(pickle.dumps(agent))
    agent.act(table)
    getattr(agent, "values", agent.act)(table)
    twin = copy.deepcopy(agent)
    assert max(len(pickle.dumps(agent)), len(pickle.dumps(twin))) < unused + 100
    assert unused < 5000 + getattr(agent, "weights", np.zeros(0)).nbytes
    assert twin.act(table) == agent.act(table)
