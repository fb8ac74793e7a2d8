"""Every interface shows the same view, and each view holds what its docs say."""

import pickle
import random
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from icegames.agents import BatchAgent, evaluate, make_agent
from icegames.envs import IceGamesError, IllegalActionError, glacier_collapse_v0, ice_dice_v0
from support.contract import moments
from support.games import LOOPS, SETUPS, each_setup, is_over

each_view = pytest.mark.parametrize("view", ["compact", "planes", "moves"])
each_game = pytest.mark.parametrize("name", ["hill", "thin_ice"])


def part(env, name, agent=None):
    where, shape = env.observation_parts[name]
    return env.observe(agent or env.agent_selection)["observation"][where].reshape(shape)


@pytest.mark.slow
@each_view
@each_setup
def test_the_env_the_batch_and_the_table_agree(game, options, view):
    env, agent = game.env(view=view, **options), make_agent("random", game.table(**options))
    fresh, kept = (game.batch(3, 5, copy=copy, view=view, **options) for copy in (True, False))
    env.reset(seed=5)
    steps = [fresh.reset(), kept.reset()]
    for _ in range(150):
        seen, table = env.last()[0], env.table()
        assert env.observation_space("player_0").contains(seen)
        for step in steps:
            assert np.array_equal(step.observation[0], seen["observation"])
            assert np.array_equal(step.action_mask[0], seen["action_mask"])
        assert np.array_equal(fresh.positions().observation(), steps[0].observation)
        assert np.array_equal(table.observation(), seen["observation"])
        assert table.legal_actions() == seen["action_mask"].nonzero()[0].tolist()
        actions = agent.act(fresh)
        steps = [fresh.step(actions), kept.step(actions)]
        env.step(actions[0])
        if is_over(env):
            for seat, name in enumerate(env.possible_agents):
                last = env.observe(name)
                assert env.observation_space(name).contains(last)
                assert last["action_mask"].sum() == 1
                assert np.array_equal(fresh.final_observation(seat)[0], last["observation"])
            env.reset()


@each_setup
def test_the_planes_hold_every_part_of_the_plain_view(game, options):
    planes = game.env(view="planes", **options)
    for env in moments(game, options, games=1):
        drawn = env.table().observation(view="planes")
        for name, (where, shape) in planes.observation_parts.items():
            plain = env.table().observation()[env.observation_parts[name][0]]
            spread = drawn[where].reshape(len(plain), -1)
            assert drawn[where].size == np.prod(shape)
            assert (spread == plain[:, None]).all()


@each_game
def test_the_compact_view_is_a_few_hundred_bytes_with_named_parts(name):
    game, _ = SETUPS[name]
    env = game.env(view="compact")
    env.reset(seed=0)
    assert env.last()[0]["observation"].nbytes <= 500
    ends = [0] + [end for where, _ in env.observation_parts.values() for end in [where.stop]]
    assert [where.start for where, _ in env.observation_parts.values()] == ends[:-1]
    assert ends[-1] == env.observation_space("player_0")["observation"].shape[0]


def test_ice_dice_compact_says_what_each_move_and_push_leads_to():
    env = ice_dice_v0.env(board=["N....", ".....", "....S"], view="compact")
    start = {"game": "ice_dice-v0", "phase": "move", "player": 0, "turn": 3, "hill": None}
    start |= {"homes": [[0, 0], [2, 4]], "progress": [0, 0], "tokens": [[2, 3], [0, 2]]}
    env.reset(options={"position": start | {"roll": 1}})
    assert (6 * part(env, "moves")[:4, 0]).round().tolist() == [-1, 1, 0, -1]
    assert part(env, "moves")[:, 3].tolist() == [0, 1, 0, 0, 0, 0, 0, 0]  # east lands
    assert (6 * part(env, "pushes")[0, :, 0]).round().tolist() == [0, -1, -1, 1]
    assert (8 * part(env, "players")[:, 0]).round().tolist() == [1, 2]
    assert (8 * part(env, "players", "player_1")[:, 0]).round().tolist() == [2, 1]
    assert not part(env, "moves", "player_1").any()


@pytest.mark.slow
def test_glacier_compact_actions_do_what_their_numbers_say():
    env = glacier_collapse_v0.env(view="compact", players=2, size=9, cracks=LOOPS)
    draws, met = random.Random(0), set()
    for seed in range(30):
        env.reset(seed=seed)
        while not is_over(env):
            table, before = env.table(), env.position()
            me, own = before["player"], np.array(before["tokens"][before["player"]])
            for down, right in np.ndindex(5, 5):
                square = np.add(own, (down - 2, right - 2)).tolist()
                inside = 0 <= min(square) <= max(square) < 9
                assert part(env, "water")[down, right] == (
                    square in before["water"] if inside else -1
                )
            for action in table.legal_actions():
                after = table.copy()
                after.play(action)
                now = after.position()
                if action < 25:
                    assert now["tokens"][me] == (own + np.divmod(action, 5) - 2).tolist()
                elif action < 29:
                    met.add(before["phase"])
                    assert before["phase"] == "escape" or now["crossing_to"]
                else:
                    sinks = part(env, "cracks").reshape(16, 3)[action - 29]
                    rival = (
                        before["status"][1 - me] == "ice" and now["tokens"][1 - me] in now["water"]
                    )
                    assert sinks[:2].tolist() == [own.tolist() in now["water"], rival]
                    met |= {"sinks"} if rival else set()
            env.step(draws.choice(table.legal_actions()[-6:]))
    assert met == {"move", "escape", "sinks"}


