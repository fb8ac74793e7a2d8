"""Both methods of `exploit` hand back a reply, and the learned one finds habits."""

import json
import pickle

import pytest

from icegames.agents import evaluate, exploit
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from support.cli import icegames
from support.games import SMALL_BOARD
from support.runs import tiny_run

pytestmark = pytest.mark.slow


class FirstLegal:
    """It has no action probabilities."""

    def act(self, env):
        return env.observe(env.agent_selection)["action_mask"].argmax()


@pytest.mark.parametrize("starts", ["choose", "random"])
@pytest.mark.parametrize("objective", ["sprint", "there_and_back"])
def test_the_exact_reply_wins_as_often_as_the_report_says(objective, starts):
    env = ice_dice_v0.env(board=SMALL_BOARD, objective=objective, starts=starts)
    report = exploit(env, "walker")
    reply = pickle.loads(pickle.dumps(report.best_reply))
    first = evaluate(env, ["walker", reply], games=1000, adjust_luck=True).agents[0].first_adjusted
    assert (report.method, report.is_upper_bound, report.interval) == ("exact", False, None)
    assert first.mean == pytest.approx(report.against_best_reply, abs=first.high - first.low)
    assert first.high - first.low < 0.03


def test_the_learned_figure_bounds_the_exact_one_from_above():
    env = ice_dice_v0.env(board="pond")
    exact, learned = exploit(env, "walker"), exploit(env, "walker", minutes=0.05, games=400)
    assert (learned.method, learned.is_upper_bound, learned.against_perfect) == (
        "learned",
        True,
        None,
    )
    assert exact.against_best_reply - 0.005 < learned.interval[1] < 0.5
    assert learned.budget["steps"] > 0


@pytest.mark.parametrize(
    ("env", "agent", "level"),
    [
        (ice_dice_v0.env(board="pond"), FirstLegal(), 1 / 2),
        (ice_dice_v0.env(board="pond", objective="king_of_the_hill", players=3), "walker", 1 / 3),
        (glacier_collapse_v0.env(view="compact"), "walker", 1 / 2),
    ],
)
def test_what_cannot_be_solved_gets_a_learned_reply(env, agent, level):
    report = exploit(env, agent, minutes=0.02, games=120)
    assert report.against_best_reply < level
    assert evaluate(env, [report.best_reply, "random"], games=30).agents[0].first.mean > 0.7


@pytest.mark.parametrize(
    ("env", "settings", "message"),
    [
        (ice_dice_v0.env(), {"method": "learned", "mistakes": 2}, "mistakes is no setting"),
        (ice_dice_v0.env(), {"method": "exact", "minutes": 1}, "minutes is no setting"),
        (ice_dice_v0.env(), {"minutes": 0}, "minutes is a number above 0"),
        (ice_dice_v0.env(), {"method": "learnt"}, "Did you mean 'learned'"),
        (glacier_collapse_v0.env(), {"method": "exact"}, "--method learned"),
        (glacier_collapse_v0.env(players=1), {}, "nobody to reply"),
    ],
)
def test_settings_that_do_not_apply_are_refused(env, settings, message):
    with pytest.raises(IceGamesError, match=message):
        exploit(env, "walker", **settings)


def test_the_advice_for_a_run_on_generated_boards_leads_somewhere(tmp_path):
    tiny_run(tmp_path / "run", options={"board": "generated"})
    words, brief = ["exploit", "ice_dice"], ["--minutes", 0.01, "--games", 20]
    advice = icegames(*words, "run", "--method", "exact", cwd=tmp_path, code=2).stderr
    assert ("--method learned" in advice, ":transfer=true" in advice) == (True, True)
    learned = icegames(*words, "run", *brief, cwd=tmp_path).stdout
    assert "upper bound" in learned
    one_board = ["run:transfer=true", "--board", "pond", "--starts", "[[0,2],[6,2]]", "--json"]
    assert json.loads(icegames(*words, *one_board, cwd=tmp_path).stdout)["method"] == "exact"
