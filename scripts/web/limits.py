"""How much a request may ask for."""

REQUEST_BYTES = 2**20
OPEN_GAMES = 100
IDLE_SECONDS = 3600  # a game left alone this long may be closed, but only to make room
MOVES = 5000  # in one game
THINKING_SECONDS = 5.0  # for one move of `search`
SOLVED_POSITIONS = 5_000_000
LONG_JOBS = 4  # agents, coaches and board checks at work at once
