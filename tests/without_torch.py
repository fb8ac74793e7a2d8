"""Print the dependencies, less those that bring torch."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    if not re.match("torch|stable-baselines3|sb3-contrib", requirement):
        print(requirement)
