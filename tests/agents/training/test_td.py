"""The TD learner, and its runs as agents."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from icegames.agents import evaluate, exploit, make_agent, train
from icegames.envs import IceGamesError, Table, ice_dice_v0, make_setup
from support.games import each_setup
from support.runs import tiny_run, tiny_td_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tiny_td_run(tmp_path_factory.mktemp("td") / "run")


def weights_of(folder):
    return (folder / "agent.safetensors").read_bytes()


def test_it_learns_sprint_almost_perfectly(tmp_path):
    learned = train("ice_dice", out=tmp_path, algorithm="td", steps=400_000, reports={"count": 1})
    assert exploit(make_setup("ice_dice"), learned).against_best_reply > 0.495


def test_it_learns_a_hard_board_unless_it_prunes_as_the_first_inputs_did(tmp_path):
    def chance(name, **td):
        settings = {"steps": 200_000, "td": td, "reports": {"count": 1, "games": 2}}
        learned = train(setup, out=tmp_path / name, algorithm="td", **settings)
        return exploit(setup, learned).against_perfect

    setup = make_setup("ice_dice", board="lagoon")
    assert chance("first", inputs_version=1) < 0.42 and chance("newest") > 0.46


def test_gamma_makes_a_distant_win_worth_less(tmp_path):
    env = ice_dice_v0.env(board=["N" + "." * 5, *["." * 6] * 20, "." * 5 + "S"], starts="random")
    env.reset(seed=0)
    homes = {"homes": [[0, 0], [21, 5]], "tokens": [[14, 0], [20, 5]], "player": 1}
    env.reset(options={"position": env.position() | homes})

    def lead(gamma):
        settings = {"steps": 50_000, "td": {"gamma": gamma}, "reports": {"count": 1, "games": 2}}
        learned = train(env, out=tmp_path / str(gamma), algorithm="td", **settings)
        return make_agent(learned, env).values(env)[0]

    assert 0 < lead(0.9) < 0.7 * lead(1.0)


def test_a_card_names_its_inputs_and_a_later_version_is_refused(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    card = json.loads((copy / "agent.json").read_text())
    assert (card["version"], card["network"]["inputs_version"]) == (3, 2)
    card["network"]["inputs_version"] = 99
    (copy / "agent.json").write_text(json.dumps(card))
    with pytest.raises(IceGamesError, match=r"not 99.*upgrade"):
        make_agent(copy, make_setup("ice_dice"))


def test_a_run_may_start_from_one_with_earlier_inputs_that_the_later_ones_only_add_to(tmp_path):
    setup, still = make_setup("glacier_collapse", players=3), {"learning_rate": 0}
    first = tiny_td_run(tmp_path / "first", setup)
    later = tiny_td_run(tmp_path / "later", setup, still | {"inputs_version": 2}, init=first)
    table = Table(setup)
    assert make_agent(later, setup).values(table) == pytest.approx(
        make_agent(first, setup).values(table), abs=1e-6
    )
    with pytest.raises(IceGamesError, match=r"inputs_version = 2\. Keep that"):
        tiny_td_run(tmp_path / "back", setup, {"inputs_version": 1}, init=later)


def test_it_learns_to_beat_greedy_in_glacier_collapse(tmp_path):
    game, reports = "glacier_collapse", {"count": 1, "games": 8}
    learned = train(game, out=tmp_path, algorithm="td", steps=200_000, reports=reports)
    assert evaluate(make_setup(game), [learned, "greedy"], games=1000).agents[0].first.low > 0.52


@each_setup
def test_a_run_of_any_setup_plays_whole_games(game, options, tmp_path):
    env = game.env(**options)
    learned = tiny_td_run(tmp_path, env)
    result = evaluate(env, [learned, "random"][: options.get("players", 2)], games=8)
    assert result.games >= 8 and not result.failures


@pytest.mark.parametrize(
    ("game", "variants"),
    [
        ("ice_dice", [{"board": "generated"}, {"players": 3}, {"objective": "there_and_back"}]),
        ("glacier_collapse", [{"players": 3}, {"size": 9}, {}]),
    ],
)
def test_the_seed_alone_decides_the_weights(game, variants, tmp_path):
    def learn(name, **settings):
        return tiny_td_run(tmp_path / name, game, {"variants": variants}, **settings)

    expected = weights_of(learn("one"))
    assert weights_of(learn("three", threads=3)) == expected
    assert weights_of(learn("other", seed=1)) != expected
    stopped = learn("stopped", callback=lambda report: False)
    assert weights_of(stopped) != expected
    assert weights_of(train(game, out=stopped, resume=True)) == expected


def test_playing_a_run_or_expert_imports_no_torch(run):
    program = (
        "import sys; from icegames.agents import evaluate; from icegames.envs import make_setup;"
        f"evaluate(make_setup('ice_dice'), [{str(run)!r}, 'expert:simulations=2'], games=2);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_its_agent_pickles_small_and_plays_the_same(run):
    batch = ice_dice_v0.batch(16, seed=0, starts="choose")
    batch.reset()
    agent = make_agent(run, batch)
    values, saved = agent.values(batch), pickle.dumps(agent)
    assert len(saved) < 200_000
    assert np.array_equal(pickle.loads(saved).values(batch), values)


def test_a_run_transfers_to_other_boards_and_players_but_not_to_the_hill(run, tmp_path):
    other = make_setup("ice_dice", board="pond", players=3)
    agents = [f"{run}:transfer=true", "random"]
    assert evaluate(other, agents, games=60).agents[0].first.low > 1 / 3
    tuned = tiny_td_run(tmp_path, other, {"learning_rate": 0}, init=run)
    table = ice_dice_v0.table(board="pond", players=3)
    moved = make_agent(run, other, transfer=True)
    assert np.allclose(make_agent(tuned, other).values(table), moved.values(table))
    with pytest.raises(IceGamesError, match="cannot play this"):
        make_agent(run, make_setup("ice_dice", objective="king_of_the_hill"), transfer=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"td": {"width": 40}}, "multiple of 32"),
        ({"td": {"variants": [{"objective": "king_of_the_hill"}]}}, "cannot play both"),
        ({"td": {"variants": [{"playres": 3}]}}, "playres"),
        ({"td": {"actors": 1024, "rollout": 65_536}}, "Lower td.actors"),
        ({"learning": {"epochs": 3}}, "are for ppo"),
        ({"device": "cuda"}, "on the CPU"),
    ],
)
def test_bad_settings_are_named_and_no_folder_is_made(settings, message, tmp_path):
    with pytest.raises(IceGamesError, match=message):
        tiny_td_run(tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


def test_the_two_learners_refuse_each_others_runs(run, tmp_path):
    ppo, setup = tiny_run(tmp_path / "ppo"), make_setup("ice_dice")
    with pytest.raises(IceGamesError, match="cannot start from it"):
        tiny_td_run(tmp_path / "td", init=ppo)
    with pytest.raises(IceGamesError, match="no value network"):
        make_agent("expert", setup, network=ppo)
    with pytest.raises(IceGamesError, match="no policy to sample"):
        make_agent(run, setup, sample=True)
