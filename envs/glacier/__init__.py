"""Glacier Collapse: cross a sheet of ice while cracking it."""

COMPILING = "the rules"
