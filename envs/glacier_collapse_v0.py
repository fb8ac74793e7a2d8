"""Glacier Collapse, version 0."""

from icegames.envs.makers import Makers

__all__ = ["batch", "env", "parallel_env", "raw_env", "table"]

_makers = Makers("glacier_collapse-v0")
env = raw_env = _makers.env
parallel_env = _makers.parallel_env
batch = _makers.batch
table = _makers.table
