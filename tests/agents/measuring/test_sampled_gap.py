"""The sampled method of `exploit` estimates the figure that the exact one computes."""

import json

import pytest
from typer.testing import CliRunner

from icegames.agents import exploit
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0
from icegames.scripts.cli import build_app

BOARD = ["N..N", ".#..", "..#.", "S..."]


class Remembering:
    """It has memory and no action probabilities, and plays its first legal action."""

    def __init__(self):
        self.moves = 0

    def new_game(self):
        return Remembering()

    def act(self, env):
        self.moves += 1
        assert env.position()["turn"] == 0
        assert self.moves < 200
        return env.observe(env.agent_selection)["action_mask"].argmax()


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, {}),
        ({"objective": "there_and_back", "starts": "random", "view": "moves"}, {}),
        ({"max_cycles": 1}, {"starts": [[0, 3], [3, 0]]}),
    ],
)
def test_a_narrow_interval_holds_the_exact_figure(options, settings):
    env = ice_dice_v0.env(board=BOARD, **options)
    exact = exploit(env, "walker", **settings).against_perfect
    report = exploit(env, "walker", method="sampled", games=2500, **settings)
    low, high = report.interval
    assert low < report.against_perfect < high < 0.5
    assert low < exact < high < low + 0.02
    assert (report.against_best_reply, report.best_reply) == (None, None)


def test_a_perfect_player_gives_nothing_away():
    report = exploit(ice_dice_v0.env(board=BOARD), "optimal", method="sampled")
    assert report.against_perfect == pytest.approx(0.5)
    assert report.budget == {"games": 100}


def test_an_agent_with_memory_is_measured_and_the_seed_decides_the_dice():
    env = ice_dice_v0.env(board=BOARD)
    one, again, other = (
        exploit(env, Remembering(), method="sampled", games=20, seed=seed) for seed in (1, 1, 2)
    )
    assert one == again != other
    assert one.interval[1] < 0.4


@pytest.mark.parametrize(
    ("env", "settings", "message"),
    [
        (ice_dice_v0.env(board=BOARD), {"minutes": 1}, "minutes is no setting"),
        (ice_dice_v0.env(board=BOARD), {"mistakes": 1}, "mistakes is no setting"),
        (ice_dice_v0.env(board=BOARD), {"games": 3}, "even number"),
        (ice_dice_v0.env(players=3), {}, "only races of two"),
        (glacier_collapse_v0.env(), {}, "cannot be solved"),
    ],
)
def test_what_cannot_be_sampled_is_refused(env, settings, message):
    with pytest.raises(IceGamesError, match=message):
        exploit(env, "walker", method="sampled", **settings)


def test_the_command_prints_the_interval():
    words = [
        "exploit",
        "ice_dice",
        "walker",
        "--board",
        "pond",
        "--method",
        "sampled",
        "--games",
        "20",
    ]
    app = build_app(("exploit",))
    found = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert (found["method"], found["against_best_reply"]) == ("sampled", None)
    assert "({:.1%} to {:.1%})".format(*found["interval"]) in CliRunner().invoke(app, words).stdout
