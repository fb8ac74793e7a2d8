"""The page, in real browsers."""

import json
import re

import pytest
from playwright.sync_api import expect

from icegames.agents import read_records
from icegames.envs import glacier_collapse_v0, ice_dice_v0, make_setup
from icegames.scripts.web.views import moves
from support.browser import (
    click_move,
    downloaded,
    moves_made,
    new_game,
    open_at_its_end,
    open_game,
    persons_turn,
    retype,
    upload,
)
from support.forwarding import forwarded
from support.random_records import record_until

RING = json.dumps(["NNEESSWW"] * 6)  # sinks four squares beside its dot
PEOPLE = ["person", "person"]
PHONE = {"width": 360, "height": 640}


def test_a_list_of_boards_takes_the_place_of_the_board(page):
    new_game(page, "ice_dice", PEOPLE, board="maze", boards="pond,rink")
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
    assert all(text.endswith("%") for text in page.locator("#shares td + td").all_inner_texts())
    page.set_viewport_size(PHONE)
    mistakes.first.click()
    expect(page.locator("#headline")).to_have_text("player_1 to move")
    expect(page.locator("#looking-back")).to_contain_text("Better")
    for mark in (".mistake.played", ".mistake.better"):
        expect(page.locator(mark)).to_be_in_viewport()


def test_a_whole_game_of_glacier_collapse_saved_reopened_and_played_on(page, tmp_path):
    new_game(page, "glacier_collapse", ["person", "greedy"], size=9)
    while persons_turn(page):
        target = "#place" if page.is_visible("#place") else ".square:not(.risky)"
        click_move(page, page.locator(target).last)
    expect(page.locator("#chart")).to_contain_text("Estimated by search")
    ending, played = page.inner_html("#picture"), moves_made(page)
    (record,) = read_records(downloaded(page, "#save", tmp_path / "game.jsonl"))
    assert (record.final_table().is_over, len(record.actions)) == (True, played)

    new_game(page, "ice_dice", PEOPLE)
    upload(page, (tmp_path / "game.jsonl").read_bytes())
    expect(page.locator("#moment")).to_have_text(f"0 of {played}")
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
    page.select_option("[name=cracks]", "Your own…")
    for name, value in {"players": "1", "size": "7", "own cracks": RING, "seed": "2"}.items():
        retype(page.locator(f"[name='{name}']"), value)
    page.click("#start")
    click_move(page, page.get_by_label("go to [2, 2]").and_(page.locator(".square")))
    for _ in range(3):
        page.keyboard.press("r")
    expect(page.locator("#preview")).to_contain_text("turned left: sinks 4 squares")
    expect(page.locator(".sinking")).to_have_count(4)
    assert page.get_attribute(".preview .trace", "d").count("M") == 8
    page.click("#place")
    expect(page.locator("#question")).to_contain_text("sinks your own token")
    click_move(page, page.locator("#yes"))
    expect(page.locator('#picture [data-ground="water"]')).to_have_count(4)
    expect(page.locator("#log")).to_contain_text(re.compile("creatures rolled . and .* survives"))
    expect(page.locator("#headline")).to_have_text("player_0 to climb out of the water")
    click_move(page, page.locator(".square").last)
    expect(page.locator("#log")).to_contain_text("climb out onto [3, 3]")
    expect(page.locator(".risky").first).to_have_text("50%")


