"""Nothing that a person made on the page is lost, in real browsers."""

import json
import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from icegames.agents import read_records
from icegames.envs import make_setup
from support.browser import (
    click_move,
    downloaded,
    new_game,
    open_at_its_end,
    open_game,
    persons_turn,
    retype,
    serving,
    upload,
)
from support.random_records import record_until

PEOPLE = ["person", "person"]
POND = make_setup("ice_dice", board="pond")


def play(page, count):
    page.bring_to_front()
    for _ in range(count):
        before = page.inner_text("#moment")
        page.locator("#moves button").first.press("Enter")
        expect(page.locator("#moment")).not_to_have_text(before)


def paint(page, square, saved_as):
    page.get_by_label(f"{square} plain").click()
    expect(page.locator("#boards-saved")).to_have_text(f"Saved as “{saved_as}”")


def press(page, words):
    page.get_by_role("button", name=words, exact=True).click()


def test_games_and_designs_outlive_a_killed_server(blank, tmp_path):
    page = blank
    with serving("--data", tmp_path, ending=signal.SIGKILL) as address:
        page.goto(address)
        persons_turn(page)
        open_game(page, "ice_dice", PEOPLE)
        play(page, 5)
        click_move(page, page.locator("#undo"))
        board = page.inner_html("#picture")
        page.click("[data-view=cracks]")
        page.click("#clear-shape")
        expect(page.locator("#cracks-saved")).to_contain_text("Saved as")
        page.may_fail = True
    page.locator("#sketch").press("ArrowUp")
    expect(page.locator("#message")).to_contain_text("Trying again")
    with serving("--data", tmp_path, port=urlsplit(address).port):
        expect(page.locator("#cracks-saved")).to_contain_text("Saved as")
        assert [file.read_text()[:2] for file in tmp_path.glob("cracks/*.txt")] == ["N\n"]
        page.click("[data-view=play]")
        page.reload()
        expect(page.locator("#moment")).to_have_text("4 of 4")
        assert page.inner_html("#picture") == board
        page.click("#redo")
        expect(page.locator("#moment")).to_have_text("5 of 5")


@pytest.mark.firefox
def test_a_new_game_leaves_the_old_one_to_reopen_rename_download_and_delete(page, tmp_path):
    page.may_fail = True
    open_game(page, "ice_dice", PEOPLE)
    play(page, 2)
    old, other = page.url, page.context.new_page()
    other.goto(old)
    persons_turn(other)
    new_game(other, "glacier_collapse", PEOPLE)
    play(page, 1)
    page.evaluate("(address) => { location.href = address; }", other.url)  # as pasting it does
    expect(page.locator("#title")).to_have_text("Glacier Collapse")

    page.click("[data-view=saved]")
    expect(page.locator("#saved-games li")).to_have_count(2)
    name = "<b>ours</b>"
    press(page, "Rename Ice Dice: Sprint")
    page.fill("#answer", name)
    page.keyboard.press("Enter")
    file = downloaded(page, f"[aria-label='Download {name}']", tmp_path / "game.jsonl")
    assert len(read_records(file)[0].actions) == 3
    press(page, f"Open {name}")
    expect(page.locator("#moment")).to_have_text("3 of 3")
    assert page.url == old

    page.click("[data-view=saved]")
    for answer, left in (("#no", 2), ("#yes", 1)):
        press(page, f"Delete {name}")
        page.click(answer)
        expect(page.locator("#saved-games li")).to_have_count(left)
    other.goto(old)
    expect(other.locator("#message")).to_contain_text("may have been deleted")
    new_game(other, "ice_dice", PEOPLE)
    expect(other.locator("#message")).to_be_hidden()


def test_failed_requests_during_a_reload_leave_the_game_and_its_address(page):
    page.may_fail = True
    open_game(page, "ice_dice", PEOPLE)
    play(page, 2)
    address, failed = page.url, []

    def fail_once(route):
        if route.request.url in failed:
            return route.continue_()
        failed.append(route.request.url)
        return route.abort()

    page.route("**/api/**", fail_once)
    page.reload()
    expect(page.locator("#moment")).to_have_text("2 of 2")
    expect(page.locator("#message")).to_be_hidden()
    assert (page.url, sum("preparing" not in url for url in failed)) == (address, 2)


def test_looking_back_is_said_and_undoes_nothing(page):
    open_game(page, "ice_dice", PEOPLE)
    play(page, 6)
    page.locator("#timeline").fill("3")
    expect(page.locator("#looking-back")).to_contain_text("looking back, at move 3 of 6")
    expect(page.locator("#undo")).to_be_disabled()
    press(page, "Back to the game")
    expect(page.locator("#looking-back")).to_be_hidden()
    board = page.inner_html("#picture")
    for button in ("#undo", "#undo", "#redo", "#redo"):
        click_move(page, page.locator(button))
    assert page.inner_html("#picture") == board
    expect(page.locator("#redo")).to_be_disabled()


