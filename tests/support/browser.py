"""The real server and a real browser."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from icegames.envs.adapters.records import Record
from support.cli import COMMAND

PATIENCE = 180_000  # milliseconds; with a cold cache, an agent is compiled before it moves
expect.set_options(timeout=PATIENCE)
PROGRAMS = {
    "chromium": (
        os.environ.get("CHROMIUM", "chromium-headless-shell"),  # the same engine, and quicker
        *("chromium", "chromium-browser", "google-chrome"),
    ),
    "firefox": (os.environ.get("FIREFOX", "firefox-esr"), "firefox"),
}
SETTINGS = {
    "chromium": {"args": ["--disable-gpu", "--disable-quic", "--disable-background-networking"]},
    "firefox": {"channel": "moz-firefox"},  # a stock Firefox, driven by WebDriver BiDi
}
_UNFINISHED = (".part", ".crdownload")


def find(browser):
    return next(filter(None, map(shutil.which, PROGRAMS[browser])), None)


@contextlib.contextmanager
def serving(*words, port=0, ending=signal.SIGINT, **settings):
    """Run `icegames play`, and give its address. Ctrl-C must end it without a traceback."""
    command = [*COMMAND, "play", "--port", str(port), "--no-browser", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **settings) as server:
        try:
            found = re.search(r"http://\S+/", server.stdout.readline())
            assert found, server.stderr.read()
            yield found[0]
        finally:
            server.send_signal(ending)
            errors = server.communicate(timeout=120)[1]
    assert "Traceback" not in errors, errors


@contextlib.contextmanager
def launched(browser):
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as downloads:
        settings = {"executable_path": find(browser), "downloads_path": downloads}
        running = getattr(playwright, browser).launch(**settings, **SETTINGS[browser])
        running.downloads = Path(downloads)
        yield running
        running.close()


def retype(field, value):
    """In Firefox, Playwright's `fill` adds to what a number field holds."""
    field.press("ControlOrMeta+a")
    field.page.keyboard.type(str(value))


def new_game(page, game, seats, seed=1, **options):
    page.click("#new-game")
    page.select_option("[name=game]", game)
    page.evaluate("document.querySelector('#setup details').open = true")
    for name, value in {"players": len(seats), "seed": seed, **options}.items():
        field = page.locator(f"#setup [name='{name}']")
        is_list = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value) if is_list else retype(field, value)
    for seat, name in enumerate(seats):
        page.select_option(f"[name='seat {seat}']", name)
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()


def moves_made(page):
    return int(page.inner_text("#moment").split()[-1])


def click_move(page, target):
    """Click, and wait for the move to show."""
    before = page.inner_text("#moment")
    target.click()
    expect(page.locator("#moment")).not_to_have_text(before)


def persons_turn(page):
    """Wait until a person is to act (True) or the game is over (False)."""
    page.wait_for_selector("#turn-card:visible, #clock:has-text('Game over')")
    return page.is_visible("#turn-card")


def upload(page, content, field="#file", name="a.jsonl"):
    page.set_input_files(field, {"name": name, "mimeType": "text/plain", "buffer": content})


def downloaded(page, button, path):
    """Click, and move the file to `path`. Firefox reports no download, so its folder is watched."""
    page.click(button)
    for _ in range(PATIENCE // 50):
        page.wait_for_timeout(50)
        files = list(page.context.browser.downloads.iterdir())
        with contextlib.suppress(FileNotFoundError):
            if len(files) == 1 and files[0].suffix not in _UNFINISHED and files[0].stat().st_size:
                return Path(shutil.move(files[0], path))
    raise AssertionError(f"{button} downloaded nothing.")


def open_game(page, game, seats, seed=1, **options):
    """Quicker than `new_game`, for tests that are not about the dialog."""
    options["players"] = len(seats)
    asked = json.dumps({"game": game, "options": options, "seats": seats, "seed": seed})
    start = """async (body) => {
        document.querySelector("#moment").textContent = "";
        location.hash = (await (await fetch("/api/games", { method: "POST", body })).json()).key;
    }"""
    page.evaluate(start, asked)
    expect(page.locator("#moment")).not_to_be_empty()


def open_at_its_end(page, record: Record):
    upload(page, record.to_text().encode())
    expect(page.locator("#moment")).to_have_text(f"0 of {len(record.actions)}")
    click_move(page, page.locator("#return"))
