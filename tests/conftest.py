import gc
import os
import signal
from pathlib import Path

import pytest

from icegames.agents.training import curves

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it at its import

# Every test in these starts Python anew.
SLOW = [Path(__file__).parent / path for path in ("scripts", "envs/jit/test_cache.py")]


def pytest_itemcollected(item):
    if any(map(item.path.is_relative_to, SLOW)):
        item.add_marker(pytest.mark.slow)


def pytest_collection_modifyitems(items):
    # The longest files go first, so that the workers finish together.
    items.sort(key=lambda item: not any(map(item.path.is_relative_to, SLOW)))


def pytest_collection_finish():
    gc.freeze()  # so that no search for garbage goes through all of torch again


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests neither read nor fill the user's own cache and saved games."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ICEGAMES_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ICEGAMES_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell's background jobs ignore SIGINT and pass that on, but some tests press Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def one_picture_of_each_kind():
    """Drawing takes most of a tiny run, so runs with the same title and columns share a picture."""
    draw, pictures = curves.draw_curves, {}

    def draw_once(runs, title, *more):
        if more:  # `compare`
            return draw(runs, title, *more)
        kind = title, frozenset(column for rows in runs.values() for row in rows for column in row)
        if kind not in pictures:
            pictures[kind] = draw(runs, title)
        return pictures[kind]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(curves, "draw_curves", draw_once)
        yield
