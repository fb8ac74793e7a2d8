import os
import re

import pytest
from fastapi.testclient import TestClient

from icegames.envs import make_setup
from icegames.scripts.web.app import build_app
from icegames.scripts.web.players import Players
from support import browser as ui
from support.entrants import write_run

RUN = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The server's working folder."""
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def address(served):
    write_run(served / RUN, make_setup("ice_dice", board="pond"))
    (served / "secret.txt").write_text("N..\n..S\n")
    with ui.serving("ice_dice", "--run", RUN, "--data", "data", cwd=served) as address:
        yield address


@pytest.fixture
def start_app(tmp_path):
    """Each call is a new server in this process, on the same data folder."""

    def start(*own):
        app = build_app(Players(own), make_setup("ice_dice"), tmp_path / "data")
        return TestClient(app, "http://localhost/api/")

    return start


def pytest_generate_tests(metafunc):
    """Firefox is slower, so it runs only the marked tests unless ALL_IN_FIREFOX is set."""
    if "browser" in metafunc.fixturenames:
        both = metafunc.definition.get_closest_marker("firefox") or os.environ.get("ALL_IN_FIREFOX")
        names = ["chromium", "firefox"] if both else ["chromium"]
        metafunc.parametrize("browser", names, indirect=True, scope="module")


@pytest.fixture(scope="module")
def browser(request):
    if not ui.find(request.param) and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param} on PATH")
    with ui.launched(request.param) as browser:
        yield browser


@pytest.fixture
def blank(browser):
    """A tab with no page. No test may leave an error on the console, or ask another host."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(ui.PATIENCE)
    page = context.new_page()
    page.may_fail = False  # Chromium logs each request that is not a success
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: errors.append(what))
    ours = re.compile(r"(blob:)?http://(127\.0\.0\.1|localhost):")
    page.on("request", lambda asked: ours.match(asked.url) or errors.append(asked.url))
    yield page
    context.close()
    allowed = "status of 40[049]|net::ERR_" if page.may_fail else "(?!)"
    assert [error for error in errors if not re.search(allowed, str(error))] == []


@pytest.fixture
def page(blank, address, served):
    """The page, with nothing saved yet."""
    for file in served.glob("data/*/*"):
        file.unlink(missing_ok=True)
    blank.goto(address)
    ui.persons_turn(blank)
    return blank
