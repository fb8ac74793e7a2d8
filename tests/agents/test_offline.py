"""What offline RL needs: transitions from records, noisy agents, and exact labels."""

import json
from dataclasses import replace

import numpy as np
import pytest

from icegames.agents import Record, evaluate, iter_transitions, make_agent, read_transitions, solve
from icegames.envs import Batch, IceGamesError, TransitionCollector, make_setup
from icegames.envs.adapters.replaying import recover_rolls
from icegames.envs.core.dice import new_dice

AIDS = {"view": "compact", "shaping": 0.5, "gamma": 0.9}
POND = make_setup("ice_dice", board="pond")


@pytest.mark.parametrize(
    "game, options",
    [
        ("ice_dice", {"board": "pond", "players": 3, "max_cycles": 8, **AIDS}),
        ("ice_dice", {"objective": "king_of_the_hill", "max_cycles": 10}),
        ("glacier_collapse", {"players": 4, "size": 9, "max_cycles": 7, **AIDS}),
        ("glacier_collapse", {"players": 1, "size": 9, "view": "moves"}),
    ],
)
def test_records_give_what_the_collector_gave(game, options):
    setup, games = make_setup(game, **options), 30
    collector = TransitionCollector(batch := Batch(setup, games, seed=1))
    collector.reset()
    agent, actions, rows = make_agent("walker", setup, epsilon=0.3), [[] for _ in range(games)], {}
    is_first, move = np.ones(games, bool), 0
    while is_first.any():
        chosen = agent.act(batch)
        for index in is_first.nonzero()[0]:
            actions[index].append(batch.positions().game_actions(chosen)[index])
        step, new = collector.step(chosen, move=np.full(games, move))
        for i in is_first[new.game].nonzero()[0]:
            rows[new.game[i], new.extras["move"][i]] = [column[i] for column in new[:-1]]
        is_first, move = is_first & ~(step.terminated | step.truncated), move + 1
    rolls = recover_rolls(setup.plain, actions, new_dice(1, games))
    records = [Record(setup.plain, *pair) for pair in zip(actions, rolls, strict=True)]
    found = read_transitions(records, **setup.aids)
    assert list(zip(found.game, found.extras["move"], strict=True)) == sorted(rows)
    for index, column in enumerate(found[:-1]):
        expected = np.array([rows[key][index] for key in sorted(rows)])
        assert column.dtype == expected.dtype and np.array_equal(column, expected), found._fields[
            index
        ]
    pieces = list(iter_transitions(records, **setup.aids, moves=50))
    assert len(pieces) > 2
    for index, column in enumerate(found[:-1]):
        assert np.array_equal(np.concatenate([piece[index] for piece in pieces]), column)


def test_a_move_that_the_view_lacks_is_marked(tmp_path):
    setup = make_setup("glacier_collapse")
    evaluate(setup, ["random", "greedy"], games=4, records=tmp_path / "a.jsonl")
    plain, compact = (read_transitions(tmp_path / "a.jsonl", view=v) for v in ("plain", "compact"))
    offered = compact.extras["is_offered"]
    assert 0 < offered.mean() < 1 and (compact.action[~offered] == -1).all()
    assert compact.action_mask[offered, compact.action[offered]].all()
    assert np.array_equal(compact.extras["game_action"], plain.action)


def test_records_that_start_late_stop_early_or_are_damaged(tmp_path):
    (whole, _) = evaluate(POND, ["random"], games=2, records=True).records
    frames = list(whole.frames())
    late = Record(POND, whole.actions[4:6], whole.rolls[4:6], start=frames[4].table.position())
    found = read_transitions([Record(POND, [], []), late])
    assert found.game.tolist() == [1, 1] and found.truncated.all()
    assert np.array_equal(found.observation[0], frames[4].table.observation())
    file = tmp_path / "a.jsonl"
    for changes, said in [
        ({"actions": [*whole.actions, 0]}, "line 2: The record does not replay"),
        ({"actions": [10**30]}, "line 2: The record does not replay at move 1"),
        ({"rolls": whole.rolls[:-1]}, "rolls run out"),
        ({"rolls": [*whole.rolls, 0]}, "left over"),
        ({"rolls": [-1, *whole.rolls[1:]]}, "has outcomes 0 to"),
        ({"options": {}}, "line 2 has other options"),
    ]:
        file.write_text(whole.to_text() + json.dumps(json.loads(whole.to_text()) | changes))
        with pytest.raises(IceGamesError, match=said):
            read_transitions(file)
    with pytest.raises(IceGamesError, match="no records"):
        read_transitions(())
    assert len(read_transitions([replace(whole, actions=[], rolls=[])]).action) == 0


@pytest.mark.parametrize("name", ["walker", "optimal", "expert:simulations=1"])
def test_epsilon_is_the_share_of_random_moves(name):
    batch = Batch(POND, 4000, seed=0)
    table = next(
        f.table
        for f in evaluate(POND, ["random"], records=True, games=2).records[0].frames()
        if len(f.table.legal_actions()) > 2 and f.table.position()["roll"]
    )
    batch.reset(positions=[table] * 4000)
    clean, noisy = make_agent(name, POND), make_agent(name, POND, epsilon=0.4)
    uniform = table.action_mask() / table.action_mask().sum()
    expected = 0.6 * clean.action_probabilities(table) + 0.4 * uniform
    assert noisy.action_probabilities(table) == pytest.approx(expected)
    assert np.bincount(noisy.act(batch), minlength=len(expected)) / 4000 == pytest.approx(
        expected, abs=0.03
    )


def test_a_random_move_is_one_of_those_that_the_view_offers():
    batch = Batch(make_setup("glacier_collapse", view="compact"), 50, seed=0)
    agent, step = make_agent("greedy", batch, epsilon=1), batch.reset()
    for _ in range(20):
        uniform = step.action_mask / step.action_mask.sum(axis=1, keepdims=True)
        assert agent.action_probabilities(batch) == pytest.approx(uniform)
        step = batch.step(agent.act(batch))


def test_epsilon_among_other_settings():
    found = evaluate(
        POND, ["search:simulations=5,epsilon=1", "expert:epsilon=0,version=1"], games=20
    )
    assert found.agents[0].first.mean < 0.5 and found.agents[1].expert_version == 1
    for value in (-0.1, 2, "half", True):
        with pytest.raises(IceGamesError, match="epsilon is from 0 to 1"):
            make_agent("greedy", POND, epsilon=value)


@pytest.mark.parametrize("view", ["plain", "compact"])
def test_the_solver_labels_many_positions_at_once(view):
    batch, solution = Batch(POND.with_view(view), 20, seed=0), solve(POND)
    batch.reset()
    for _ in range(6):
        values = solution.action_values(batch.positions())
        for index, row in enumerate(values):
            table = batch.positions().table(index)
            plain, exact = table.copy("plain"), solution.action_values(table.position())
            assert np.flatnonzero(~np.isnan(row)).tolist() == table.legal_actions()
            assert all(
                row[a] == exact[plain.parse(table.describe(a))] for a in table.legal_actions()
            )
        batch.step(make_agent("random", batch).act(batch))
    assert np.isnan(solution.action_values(batch.positions().afterstates().positions)).all()
    (other := Batch(make_setup("ice_dice"), 1)).reset()
    with pytest.raises(IceGamesError, match="This solution is for"):
        solution.action_values(other.positions())
