"""Data that ships with the package: boards, crack sets, presets and weights."""
