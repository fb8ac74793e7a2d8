"""Print a pin for the lowest version of each dependency that the tests use."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in (
    project["dependencies"] + extras["window"] + extras["play"] + extras["openspiel"]
):
    name, lowest = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
    print(f"{name}=={lowest}")
