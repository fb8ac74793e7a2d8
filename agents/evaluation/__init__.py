"""Measuring agents by playing them against each other."""
