"""The interfaces that users hold, each written once for any game."""
