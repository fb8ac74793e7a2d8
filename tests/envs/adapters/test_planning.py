"""What planners need: keys, positions at chance steps, afterstates and given starts."""

import json
import random

import numpy as np
import pytest

from icegames.agents import make_agent
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from support.games import SETUPS, each_setup


def every_step(game, options, games=4):
    """A copy of the table at every move and every chance step, the ends included."""
    for seed in range(games):
        table, draws = game.table(**options), random.Random(seed)
        yield table.copy()
        while not table.is_over:
            if table.chances:
                table.roll(draws.randrange(table.chances))
            else:
                table.play(draws.choice(table.legal_actions()[-4:]))
            yield table.copy()


def view_of(table):
    views = [table.observation(view=view).tobytes() for view in ("plain", "compact", "moves")]
    return table.chances, table.legal_actions(), table.key(), views


@pytest.mark.slow
@each_setup
def test_a_position_loads_at_every_step_and_plays_on_alike(game, options):
    for table in every_step(game, options, games=2):
        if not table.is_over:
            twin = game.table(**options)
            twin.load(json.loads(json.dumps(table.position())))
            assert view_of(twin) == view_of(table)
            for each in (table, twin):
                each.roll(each.chances - 1) if each.chances else each.play(each.legal_actions()[0])
            assert view_of(twin) == view_of(table)


@each_setup
def test_keys_are_equal_exactly_when_positions_are(game, options):
    pairs = {(table.key(), json.dumps(table.position())) for table in every_step(game, options, 12)}
    assert len(pairs) == len({key for key, _ in pairs}) == len({text for _, text in pairs}) > 50


def test_two_ways_to_the_same_cracks_give_one_key():
    keys = set()
    for turns in ((1, 2), (2, 1)):
        table = glacier_collapse_v0.table(players=1)
        for plane in turns:
            table.play(0)
            table.roll(0)
            table.play(plane * 256 + 8 * 16 + 8)
        keys.add(table.key())
    assert len(keys) == 1


@pytest.mark.parametrize(
    ("name", "phase", "change"),
    [
        ("sprint", "roll", {"roll": 3}),
        ("sprint", "roll", {"phase": "draw_hill"}),
        ("sprint", "roll_off", {"phase": "draw_start"}),
        ("sprint", "choose", {"phase": "roll_off"}),
        ("sprint", "choose", {"phase": "draw_board"}),
        ("hill", "draw_hill", {"turn": 1}),
        ("thin_ice", "roll_player", {"creatures": None}),
        ("thin_ice", "roll_creatures", {"crossing_to": [50, 50]}),
        ("thin_ice", "move", {"phase": "roll_creatures"}),
        ("thin_ice", "roll_shape", {"shape": 2}),
    ],
)
def test_an_impossible_chance_step_is_refused(name, phase, change):
    positions = (table.position() for table in every_step(*SETUPS[name], games=20))
    position = next(position for position in positions if position["phase"] == phase)
    with pytest.raises(IceGamesError, match="impossible"):
        SETUPS[name][0].table(**SETUPS[name][1]).load(position | change)


@each_setup
@pytest.mark.parametrize("view", ["plain", "compact"])
def test_afterstates_are_each_legal_move_played_on_a_copy(game, options, view):
    batch = game.batch(5, seed=0, view=view, **options)
    agent, step = make_agent("random", batch), batch.reset()
    for _ in range(25):
        after, games, actions = batch.positions().afterstates()
        assert np.array_equal((games, actions), step.action_mask.nonzero())
        seen = after.observation(step.player[games])
        for i in range(0, len(after), 7):
            table = batch.positions().table(games[i])
            table.play(actions[i])
            assert (table.key(), table.chances) == (after.table(i).key(), after.chances[i])
            assert np.array_equal(seen[i], table.observation(step.player[games[i]]))
            assert after.payoffs()[i].tolist() == table.payoffs()
        waiting = after.subset(after.is_over | (after.chances > 0))
        assert len(waiting.afterstates().positions) == 0
        step = batch.step(agent.act(batch))


@each_setup
def test_a_batch_starts_from_given_positions(game, options):
    tables = [table for table in every_step(game, options, 1) if table.legal_actions()][-3:]
    batch, other = game.batch(3, **options), game.batch(3, **options)
    step = batch.reset(seed=0, positions=[table.position() for table in tables])
    assert np.array_equal(step.observation, [table.observation() for table in tables])
    assert not step.rewards.any()
    for given in (tables, batch.positions()):
        assert np.array_equal(other.reset(positions=given).observation, step.observation)
    for bad in (tables[:2], [*tables[:2], {"game": "chess"}], tables[0].position()):
        with pytest.raises(IceGamesError):
            batch.reset(positions=bad)
    assert np.array_equal(batch.positions().observation(), step.observation)


def test_envs_roll_on_from_a_chance_step():
    table = ice_dice_v0.table(starts="random")
    env, batch = ice_dice_v0.env(starts="random"), ice_dice_v0.batch(1, starts="random")
    env.reset(seed=4, options={"position": table.position()})
    step = batch.reset(seed=4, positions=[table])
    assert env.position()["phase"] == "move"
    assert np.array_equal(step.observation[0], env.last()[0]["observation"])
    with pytest.raises(IceGamesError, match="chance step"):
        make_agent("random", table).act(batch.positions().afterstates().positions)
