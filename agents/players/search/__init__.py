"""Monte Carlo tree search with chance nodes, for any game and any number of players."""

COMPILING = "search"
