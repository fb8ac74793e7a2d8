"""The real server and a real browser."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

from playwright.sync_api import expect, sync_playwright

from support.cli import COMMAND

PATIENCE = 180_000  # milliseconds; with a cold cache, an agent is compiled before it moves
expect.set_options(timeout=PATIENCE)


def find_chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def serving(*words, **settings):
    """Run `icegames play`, and give its address. Ctrl-C must end it without a traceback."""
    command = [*COMMAND, "play", "--port", "0", "--no-browser", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **settings) as server:
        try:
            found = re.search(r"http://\S+/", server.stdout.readline())
            assert found, server.stderr.read()
            yield found[0]
        finally:
            server.send_signal(signal.SIGINT)
            errors = server.communicate(timeout=120)[1]
    assert "Traceback" not in errors, errors


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=find_chromium(), args=flags)


def new_game(page, game, seats, seed=1, **options):
    page.click("#new-game")
    page.select_option("[name=game]", game)
    page.evaluate("document.querySelector('#setup details').open = true")
    for name, value in {"players": len(seats), "seed": seed, **options}.items():
        field = page.locator(f"#setup [name='{name}']")
        is_list = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value) if is_list else field.fill(str(value))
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


def upload(page, text):
    page.set_input_files("#file", {"name": "a.jsonl", "mimeType": "text/plain", "buffer": text})