def test_the_games_of_a_damaged_file_can_be_picked_after_a_reload_and_a_branch(page):
    page.may_fail = True
    short, long = (record_until(POND, lambda table: table.is_over, seed=seed) for seed in (0, 1))
    upload(page, f"{{damaged\n{short.to_text()}{long.to_text()}".encode())
    expect(page.locator("#message")).to_contain_text("This is game 2")
    expect(page.locator("#moment")).to_have_text(f"0 of {len(short.actions)}")
    page.reload()
    page.locator("#timeline").fill("3")
    press(page, "Play on from here")
    page.click("#start")
    expect(page.locator("#moment")).to_have_text("3 of 3")
    for number, part, text in (
        ("1", "#message", "line 1"),
        ("3", "#moment", f"0 of {len(long.actions)}"),
    ):
        retype(page.locator("#record-number"), number)
        page.keyboard.press("Enter")
        expect(page.locator(part)).to_contain_text(text)


def test_a_record_goes_on_with_its_agents_and_credits_them_with_no_persons_move(page, tmp_path):
    unfinished = record_until(POND, lambda table: table.player == 1, ["person", "walker"])
    open_at_its_end(page, unfinished)
    expect(page.locator("#log")).to_contain_text("player_1: start on")

    finished = record_until(POND, lambda table: table.is_over, ["walker", "greedy"])
    open_at_its_end(page, finished)
    click_move(page, page.locator("#undo"))
    own = f"#targets > :not([data-action='{finished.actions[-1]}'])"
    click_move(page, page.locator(own).first)
    (record,) = read_records(downloaded(page, "#save", tmp_path / "game.jsonl"))
    assert (record.agents, "walker against greedy" in record.note) == (PEOPLE, True)


def test_start_from_rows_and_a_second_tab_destroy_no_board(page, served, tmp_path):
    def boards():
        return sorted(file.read_text() for file in served.glob("data/boards/*.txt"))

    page.may_fail = True  # three rows cannot be played
    page.click("[data-view=boards]")
    page.fill("#race", "there_and_back")
    paint(page, [1, 1], "My pond")
    page.reload()
    expect(page.locator("#race")).to_have_value("there_and_back")
    file = downloaded(page, "#get-board", tmp_path / "lake.txt")
    note, rows = file.read_text().split("\n", 1)
    assert boards() == [rows] and "Checked for There and Back Again" in note

    other = page.context.new_page()
    other.goto(page.url)
    other.click("[data-view=boards]")
    paint(other, [3, 3], "My pond")
    paint(page, [1, 2], "My pond (2)")
    expect(page.locator("#message")).to_contain_text("changed elsewhere")
    both = boards()
    for rows in ("3", "7"):
        retype(page.locator("#rows"), rows)
        page.keyboard.press("Enter")
        expect(page.locator("#boards-saved")).to_have_text("Saved as “My pond (3)”")
    assert sorted(set(boards())) == both  # the rows came back
    page.select_option("#template", "rink")
    paint(page, [1, 1], "My rink")
    assert set(both) < set(boards())

    upload(page, file.read_bytes(), "#boards-file", "lake.txt")
    expect(page.locator("#boards-saved")).to_have_text("Saved as “lake”")
    page.click("[data-view=saved]")
    expect(page.locator("#saved-boards li")).to_have_count(5)
    press(page, "Open My pond")
    expect(page.get_by_label("[3, 3] black")).to_be_visible()


def test_designs_in_the_browsers_storage_are_taken_over_and_a_crack_file_opens(page, tmp_path):
    earlier = {"board": ["N#.", "..S"], "cracks": ["nne", "E", "S", "W", "NN", "N|E"]}
    for item, lines in earlier.items():
        page.evaluate("(pair) => localStorage.setItem(...pair)", [item, json.dumps(lines)])
    page.reload()
    page.click("[data-view=boards]")
    expect(page.locator("#canvas button")).to_have_count(6)
    page.click("[data-view=cracks]")
    expect(page.locator("#steps")).to_have_value("NNE")
    file = downloaded(page, "#get-cracks", tmp_path / "mine.txt")
    page.click("#standard-cracks")
    expect(page.locator("#steps")).not_to_have_value("NNE")
    upload(page, file.read_bytes(), "#cracks-file", "mine.txt")
    expect(page.locator("#steps")).to_have_value("NNE")
    page.reload()
    page.click("[data-view=saved]")
    expect(page.locator("#saved li b")).to_have_text(
        ["My earlier board", "mine", "My earlier cracks"]
    )