def test_undo_reload_and_a_stale_move_from_a_second_tab(page):
    new_game(page, "ice_dice", PEOPLE)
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
    page.may_fail = True  # the undo may cross an agent's move
    new_game(page, "ice_dice", ["pretrained", "search"])
    expect(page.locator("#log")).to_contain_text("rolled")
    page.click("#undo")
    expect(page.locator("#pause")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#message")).to_be_hidden()
    page.wait_for_timeout(1200)
    played = moves_made(page)
    page.wait_for_timeout(1200)
    assert moves_made(page) == played
    expect(page.locator("#players")).to_contain_text("paused")
    expect(page.locator("#play")).not_to_contain_text("thinking")
    click_move(page, page.locator("#pause"))


def test_a_game_can_be_played_by_keyboard_at_phone_width(page):
    page.set_viewport_size({"width": 360, "height": 740})
    new_game(page, "glacier_collapse", ["person"], size=7)
    while not page.evaluate("document.activeElement.matches('.square')"):
        page.keyboard.press("Tab")
    while persons_turn(page):
        before = page.inner_text("#moment")
        for key in ["ArrowDown"] * 4 + ["ArrowRight"] * 4:
            page.keyboard.press(key)
        page.keyboard.press("Enter")
        expect(page.locator("#moment")).not_to_have_text(before)
    expect(page.locator("#headline")).to_have_text("player_0 got across first")
    for view in ("play", "boards", "cracks", "saved"):
        page.click(f"[data-view={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_in_a_record_stay_text_and_a_bad_upload_changes_nothing(page, tmp_path):
    page.may_fail = True
    line = json.loads(downloaded(page, "#save", tmp_path / "a").read_text())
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
    file = downloaded(page, "#get-board", tmp_path / "board.txt")
    assert ice_dice_v0.env(board=file).setup.options.board[1] == ".###1.."
    page.click("#try-board")
    expect(page.locator("#players")).to_contain_text("optimal")
    expect(page.locator('#picture [data-ground="wall"]')).to_have_count(11)
    click_move(page, page.locator(".square").first)
    expect(page.locator("#log")).to_contain_text("roll-off")


def test_cracks_are_drawn_downloaded_and_played(page, tmp_path):
    page.may_fail = True
    page.click("[data-view=cracks]")
    page.click("#clear-shape")
    expect(page.locator("#crack-verdict")).to_contain_text("Roll 1: the shape is empty")
    side = page.locator("#sketch").bounding_box()["width"]
    page.click("#sketch", position={"x": side * 11 / 18, "y": side * 6 / 18})
    page.click("#new-stroke")
    page.locator("#sketch").press("ArrowLeft")
    expect(page.locator("#crack-verdict")).to_have_text("This set can be played.")
    file = downloaded(page, "#get-cracks", tmp_path / "cracks.txt")
    assert glacier_collapse_v0.env(cracks=file).setup.options.cracks[0] == "NNNEE|W"
    page.click("#try-cracks")
    expect(page.locator("#title")).to_have_text("Glacier Collapse")
    (record,) = read_records(downloaded(page, "#save", tmp_path / "game.jsonl"))
    assert record.setup.options.cracks[0] == "NNNEE|W"


@pytest.mark.firefox
def test_two_people_who_follow_the_coach_finish_and_are_charged_with_nothing(page):
    open_game(page, "glacier_collapse", PEOPLE, size=9, cracks=["N"] * 6)  # which sink nobody
    page.click("#coach")
    best, stakes = page.locator("#advice button").first, []
    while persons_turn(page):
        stakes.append(best.locator("small").inner_text())
        before = page.inner_text("#moment")
        best.press("Enter")
        expect(page.locator("#moment")).not_to_have_text(before)
    assert re.fullmatch(r"1st place \d+%, across \d+%", stakes[0])
    assert stakes[-1] == "across in 2nd place 100%"
    expect(page.locator("#headline")).to_contain_text("got across first")
    expect(page.locator("#chart")).to_contain_text("No mistakes found")
    expect(page.locator("#shares tr").first).to_contain_text("LuckSkill")
    report = page.inner_html("#chart")
    page.click("#review")
    expect(page.locator("#shares")).to_be_visible()
    assert page.inner_html("#chart") == report


def click_twice(page, target, gap=200):
    box = target.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(gap)
    page.wait_for_timeout(600)


@pytest.mark.firefox
def test_a_double_click_or_a_held_enter_does_one_thing(page):
    open_game(page, "glacier_collapse", ["person"] * 3)
    moment = page.locator("#moment")
    click_twice(page, page.locator(".square").last)  # the next person can go there too
    expect(moment).to_have_text("1 of 1")
    page.locator(".square").last.focus()
    for _ in range(5):
        page.keyboard.down("Enter")
        page.wait_for_timeout(150)
    page.keyboard.up("Enter")
    expect(moment).to_have_text("2 of 2")
    click_move(page, page.locator(".square").last)
    timeline = page.locator("#timeline").bounding_box()
    click_twice(page, page.locator("#place"))
    expect(moment).to_have_text("4 of 4")
    assert page.locator("#timeline").bounding_box() == timeline
    page.evaluate("for (let i = 0; i < 5; i++) document.querySelector('#undo').click()")
    expect(moment).to_have_text("0 of 0")
    expect(page.locator("#message")).to_be_hidden()


@pytest.mark.firefox
def test_the_keyboard_turns_and_places_the_crack_at_the_focused_endpoint(page):
    def has_endpoints(table):
        return len({str(move["point"]) for move in moves(table)}) > 2

    open_at_its_end(page, record_until(make_setup("glacier_collapse"), has_endpoints))
    last = page.locator(".endpoint").last
    point = last.get_attribute("aria-label").removeprefix("Endpoint ")
    last.focus()
    page.keyboard.press("r")
    expect(page.locator("#preview")).to_contain_text(f"crack from {point}, turned")
    words = page.inner_text("#preview").partition(":")[0]
    page.keyboard.press("Enter")
    expect(page.locator("#log .latest").last).to_contain_text(words)


@pytest.mark.firefox
def test_new_game_offers_those_who_fit_and_says_in_sight_why_it_cannot_start(page):
    page.may_fail = True
    page.click("#new-game")
    page.select_option("[name='seat 1']", "pretrained")
    expect(page.locator("[name='seat 0'] [value=optimal]")).to_contain_text("the strongest")
    retype(page.locator("[name=players]"), 4)
    page.select_option("[name=objective]", "around_the_world")
    expect(
        page.locator("[name='seat 0'] option:is([value=optimal], [value=pretrained])")
    ).to_have_count(0)
    expect(page.locator("[name='seat 1'] option:checked")).to_contain_text("cannot play")
    page.click("#start")
    expect(page.locator("#setup-error")).to_contain_text("no pretrained")
    expect(page.locator("#setup-error")).to_be_in_viewport(ratio=1)
    page.select_option("[name='seat 1']", "walker")
    expect(page.locator("#setup-error")).to_be_hidden()

    page.get_by_text("Rules").and_(page.locator("summary")).click()
    expect(page.locator("#setup-rules")).to_contain_text("each of the other sides, clockwise")
    page.select_option("[name=game]", "glacier_collapse")
    page.click("summary")
    page.select_option("[name=water_ties]", "player")
    page.check("[name=short_opening]")
    expect(page.locator("#setup-rules")).to_contain_text("first walk is one step")
    page.click("#start")
    expect(page.locator("#players li")).to_have_count(4)
    page.click("#rules")
    expect(page.locator("#rules-list")).to_contain_text("A tied contest goes to you")


def test_new_game_remembers_the_players_and_takes_no_size_that_it_ignores(page, address):
    new_game(page, "ice_dice", ["person", "search"], seconds=0.7, board="generated", board_size=9)
    expect(page.locator(".ig-scene")).to_have_attribute("data-rows", "9")
    page.click("#new-game")
    page.select_option("[name=board]", "pond")
    expect(page.locator("[name=board_size]")).to_be_disabled()
    page.goto(address)
    persons_turn(page)
    page.click("#new-game")
    expect(page.locator("[name='seat 1']")).to_have_value("search")
    expect(page.locator("[name=seconds]")).to_have_value("0.7")


def test_an_agent_that_cannot_be_reached_pauses_the_game_and_says_so(page):
    page.may_fail = True
    page.route("**/think", lambda route: route.abort(), times=1)
    open_game(page, "ice_dice", ["walker", "person"])
    expect(page.locator("#message")).to_contain_text("The game is paused")
    expect(page.locator("#waiting")).to_contain_text("player_0 is paused")
    click_move(page, page.locator("#resume"))
    expect(page.locator("#message")).to_be_hidden()


def test_an_undo_that_crosses_an_agents_move_blames_nobody(page):
    page.may_fail, answers = True, []
    page.route("**/think", lambda route: answers.append((route, route.fetch())))
    open_game(page, "ice_dice", ["person", "walker"])
    click_move(page, page.locator(".square").first)
    while not answers:
        page.wait_for_timeout(100)
    route, answer = answers[0]
    assert answer.json()["last"] == 2
    click_move(page, page.locator("#undo"))
    route.fulfill(response=answer)  # only now does the page hear of the agent's move
    expect(page.locator("#moment")).to_have_text("0 of 0")
    expect(page.locator("#message")).to_be_hidden()


def test_a_phone_shows_all_that_a_forced_pass_needs_on_its_first_screen(page):
    def must_pass(table):
        return [table.describe(action) for action in table.legal_actions()] == ["pass"]

    page.set_viewport_size(PHONE)
    crowded = make_setup("ice_dice", board=["NN#", "...", "#SS"], players=4)
    open_at_its_end(page, record_until(crowded, must_pass))
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#hint")).to_have_text("You have no move with this roll, so pass.")
    for part in ("#players", "#hint", "#pass", "#board", "#zoom"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    click_move(page, page.locator("#pass"))


def can_cross(table):
    return any(move["survival"] for move in moves(table))


@pytest.mark.firefox
def test_a_phone_can_zoom_and_asks_before_a_contest(page):
    page.set_viewport_size(PHONE)
    open_at_its_end(page, record_until(make_setup("glacier_collapse"), can_cross))
    page.click("#zoom")
    assert page.locator(".risky").first.bounding_box()["width"] > 32
    expect(page.locator("#picture .ig-acting")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    played = moves_made(page)
    page.locator(".risky").first.click()
    expect(page.locator("#question")).to_contain_text("50% to survive")
    page.click("#no")
    page.locator(".risky").first.click()
    assert moves_made(page) == played
    click_move(page, page.locator("#yes"))
    assert moves_made(page) == played + 1
    expect(page.locator("#log")).to_contain_text("try to cross the water")


def test_a_zoomed_board_follows_a_token_to_where_it_slides(page):
    page.set_viewport_size(PHONE)
    record = record_until(make_setup("glacier_collapse"), can_cross)
    upload(page, record.to_text().encode())
    expect(page.locator("#moment")).to_have_text(f"0 of {len(record.actions)}")
    page.click("#zoom")
    click_move(page, page.locator("#return"))
    token = page.locator("#picture .ig-acting")
    token.evaluate("(token) => token.getAnimations().forEach((slide) => slide.finish())")
    expect(token).to_be_in_viewport(ratio=1)


@pytest.mark.firefox
def test_it_plays_through_a_forwarded_port(blank, address):
    with forwarded(address) as elsewhere:
        blank.goto(elsewhere)
        click_move(blank, blank.locator(".square").first)
        expect(blank.locator("#log")).to_contain_text("roll-off")
