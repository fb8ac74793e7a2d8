"""Measures that stand above both evaluation and training."""
