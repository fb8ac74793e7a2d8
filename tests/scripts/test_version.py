"""The docs ask users to cite the version, so it is easy to find."""

import json
from importlib import metadata

import pytest

from icegames.agents import tournament
from icegames.envs import make_setup
from support.cli import icegames

VERSION = metadata.version("icegames")


def test_the_command_prints_it():
    assert icegames("--version").stdout == f"icegames {VERSION}\n"


@pytest.mark.parametrize(
    "words", ["evaluate ice_dice random --games 2", "board check pond --quick"]
)
def test_results_record_it(words):
    assert json.loads(icegames(*words.split(), "--json").stdout)["icegames_version"] == VERSION


def test_a_tournaments_files_record_it_and_another_version_resumes_them(tmp_path, monkeypatch):
    words = ["tournament", "ice_dice", "random", "walker", "--games=4", f"--out={tmp_path}"]
    with monkeypatch.context() as patch:
        patch.setattr("icegames.envs.common.version.package_version", lambda: "0.0.1")
        tournament(make_setup("ice_dice"), words[2:4], games=4, on_failure="forfeit", out=tmp_path)
    assert json.loads((tmp_path / "tournament.json").read_text())["icegames_version"] == "0.0.1"
    icegames(*words, "--resume")
    assert json.loads((tmp_path / "tournament.json").read_text())["icegames_version"] == VERSION
    assert f"icegames {VERSION}" in (tmp_path / "report.html").read_text()
