"""How much a request may ask for."""

REQUEST_BYTES = 2**20
GAMES_IN_MEMORY = 100  # the others are read from disk again
NAME_LENGTH = 80
MOVES = 5000  # in one game
THINKING_SECONDS = 5.0  # for one move of `search` or `expert`
SOLVED_POSITIONS = 5_000_000
LONG_JOBS = 4  # agents, coaches and board checks at work at once
HARDENING_SECONDS = 10
