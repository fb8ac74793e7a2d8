"""The page, in real Chromium."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from icegames.agents import read_records
from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support import browser as ui
from support.browser import click_move, moves_made, new_game, persons_turn, upload

pytestmark = pytest.mark.skipif(
    not ui.find_chromium() and not os.environ.get("CI"), reason="needs chromium on PATH"
)
RING = json.dumps(["NNEESSWW"] * 6)  # sinks four squares beside its dot


@pytest.fixture(scope="module")
def chromium():
    with ui.chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium, address):
    """No test may leave an error on the console, or ask anything of another host."""
    context, errors = chromium.new_context(), []
    context.set_default_timeout(ui.PATIENCE)
    page = context.new_page()
    page.refusals = 0  # the browser logs each answer that is not a success
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    page.on("request", lambda asked: address.rstrip("/") in asked.url or errors.append(asked.url))
    page.goto(address)
    persons_turn(page)
    yield page
    context.close()
    refused = [error for error in errors if re.search("status of 40[09]", str(error))]
    assert errors == refused
    assert bool(refused) <= bool(page.refusals)


def saved(page, button, path):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path)
    return path


def test_a_list_of_boards_takes_the_place_of_the_board(page):
    new_game(page, "ice_dice", ["person", "person"], board="maze", boards="pond,rink")
    expect(page.locator("#targets > *")).to_have_count(8)
    page.click("#new-game")
    expect(page.locator("#setup [name=board]")).to_be_disabled()
    page.fill("#setup [name=boards]", "")
    page.select_option("#setup [name=board]", "hourglass")
    page.click("#start")
    expect(page.locator("#targets > *")).to_have_count(4)


def test_a_whole_game_of_ice_dice_with_the_coach_and_a_review(page):
    new_game(page, "ice_dice", ["person", "random"], board="pond")
    page.click("#coach")
    while persons_turn(page):
        expect(page.locator("#advice")).to_contain_text("Exact")
        expect(page.locator("#advice")).to_contain_text("The trained policy (run <img src=x")
        best = page.locator("#targets .best")
        click_move(page, best if best.count() else page.locator("#moves button"))
    expect(page.locator("#headline")).to_contain_text("wins")
    expect(page.locator("#chart polyline")).to_have_count(2)
    mistakes = page.locator("#chart button")
    assert mistakes.count()
    assert all("player_1:" in text for text in mistakes.all_inner_texts())  # we took all advice
    mistakes.first.click()
    expect(page.locator("#headline")).to_have_text("player_1 to move")


def test_a_whole_game_of_glacier_collapse_saved_reopened_and_played_on(page, tmp_path):
    new_game(page, "glacier_collapse", ["person", "greedy"], size=9)
    while persons_turn(page):
        target = "#place" if page.is_visible("#place") else ".square:not(.risky)"
        click_move(page, page.locator(target).last)
    expect(page.locator("#chart")).to_contain_text("Estimated by search")
    ending, moves = page.inner_html("#picture"), moves_made(page)
    (record,) = read_records(saved(page, "#save", tmp_path / "game.jsonl"))
    assert (record.final_table().is_over, len(record.actions)) == (True, moves)

    new_game(page, "ice_dice", ["person", "person"])
    upload(page, (tmp_path / "game.jsonl").read_bytes())
    expect(page.locator("#moment")).to_have_text(f"0 of {moves}")
    page.locator("#timeline").press("End")
    expect(page.locator("#clock")).to_contain_text("Game over")
    assert page.inner_html("#picture") == ending
    page.locator("#timeline").fill("2")
    expect(page.locator("#headline")).to_have_text("player_0 to place a crack")
    page.click("#branch")
    page.click("#start")
    expect(page.locator("#moment")).to_have_text("2 of 2")
    click_move(page, page.locator("#place"))


def test_a_crack_is_previewed_and_whoever_it_sinks_climbs_out(page):
    page.click("#new-game")
    page.select_option("[name=game]", "glacier_collapse")
    page.click("summary")
    page.select_option("[name=cracks]", "your own…")
    for name, value in {"players": "1", "size": "7", "own cracks": RING, "seed": "2"}.items():
        page.fill(f"[name='{name}']", value)
    page.click("#start")
    click_move(page, page.get_by_label("go to [2, 2]").and_(page.locator(".square")))
    for _ in range(3):
        page.keyboard.press("r")
    expect(page.locator("#preview")).to_contain_text("turned left: sinks 4 squares")
    expect(page.locator(".sinking")).to_have_count(4)
    assert page.get_attribute(".preview .trace", "d").count("M") == 8
    click_move(page, page.locator("#place"))
    expect(page.locator('#picture [data-ground="water"]')).to_have_count(4)
    expect(page.locator("#log")).to_contain_text(re.compile("creatures rolled . and .* survives"))
    expect(page.locator("#headline")).to_have_text("player_0 to climb out of the water")
    click_move(page, page.locator(".square").last)
    expect(page.locator("#log")).to_contain_text("climb out onto [3, 3]")
    expect(page.locator(".risky").first).to_have_text("50%")


def test_undo_reload_and_a_stale_move_from_a_second_tab(page):
    new_game(page, "ice_dice", ["person", "person"])
    other = page.context.new_page()
    other.goto(page.url)
    persons_turn(other)
    for _ in range(3):
        click_move(page, page.locator(".square").first)
    click_move(page, page.locator("#undo"))
    board = page.inner_html("#picture")
    other.locator(".square").last.click()
    expect(other.locator("#message")).to_contain_text("another tab")
    page.reload()
    for tab in (page, other):
        expect(tab.locator("#moment")).to_have_text("2 of 2")
        assert tab.inner_html("#picture") == board


def test_agents_can_be_watched_and_paused(page):
    new_game(page, "ice_dice", ["pretrained", "search"])
    expect(page.locator("#log")).to_contain_text("rolled")
    page.click("#undo")
    expect(page.locator("#pause")).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(1200)
    moves = moves_made(page)
    page.wait_for_timeout(1200)
    assert moves_made(page) == moves
    click_move(page, page.locator("#pause"))


def test_a_game_can_be_played_by_keyboard_at_phone_width(page):
    page.set_viewport_size({"width": 360, "height": 740})
    new_game(page, "glacier_collapse", ["person"], size=7)
    while not page.evaluate("document.activeElement.matches('.square')"):
        page.keyboard.press("Tab")
    while persons_turn(page):
        before = page.inner_text("#moment")
        if page.is_visible("#place"):
            while page.evaluate("document.activeElement.id") != "place":
                page.keyboard.press("Tab")
        else:
            for key in ["ArrowDown"] * 4 + ["ArrowRight"] * 4:
                page.keyboard.press(key)
        page.keyboard.press("Enter")
        expect(page.locator("#moment")).not_to_have_text(before)
    expect(page.locator("#headline")).to_have_text("player_0 got across first")
    for view in ("play", "boards", "cracks"):
        page.click(f"[data-view={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_names_in_a_record_stay_text_and_a_bad_upload_changes_nothing(page, tmp_path):
    page.refusals = 1
    line = json.loads(saved(page, "#save", tmp_path / "a").read_text())
    name = "<img src=x onerror=alert(1)></svg><script>alert(2)</script>"
    upload(page, json.dumps(line | {"agents": [name, "b"], "note": name}).encode())
    for place in ("#players", "#note"):
        expect(page.locator(place)).to_contain_text(name)
    before = page.url
    upload(page, json.dumps(line | {"actions": [0]}).encode())
    expect(page.locator("#message")).to_contain_text("does not replay at move 1")
    assert page.url == before
    click_move(page, page.locator(".square").first)


def test_a_board_is_drawn_checked_downloaded_and_played(page, tmp_path):
    page.click("[data-view=boards]")
    expect(page.locator("#verdict")).to_contain_text("Fair")
    page.uncheck("#mirror")
    for column in (1, 2, 3):
        page.get_by_label(f"[1, {column}] plain").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("1")
    expect(page.locator("#verdict")).to_contain_text("Unfair")
    expect(page.locator("#facts")).to_contain_text("The first mover wins")
    assert page.locator("#findings .ig-heat").count() == 38
    file = saved(page, "#get-board", tmp_path / "board.txt")
    assert ice_dice_v0.env(board=file).setup.options.board[1] == ".###1.."
    page.click("#try-board")
    expect(page.locator("#players")).to_contain_text("optimal")
    expect(page.locator('#picture [data-ground="wall"]')).to_have_count(11)
    click_move(page, page.locator(".square").first)
    expect(page.locator("#log")).to_contain_text("roll-off")


def test_cracks_are_drawn_downloaded_and_played(page, tmp_path):
    page.refusals = 1
    page.click("[data-view=cracks]")
    page.click("#clear-shape")
    expect(page.locator("#crack-verdict")).to_contain_text("Roll 1: the shape is empty")
    side = page.locator("#sketch").bounding_box()["width"]
    page.click("#sketch", position={"x": side * 11 / 18, "y": side * 6 / 18})
    page.click("#new-stroke")
    page.locator("#sketch").press("ArrowLeft")
    expect(page.locator("#crack-verdict")).to_have_text("This set can be played.")
    file = saved(page, "#get-cracks", tmp_path / "cracks.txt")
    assert glacier_collapse_v0.env(cracks=file).setup.options.cracks[0] == "NNNEE|W"
    page.click("#try-cracks")
    expect(page.locator("#title")).to_have_text("Glacier Collapse")
    (record,) = read_records(saved(page, "#save", tmp_path / "game.jsonl"))
    assert record.setup.options.cracks[0] == "NNNEE|W"
