"""What the page shows matches its labels, and it leaves nobody guessing."""

import re

import pytest
from playwright.sync_api import expect

from icegames.agents import evaluate
from icegames.envs import make_setup
from icegames.envs.adapters.records import records_text
from icegames.scripts.web import limits, preparing
from support.browser import click_move, open_at_its_end, open_game, retype, upload
from support.random_records import record_until

PEOPLE = ["person", "person"]
PHONE = {"width": 360, "height": 640}


def held(page, pattern):
    """Keep back the answers to such requests. Gives a function that lets the first one through."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)

    def release():
        while not routes:
            page.wait_for_timeout(20)
        with page.expect_response(pattern):
            routes[0].continue_()

    return release


def test_a_held_key_in_the_game_box_ends_on_the_game_that_it_names(page):
    setup = make_setup("glacier_collapse", size=8)
    records = evaluate(setup, ["walker", "random"], games=20, records=True).records
    upload(page, records_text(records).encode())
    games = page.locator("#record-list option")
    expect(games).to_have_count(20)
    assert re.fullmatch(r"1\. walker against random, \w+ won, \d+ moves", games.first.inner_text())
    release = held(page, "**/records/*?number=*")
    for _ in range(16):
        page.press("#record-number", "ArrowUp")
    expect(page.locator("#frame")).to_have_attribute("aria-busy", "true")
    release()
    expect(page).to_have_title(re.compile("game 17"))
    expect(page.locator("#frame")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#record-list")).to_have_value("17")
    page.select_option("#record-list", "4")
    expect(page.locator("#moment")).to_have_text(f"0 of {len(records[3].actions)}")
    page.may_fail = True
    retype(page.locator("#record-number"), 99)
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("not 99")
    expect(page.locator("#record-number")).to_have_value("4")


def test_the_coach_counts_the_time_limit_or_says_that_it_does_not(page):
    open_game(page, "glacier_collapse", PEOPLE, max_cycles=3)
    page.click("#coach")
    expect(page.locator("#advice button").first).to_contain_text("across 0%")
    expect(page.locator("#advice")).not_to_contain_text("time limit")
    open_game(page, "ice_dice", PEOPLE, max_cycles=3, board="pond")
    expect(page.locator("#advice")).to_contain_text("does not count the time limit")


def test_the_designers_and_saved_recover_when_the_server_is_back(page):
    page.may_fail = True
    for view, edit, result in [
        ("boards", page.get_by_label("[1, 1] plain").click, "#try-board:enabled"),
        ("cracks", lambda: page.press("#sketch", "ArrowLeft"), "#try-cracks:enabled"),
        ("saved", lambda: page.click("[data-view=saved]"), "#saved-boards li"),
    ]:
        page.click(f"[data-view={view}]")
        expect(page.locator(result)).to_be_visible()
        page.route("**/api/**", lambda route: route.abort())
        edit()
        expect(page.locator("#message")).to_contain_text("does not answer")
        page.unroute("**/api/**")
        expect(page.locator("#message")).to_be_hidden()
        expect(page.locator(f"#{view}")).not_to_contain_text(re.compile("Checking|not answer"))
        expect(page.locator(result)).to_be_visible()


def test_two_quick_presses_make_one_move_and_the_focus_goes_forward(page):
    open_game(page, "glacier_collapse", ["person"] * 3)
    page.locator(".square").first.focus()
    # In the page, so that a slow machine cannot stretch the time between them.
    is_let_through = page.evaluate("""async () => {
        const enter = { key: "Enter", bubbles: true, cancelable: true };
        const press = () => new KeyboardEvent("keydown", enter);
        const [first, second, button] = [press(), press(), document.activeElement];
        button.dispatchEvent(first);
        button.click();
        while (button.isConnected) await new Promise((resolve) => setTimeout(resolve, 5));
        return document.activeElement.dispatchEvent(second);
    }""")
    assert not is_let_through
    expect(page.locator(":focus")).to_have_attribute("aria-label", "go to [2, 2]")
    page.wait_for_timeout(600)
    page.keyboard.press("Enter")
    expect(page.locator("#moment")).to_have_text("2 of 2")


def test_a_slow_start_is_explained_and_can_be_cancelled(page):
    before, release = page.url, held(page, "**/api/games")
    page.route("**/preparing", lambda route: route.fulfill(json={"work": "Compiling once."}))
    page.click("#new-game")
    page.click("#start")
    expect(page.locator("#setup .preparing")).to_have_text("Compiling once.")
    page.click("#cancel")
    expect(page.locator("#preparing")).to_be_visible()
    with page.expect_response("**/delete"):
        release()
    expect(page.locator("#preparing")).to_be_hidden()
    assert page.url == before


def test_the_server_says_what_it_prepares(start_app, monkeypatch):
    client = start_app()
    assert client.get("preparing").json() == {"work": ""}
    with preparing.solving():
        assert "only once" in client.get("preparing").json()["work"]
    monkeypatch.setattr(preparing, "compiling", ["expert and td for glacier_collapse"])
    assert "for Glacier Collapse" in client.get("preparing").json()["work"]


def test_a_reload_keeps_pause_and_the_move_that_is_looked_at(page):
    open_game(page, "ice_dice", ["walker", "walker"])
    expect(page.locator("#log")).to_contain_text("roll-off")
    page.click("#pause")
    page.wait_for_timeout(600)
    page.locator("#timeline").fill("1")
    expect(page.locator("#looking-back")).to_be_visible()
    page.reload()
    expect(page.locator("#looking-back")).to_contain_text("at move 1 of")
    expect(page.locator("#pause")).to_have_attribute("aria-pressed", "true")


def test_the_steps_box_keeps_what_is_typed_and_edits_can_be_undone(page):
    page.click("[data-view=cracks]")
    box = page.locator("#steps")
    retype(box, "NE")
    box.press("ArrowLeft")
    page.keyboard.type(" w")
    expect(box).to_have_value("N wE")
    retype(box, "N4E4")
    expect(page.locator("#crack-verdict")).to_contain_text("“4” is not a step")
    expect(page.locator("#try-cracks")).to_be_disabled()
    page.click("#undo-cracks")
    expect(box).to_have_value("NWE")
    expect(page.locator("#try-cracks")).to_be_enabled()


def test_a_boards_figures_are_its_own_and_it_can_be_hardened_and_undone(page):
    page.click("[data-view=boards]")
    expect(page.locator("#facts")).to_contain_text("So this board is easy")
    release = held(page, "**/api/boards")
    page.fill("#race", "there and back again")
    expect(page.locator("#facts")).to_be_hidden()
    release()
    expect(page.locator("figcaption")).to_contain_text("There and Back Again")
    page.route("**/harden", lambda route: route.fulfill(json={"rows": ["N.#", "#.S"]}))
    page.click("#harden")
    expect(page.locator("#canvas button")).to_have_count(6)
    page.press("#undo-boards", "ControlOrMeta+z")
    expect(page.locator("#canvas button")).to_have_count(49)
    expect(page.locator("#undo-boards")).to_be_disabled()


def test_the_server_hardens_a_board(start_app, monkeypatch):
    monkeypatch.setattr(limits, "HARDENING_SECONDS", 0.2)
    client, rows = start_app(), ["..N..", *["....."] * 3, "..S.."]
    found = client.post("boards/harden", json={"rows": rows}).json()
    assert client.post("boards", json={"rows": found["rows"]}).json()["fair"]


def test_a_phone_shows_why_you_were_eaten_and_zooms_a_thin_sheet(page):
    def was_eaten(table):
        return table.position()["status"] == ["eaten", "ice"]

    page.set_viewport_size(PHONE)
    open_at_its_end(page, record_until(make_setup("glacier_collapse"), was_eaten))
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#latest")).to_contain_text("player_0 is eaten")
    expect(page.locator("#latest svg")).to_have_count(2)
    for part in ("#latest", "#title", "#board"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for size in ([7, 60], [60, 7]):
        open_game(page, "glacier_collapse", PEOPLE, size=size)
        page.click("#zoom")
        box = page.locator("#frame").bounding_box()
        assert min(box["width"], box["height"]) > 250
        page.click("#zoom")


@pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])
def test_new_game_speaks_a_players_words_and_hides_no_focused_field(page, game):
    page.set_viewport_size(PHONE)
    page.click("#new-game")
    page.select_option("[name=game]", game)
    page.click("summary")
    shown = page.locator("#setup-game, #setup-more").all_inner_texts()
    shown += page.eval_on_selector_all("#setup input", "(all) => all.map((box) => box.value)")
    assert not re.search(r"[a-z]_[a-z]|cycles|\d{6}", " ".join(shown))
    assert page.eval_on_selector_all(
        "[type=number][step=any]", "(all) => all.every((box) => box.value)"
    )
    page.focus("[name=game]")
    while not page.evaluate("document.activeElement.matches('#start')"):
        box = page.locator(":focus").bounding_box()
        assert box["y"] + box["height"] <= page.locator("#setup footer").bounding_box()["y"] + 1
        page.keyboard.press("Tab")
    page.fill("[name=players]", "")
    expect(page.locator("#setup-error")).to_have_text("Players must be a whole number.")
    page.fill("[name=players]", "2")
    page.fill("[name=max_cycles]", "0")
    expect(page.locator("#setup-error")).to_have_text("Time limit must be at least 1.")


def test_a_one_explains_pushes(page):
    def can_push(table):
        return any("push" in table.describe(action) for action in table.legal_actions())

    open_at_its_end(page, record_until(make_setup("ice_dice"), can_push))
    expect(page.locator("#hint")).to_contain_text("an arrow pushes")
    click_move(page, page.locator(".push").first)
