"""The `Game` protocol, and the compiled loops that play any game."""

COMPILING = "the rules"
