"""A dict of agents and weights draws one of them for each game."""

import pytest

from icegames.agents import evaluate, make_agent, suite
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from support.entrants import write_run

POND = ice_dice_v0.env(board="pond", max_cycles=6)


class Picks:
    """Always plays its first, or always its last, legal action."""

    def __init__(self, which):
        self.which, self.name = which, f"picks {which}"

    def act(self, env):
        return env.table().legal_actions()[self.which]


def habits(record, seat):
    """Which ends of the list of legal actions a seat kept to throughout a game."""
    turns = [
        (t.legal_actions(), a) for t, a in record.frames() if a is not None and t.player == seat
    ]
    return {end for end in (0, -1) if all(legal[end] == action for legal, action in turns)}


def test_one_member_plays_a_whole_game_as_often_as_its_weight_says():
    mixture = {Picks(0): 3, Picks(-1): 1, "no_such:agent": 0}
    with pytest.raises(IceGamesError, match="Cannot load"):
        make_agent(mixture, POND)
    del mixture["no_such:agent"]
    result = evaluate(POND, [mixture, "random"], games=200, rotate=False, records=True)
    kept = [habits(record, 0) for record in result.records]
    assert all(len(ends) == 1 for ends in kept)
    assert 130 < kept.count({0}) < 170
    assert result.agents[0].name == "3 picks 0 + 1 picks -1"


def test_in_an_aec_loop_it_draws_again_after_each_reset():
    agent, firsts = make_agent({Picks(0): 1, Picks(-1): 1}, POND), []
    for seed in range(20):
        POND.reset(seed=seed)
        picks = {agent.act(POND) for _ in range(5)}
        assert len(picks) == 1
        firsts += picks
    assert len(set(firsts)) == 2
    with pytest.raises(IceGamesError, match="new_game"):
        agent.act(POND.table())
    assert agent.new_game().act(POND.table()) in firsts


def test_its_members_may_see_different_views():
    env = glacier_collapse_v0.env(view="compact", size=8)
    result = evaluate(env, [{Picks(-1): 1, "greedy": 1}, {"walker": 1}], games=20)
    assert 0 < result.agents[0].first.mean < 1


@pytest.mark.slow
def test_workers_and_resuming_change_nothing_but_other_weights_are_refused(tmp_path):
    run = write_run(tmp_path / "run", POND.setup)

    def play(weight=1, **settings):
        return evaluate(POND, {"mix": {run: weight, "walker": 1}, "rival": "random"}, **settings)

    assert play(games=200, workers=2) == play(games=200)
    folder = {"tasks": ["v2/fjord"], "games": 2, "out": tmp_path / "out", "resume": True}
    mixed = suite({"ice_dice": {"greedy": 1, "walker": 1}}, **folder)
    assert suite({"ice_dice": {"greedy": 1, "walker": 1}}, **folder) == mixed
    with pytest.raises(IceGamesError, match="Resume with the settings"):
        suite({"ice_dice": {"greedy": 2, "walker": 1}}, **folder)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_agent({}, POND), "agents and their weights"),
        (lambda: make_agent({"walker": -1, "greedy": 2}, POND), "from 0 up"),
        (lambda: make_agent({"walker": "greedy"}, POND), "agents and their weights"),
        (lambda: make_agent({"search": 1}, POND, simulations=5), "takes no settings"),
        (lambda: evaluate(POND, {"walker": 0.5, "greedy": 0.5}), "Put a mixture in a list"),
        (lambda: suite({"walker": 0.5, "greedy": 0.5}), "Put a mixture inside one"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(IceGamesError, match=message):
        call()