@each_view
@each_game
@pytest.mark.parametrize("name_of_agent", ["walker", "greedy", "search:simulations=20"])
def test_a_built_in_agent_answers_in_the_envs_own_actions(name, view, name_of_agent):
    game, options = SETUPS[name]
    batch = game.batch(8, 0, view=view, **options)
    agent, twin = make_agent(name_of_agent, batch), make_agent(name_of_agent, batch)
    step = batch.reset()
    for _ in range(40):
        if name_of_agent != "search:simulations=20":
            probabilities = twin.action_probabilities(batch)
            assert np.allclose((probabilities * step.action_mask).sum(axis=1), 1)
        step = batch.step(agent.act(batch))  # which raises for a masked action


def test_walker_keeps_its_strength_through_a_small_action_space():
    across = {}
    for view in ("plain", "compact", "moves"):
        envs = gymnasium.make_vec("icegames/GlacierCollapse-v0", 200, view=view, seat=0)
        envs.reset(seed=0)
        walker = make_agent("walker", envs)
        across[view] = sum((envs.step(walker.act(envs))[1] == 1).sum() for _ in range(14))
    assert min(across.values()) > 0.9 * max(across.values()) > 100


class Highest:
    """Plays the last legal action of whatever it is shown."""

    def __init__(self):
        self.shapes = set()

    def act(self, env):
        seen = env.observe(env.agent_selection)
        self.shapes.add(seen["observation"].shape)
        return seen["action_mask"].nonzero()[0][-1]


class HighestInBatches(BatchAgent):
    def seed(self, seed):
        pass

    def choose(self, positions):
        mask = positions.action_mask()
        return mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)


def test_a_users_agent_sees_the_envs_view_and_records_hold_the_games_actions():
    env, mine = glacier_collapse_v0.env(view="compact"), Highest()
    one, many = (
        evaluate(env, [agent, "walker"], games=4, records=True).records
        for agent in (mine, HighestInBatches(env))
    )
    assert mine.shapes == {(125,)}
    assert [record.actions for record in one] == [record.actions for record in many]
    assert max(one[0].actions) > 45
    assert one[0].final_table().is_over


def test_a_users_move_that_the_view_lacks_is_a_clear_error():
    env = glacier_collapse_v0.env(view="compact")
    plain = glacier_collapse_v0.env()
    agent = make_agent(SimpleNamespace(act=make_agent("random", plain).act), plain)
    with pytest.raises(IllegalActionError, match="compact view does not offer"):
        for seed in range(50):
            env.reset(seed=seed)
            while not is_over(env):
                env.step(agent.act(env))


def test_a_masked_action_of_a_view_is_refused_or_forfeits():
    batch, env = (
        glacier_collapse_v0.batch(2, view="compact"),
        glacier_collapse_v0.env(view="compact"),
    )
    batch.reset(), env.reset()
    for actions in ([12, 0], [12, 45], [12, -1]):
        with pytest.raises(IllegalActionError, match="Game 1"):
            batch.step(actions)
    with pytest.warns(UserWarning, match="masked in the compact view"):
        env.step(0)
    assert env.rewards == {"player_0": -1, "player_1": 0}


@each_view
def test_one_seat_envs_and_copies_keep_the_view(view):
    aec = glacier_collapse_v0.env(view=view)
    aec.reset(seed=0)
    wanted = aec.last()[0]["observation"]
    single = gymnasium.make("icegames/GlacierCollapse-v0", view=view, seat=0)
    many = gymnasium.make_vec("icegames/GlacierCollapse-v0", 2, view=view, seat=0)
    parallel = glacier_collapse_v0.parallel_env(view=view)
    assert np.array_equal(single.reset(seed=0)[0], wanted)
    assert np.array_equal(many.reset(seed=0)[0][1], wanted)
    assert np.array_equal(parallel.reset(seed=0)[0]["player_0"]["observation"], wanted)
    assert np.array_equal(pickle.loads(pickle.dumps(aec)).table().observation(), wanted)
    assert single.step(make_agent("walker", single).act(single))[1:4] == (0, False, False)


def test_an_unknown_view_is_refused():
    with pytest.raises(IceGamesError, match="Did you mean 'compact'"):
        ice_dice_v0.env(view="compat")
