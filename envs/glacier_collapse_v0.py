"""Glacier Collapse, version 0."""

from icegames.envs.makers import Makers

__all__ = ["batch", "env", "raw_env", "table"]

_makers = Makers("glacier_collapse-v0")
env = raw_env = _makers.env
batch = _makers.batch
table = _makers.table
