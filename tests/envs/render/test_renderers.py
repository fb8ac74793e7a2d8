"""The renderers, on scenes that belong to no game."""

import copy
import os
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from icegames.envs.common.errors import IceGamesError
from icegames.envs.render.layout import layout
from icegames.envs.render.palette import SEAT_COLORS, palette
from icegames.envs.render.pixels import to_pixels
from icegames.envs.render.scene import Arrow, Heat, Highlight, Mark, Player, Scene
from icegames.envs.render.svg import theme_css, to_svg
from icegames.envs.render.text import to_text
from icegames.envs.render.window import Window

POND = Scene(
    title="Pond",
    ground=(("ice", "wall", "ice"), ("start", "water", "ice")),
    headline="player_1 to move",
    players=(Player(0, (0, 0)), Player(1, (1, 2), "next: home", "1/2")),
    acting=1,
    roll=3,
    marks=(Mark("home", (1, 0), seat=1), Mark("stop", (1, 0), seat=1)),
    cracks=((1, 1, 1, 2),),
    endpoints=((1, 2),),
    key=("wall", "water"),
)
OVERLAYS = [
    Arrow((0, 0), (0, 2), "good"),
    Arrow((0, 0), (0, 2), "bad"),
    Arrow((0, 2), (0, 2)),
    Highlight((0, 2), "bad"),
    Heat((0, 2), 0.5, "4.2"),
]


def parts(scene, name):
    elements = ElementTree.fromstring(to_svg(scene)).iter()
    return [part for part in elements if f"ig-{name}" in part.get("class", "").split()]


def rgb(color):
    return list(bytes.fromhex(color[1:]))


def test_text_shows_the_board_and_the_players():
    assert to_text(POND).splitlines()[1:10] == [
        "player_1 to move | Roll 3",
        "",
        "     0   1   2",
        " 0  @0  ###  .",
        "       +---o",
        " 1  h1* ~~~ @1",
        "",
        "  @0  player_0: at [0, 0]",
        "> @1  player_1: at [1, 2], next: home, 1/2",
    ]


def test_colour_adds_nothing_but_colour_to_text():
    colored = to_text(POND, color=True)
    assert "\x1b[" in colored
    plain = re.sub(r"\x1b\[[\d;]*m", "", colored)
    assert [line.rstrip() for line in plain.splitlines()] == to_text(POND).splitlines()


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("panel", [True, False])
def test_pixels_and_svg_put_each_square_where_the_layout_says(theme, panel):
    scene = replace(POND, players=(), marks=())
    at, pixels = layout(scene, panel), to_pixels(scene, theme, panel=panel)
    root = ElementTree.fromstring(to_svg(scene, theme, panel=panel))
    assert pixels.shape == (int(root.get("height")), int(root.get("width")), 3)
    assert (float(root.get("data-left")), float(root.get("data-top"))) == at.point((0, 0))
    squares = root.findall(".//*[@class='ig-square']")
    assert (root.get("data-rows"), root.get("data-columns")) == ("2", "3")
    assert len(squares) == sum(kind != "ice" for kinds in scene.ground for kind in kinds) > 0
    for square in squares:
        row, column = int(square.get("data-row")), int(square.get("data-column"))
        x, y = at.center((row, column))
        color = palette(theme)[scene.ground[row][column]]
        assert square.get("transform") == f"translate({x:g} {y:g})"
        assert square[0].get("fill") == color
    assert root.find(".//*[@class='ig-ice']")[0].get("fill") == palette(theme)["ice"]
    for row, kinds in enumerate(scene.ground):
        for column, kind in enumerate(kinds):
            x, y = at.center((row, column))
            assert pixels[int(y + at.cell / 4), int(x)].tolist() == rgb(palette(theme)[kind])


def test_plain_ice_adds_a_line_a_row_and_no_shape_a_square():
    def shapes(side):
        scene = replace(POND, ground=(("ice",) * side,) * side)
        return len(list(ElementTree.fromstring(to_svg(scene)).iter()))

    assert shapes(60) < 6 * shapes(10)


def test_a_page_can_find_tokens_water_and_cracks():
    tokens = {
        (part.get("data-seat"), part.get("data-row"), part.get("data-column"), part.get("class"))
        for part in parts(POND, "token")
    }
    assert tokens == {("0", "0", "0", "ig-token"), ("1", "1", "2", "ig-token ig-acting")}
    assert [part.get("data-ground") for part in parts(POND, "square")].count("water") == 1
    assert [part.get("data-unit") for part in parts(POND, "crack")] == ["1,1,1,2"]


