"""The same package as ../pyproject.toml describes, less its need for torch and Stable-Baselines3.

An extra can only add dependencies, so leaving some out takes a second way to build the package.
"""

import tomllib
from pathlib import Path

from setuptools import setup

TORCH = ("torch", "stable-baselines3", "sb3-contrib")
PLOTS = ("matplotlib", "tensorboard")  # they take 120 MB, so here they are an extra

whole = tomllib.loads(Path("../pyproject.toml").read_text(encoding="utf-8"))
project, layout = whole["project"], whole["tool"]["setuptools"]
needed, extras = project["dependencies"], project["optional-dependencies"]
setup(
    name=project["name"],
    version=project["version"],
    description=project["description"],
    license=project["license"],
    python_requires=project["requires-python"],
    install_requires=[each for each in needed if not each.startswith(TORCH + PLOTS)],
    extras_require=extras | {"plots": [each for each in needed if each.startswith(PLOTS)]},
    entry_points={"console_scripts": [f"{n} = {at}" for n, at in project["scripts"].items()]},
    packages=layout["packages"],
    package_dir={name: f"../{folder}" for name, folder in layout["package-dir"].items()},
    package_data={"": layout["package-data"]["*"]},
)
