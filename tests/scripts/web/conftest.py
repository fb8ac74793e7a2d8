import pytest

from icegames.envs import make_setup
from support.browser import serving
from support.entrants import write_run

RUN = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write_run(folder / RUN, make_setup("ice_dice", board="pond"))
    (folder / "secret.txt").write_text("N..\n..S\n")
    with serving("ice_dice", "--run", RUN, cwd=folder) as address:
        yield address