def test_theme_css_turns_a_light_picture_into_the_dark_one():
    rules = re.findall(r"\.(ig-\S+) \{ (\w+): (#\w+);", theme_css("dark"))
    scene = POND.annotated(*OVERLAYS)
    root = ElementTree.fromstring(to_svg(scene))
    for part in root.iter():
        for name, attribute, color in rules:
            if name in part.get("class", "").split():
                part.set(attribute, color)
    dark = ElementTree.fromstring(to_svg(scene, "dark"))
    assert ElementTree.tostring(root) == ElementTree.tostring(dark)


@pytest.mark.parametrize("roll", range(1, 7))
def test_the_die_has_as_many_pips_as_the_roll(roll):
    (die,) = parts(replace(POND, roll=roll), "die")
    assert len({(pip.get("x"), pip.get("y")) for pip in die[1:]}) == roll


def test_users_text_stays_text():
    words = '<b a="1">&\x1b[2J\x00é'
    scene = replace(POND, title=words, players=(Player(0, (0, 0), words, words),))
    scene = scene.annotated(Heat((0, 2), 1, "<b>"), caption=words)
    tags = {part.tag.split("}")[1] for part in ElementTree.fromstring(to_svg(scene)).iter()}
    assert tags <= {"svg", "g", "rect", "text", "polyline", "polygon"}
    assert parts(scene, "caption")[0][0].text == '<b a="1">& [2J é'
    assert "\x1b" not in to_text(scene)
    assert to_pixels(scene).dtype == np.uint8


@pytest.mark.parametrize("overlay", OVERLAYS, ids=repr)
def test_an_overlay_shows_in_every_renderer_and_keeps_the_size(overlay):
    scene = POND.annotated(overlay)
    assert to_text(scene) != to_text(POND)
    assert to_svg(scene) != to_svg(POND)
    assert (to_pixels(scene) != to_pixels(POND)).any()
    assert layout(scene.annotated(caption="long " * 99)) == layout(POND)


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        (Arrow((0, 0), (2, 0)), "off this 2x3 board"),
        (Highlight((0, -1)), "off this 2x3 board"),
        (Highlight((0, 0), "pink"), "tone"),
        (Heat((0, 0), float("nan")), "from 0 to 1"),
        ((0, 0), "Arrow, Highlight"),
    ],
)
def test_a_bad_overlay_is_refused(overlay, message):
    with pytest.raises(IceGamesError, match=message):
        POND.annotated(overlay)


def test_an_unknown_theme_is_refused():
    with pytest.raises(IceGamesError, match="Did you mean 'dark'"):
        to_svg(POND, "drak")


@pytest.mark.parametrize("count", [2, 3, 4])
def test_tokens_that_share_a_square_do_not_cover_each_other(count):
    scene = replace(POND, players=tuple(Player(seat, (0, 0)) for seat in range(count)))
    x, y = (int(value) for value in layout(scene).point((0, 0)))
    square = to_pixels(scene)[y : y + layout(scene).cell, x : x + layout(scene).cell]
    areas = [(square == rgb(palette("light")[f"seat{s}"])).all(axis=2).sum() for s in range(count)]
    assert min(areas) > 0.6 * max(areas) > 0


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_seat_numbers_and_words_stand_out_from_what_is_behind_them(theme):
    def luminance(role):
        linear = (np.array(rgb(palette(theme)[role])) / 255) ** 2.2
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    pairs = [(f"seat{seat}", f"on-seat{seat}") for seat in range(SEAT_COLORS)]
    pairs += [("ink", "paper"), ("muted", "card"), ("crack", "ice"), ("crack", "water")]
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 3, pair


def test_a_window_that_the_viewer_shuts_stays_shut_and_leaves_others_open(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    frame = to_pixels(POND)
    first, second = Window(), Window()
    first.show(frame, 1000)
    second.show(frame, 1000)
    assert not copy.deepcopy(first).is_open
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=first._window))
    for window in (second, first, first):
        window.show(frame, 1000)
    assert (first.is_open, second.is_open) == (False, True)
    second.close()
    second.close()
    assert not second.is_open


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_a_window_with_no_screen_says_what_to_use_instead(tmp_path):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    environment["XDG_RUNTIME_DIR"] = str(tmp_path)
    code = (
        "import numpy; from icegames.envs.render.window import Window;"
        "Window().show(numpy.zeros((8, 8, 3), 'uint8'), 10)"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert "IceGamesError" in run.stderr
    assert 'Use render_mode="rgb_array"' in run.stderr
