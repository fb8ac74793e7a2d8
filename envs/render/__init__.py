"""Scenes, and renderers that draw them as text, pixels and SVG without knowing the game."""
