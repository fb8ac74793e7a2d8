"""`tests/install/run light` tries the real install."""

import re
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from icegames.agents import make_agent
from icegames.envs import IceGamesError, make_setup

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def test_the_advice_for_a_missing_torch_names_versions_that_we_support(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(IceGamesError, match="pip install torch") as refusal:
        make_agent("pretrained", make_setup("ice_dice"))
    supported = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
    advised = dict(re.findall(r'"([\w-]+)~=([\d.]+)"', str(refusal.value)))
    assert advised.keys() == {"stable-baselines3", "sb3-contrib"}
    assert all(version in supported[name] for name, version in advised.items())
