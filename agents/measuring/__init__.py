"""Measures that stand above both evaluation and training."""

COMPILING = "the learned best reply"
