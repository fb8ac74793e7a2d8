"""Both games' pictures, through their environments."""

from xml.etree import ElementTree

import numpy as np
import pytest
from pettingzoo.test import render_test

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from icegames.envs.render.layout import layout
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.svg import to_svg
from icegames.envs.render.text import to_text

CROWDED = ["N" * 8, *["." * 8] * 4, "S" * 8]
HUGE = ["N" + "." * 63, *["." * 64] * 62, "." * 63 + "S"]
SETUPS = {
    "sprint": (ice_dice_v0, {}),
    "hill": (ice_dice_v0, {"players": 3, "objective": "king_of_the_hill"}),
    "own stops": (ice_dice_v0, {"board": ["N.1", "...", "..S"], "objective": ["1", "home"]}),
    "16 players": (ice_dice_v0, {"players": 16, "board": CROWDED}),
    "64x64": (ice_dice_v0, {"board": HUGE}),
    "tiny": (ice_dice_v0, {"board": ["N", ".", "S"]}),
    "alone": (glacier_collapse_v0, {"players": 1, "size": 7}),
    "four": (glacier_collapse_v0, {"players": 4}),
    "7x60": (glacier_collapse_v0, {"size": [7, 60], "endpoints": "free"}),
}
POND = [[2, 2, 2, 3], [2, 2, 3, 2], [2, 3, 3, 3], [3, 2, 3, 3]]


def started(game, position=None, **options):
    env = game.env(**options)
    env.reset(seed=1)
    if position:
        env.reset(seed=1, options={"position": env.unwrapped.position() | position})
    return env


def marked(scene, kind):
    return sorted((mark.seat, mark.square) for mark in scene.marks if mark.kind == kind)


def racing(**changes):
    homes = [[0, 5], [12, 7]]
    position = {"phase": "move", "player": 1, "roll": 4, "turn": 7, "homes": homes}
    return position | {"tokens": [[6, 5], [9, 7]]} | changes


@pytest.mark.slow
@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_pettingzoo_render_test(game, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert {"ansi", "rgb_array", "human"} <= set(game.env().metadata["render_modes"])
    render_test(game.env)


@pytest.mark.slow
@pytest.mark.parametrize("name", SETUPS)
def test_a_whole_game_is_drawn_at_one_even_size(name):
    game, options = SETUPS[name]
    env = started(game, max_cycles=8, render_mode="rgb_array", **options)
    generator = np.random.default_rng(0)
    scenes = [env.unwrapped.scene()]
    while env.unwrapped.position()["outcome"] is None:
        env.step(generator.choice(np.flatnonzero(env.last()[0]["action_mask"])))
        scenes.append(env.unwrapped.scene())
        tokens = [player.square and list(player.square) for player in scenes[-1].players]
        assert tokens == env.unwrapped.position()["tokens"]
    (at,) = {layout(scene) for scene in scenes}
    assert at.width % 2 == at.height % 2 == 0
    for scene in scenes[:: max(1, len(scenes) // 4)]:
        assert to_pixels(scene).shape == (at.height, at.width, 3)
        assert scene.headline in to_text(scene)
        assert scene.headline in ElementTree.fromstring(to_svg(scene)).itertext()
    assert np.array_equal(env.render(), to_pixels(scenes[-1]))
    assert env.unwrapped.svg() == to_svg(scenes[-1])
    assert scenes[-1].acting is None
    assert scenes[-1].clock.startswith("Game over")


def test_choosing_a_start_shows_no_die_and_no_tokens():
    scene = started(ice_dice_v0).unwrapped.scene()
    assert (scene.headline, scene.roll) == ("player_0 to choose a start", None)
    assert [player.square for player in scene.players] == [None, None]


def test_a_race_shows_the_roll_homes_next_stops_and_progress():
    env = started(ice_dice_v0, racing(progress=[1, 0]), objective="there_and_back")
    scene = env.unwrapped.scene()
    assert (scene.headline, scene.acting, scene.roll) == ("player_1 to move", 1, 4)
    assert marked(scene, "home") == [(0, (0, 5)), (1, (12, 7))]
    assert marked(scene, "stop") == [(0, (0, 5)), (1, (0, 5)), (1, (0, 7))]
    lines = [(player.note, player.score) for player in scene.players]
    assert lines == [("next: home", "1/2"), ("next: north", "0/2")]


@pytest.mark.parametrize(("turn", "left"), [(6, "6 turns"), (7, "5 turns"), (11, "1 turn")])
def test_the_hill_has_a_clock(turn, left):
    env = started(ice_dice_v0, racing(hill=[6, 6], turn=turn), objective="king_of_the_hill")
    scene = env.unwrapped.scene()
    assert marked(scene, "hill") == [(0, (6, 6))]
    assert scene.clock.endswith(f"hill moves in {left}")


def test_the_winner_is_named():
    env = started(ice_dice_v0, racing(tokens=[[6, 5], [1, 7]], roll=1))
    env.step(0)
    scene = env.unwrapped.scene()
    assert scene.headline == "player_1 wins"
    assert (scene.players[1].note, scene.players[1].score) == ("winner", "1/1")


@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_a_forfeit_names_the_offender(game):
    env = started(game)
    with pytest.warns(Warning):
        env.step(int(np.argmin(env.last()[0]["action_mask"])))
    assert env.unwrapped.scene().headline == "player_0 forfeits by an illegal move"


def test_a_crack_turn_shows_the_roll_and_its_shape():
    env = started(glacier_collapse_v0, {"phase": "crack", "placer": 0, "shape": 2})
    scene = env.unwrapped.scene()
    assert (scene.headline, scene.roll) == ("player_0 to place a crack", 2)
    assert [stroke[-1] for stroke in scene.shape] == [(-4, 4)]
    assert scene.endpoints == ((8, 8),)


@pytest.mark.parametrize(("rule", "shown"), [("any", 2), ("free", 1)])
def test_only_endpoints_that_may_be_used_are_shown(rule, shown):
    cracks = [[7, 8, 8, 8], [8, 8, 9, 8]]
    position = {"round": 1, "placer": 0, "cracks": cracks, "endpoints": [[7, 8], [8, 8]]}
    scene = started(glacier_collapse_v0, position, endpoints=rule).unwrapped.scene()
    assert scene.endpoints == ((7, 8), (8, 8))[:shown]


def test_water_and_who_is_across_or_eaten_are_shown():
    position = {"round": 3, "placer": 0, "cracks": POND, "tokens": [[14, 14], [2, 2]]}
    env = started(glacier_collapse_v0, position | {"status": ["ice", "eaten"]})
    env.step(15 * 16 + 15)
    scene = env.unwrapped.scene()
    assert scene.headline == "player_0 got across first"
    assert np.argwhere(np.array(scene.ground) == "water").tolist() == [[2, 2]]
    lines = [(player.state, player.note, player.score) for player in scene.players]
    assert lines == [("finished", "across", "1st"), ("out", "eaten", "")]


def test_running_out_of_time_is_said():
    env = started(glacier_collapse_v0, players=1, max_cycles=1)
    while env.unwrapped.position()["outcome"] is None:
        env.step(int(np.argmax(env.last()[0]["action_mask"])))
    scene = env.unwrapped.scene()
    assert (scene.headline, scene.clock) == ("Out of time", "Game over\nafter round 1")
