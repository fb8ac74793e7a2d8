"""Ice Dice in slow, plain Python, written from the rules and sharing no code with the package.

It has the methods of a `Table`, so a test can feed both the same dice and moves.
"""

import copy

CROSSWORD = [
    "...#.N.N.#...",
    ".............",
    "....##.##....",
    "#...#...#...#",
    "..##.....##..",
    "W.#.......#.E",
    ".............",
    "W.#.......#.E",
    "..##.....##..",
    "#...#...#...#",
    "....##.##....",
    ".............",
    "...#.S.S.#...",
]
AREAS = "NESW"
STRAIGHT = [(-1, 0), (0, 1), (1, 0), (0, -1)]
DIAGONAL = [(-1, 1), (1, 1), (1, -1), (-1, -1)]
QUARTER_TURNS = {"left": 1, "opposite": 2, "right": 3}
PASS = 8


def shifted(square, direction, distance=1):
    return (square[0] + direction[0] * distance, square[1] + direction[1] * distance)


def listed(square):
    return None if square is None else list(square)


class IceDice:
    def __init__(
        self,
        players=2,
        board=CROSSWORD,
        objective="sprint",
        starts="choose",
        full_roll=True,
        hill_turns=6,
        hill_points=3,
        max_cycles=200,
    ):
        self.players, self.objective, self.full_roll = players, objective, full_roll
        self.hill_turns, self.hill_points, self.max_cycles = hill_turns, hill_points, max_cycles
        self.marks = {
            (r, c): mark for r, row in enumerate(board) for c, mark in enumerate(row) if mark != "#"
        }
        self.grays = [square for square, mark in self.marks.items() if mark in AREAS]
        self.tokens, self.homes = [None] * players, [None] * players
        self.progress = [0] * players
        self.turn, self.player = 0, 0
        self.die = self.hill = self.outcome = None
        if starts == "choose":
            self.phase = "choose"
        elif starts == "random":
            self.phase = "draw home"
        else:
            self.homes = [tuple(square) for square in starts]
            self.tokens = list(self.homes)
            self.phase = "roll off"

    # Dice

    def draws(self):
        """The equally likely results of the pending chance step."""
        if self.phase == "draw home":
            return [square for square in self.grays if square not in self.homes]
        if self.phase == "roll off":
            return list(range(self.players))
        if self.phase == "draw hill":
            barred = [*self.grays, *self.tokens, self.hill]
            return [square for square in self.marks if square not in barred]
        return [1, 2, 3, 4, 5, 6] if self.phase == "roll" else []

    @property
    def chances(self):
        return len(self.draws())

    def roll(self, outcome):
        result = self.draws()[outcome]
        if self.phase == "draw home":
            self.settle(result)
        elif self.phase == "roll off":
            self.player = result
            self.begin_turn()
        elif self.phase == "draw hill":
            self.hill, self.phase = result, "roll"
        else:
            self.die, self.phase = result, "move"

    # Moves

    def is_free(self, square):
        return square in self.marks and square not in self.tokens

    def slides(self):
        here, ends, full = self.tokens[self.player], {}, {}
        for action, direction in enumerate(STRAIGHT):
            for distance in range(1, self.die + 1):
                square = shifted(here, direction, distance)
                if square not in self.marks:
                    break
                if self.is_free(square):
                    ends[action] = square
                    if distance == self.die:
                        full[action] = square
        return full if self.full_roll and full else ends

    def moves(self):
        """Each legal action, with the seat whose token it moves and where that token lands."""
        me = self.player
        if self.phase == "choose":
            first = 9 + 4 * (self.players - 1)
            return {first + i: (me, s) for i, s in enumerate(self.grays) if s not in self.homes}
        if self.phase != "move":
            return {}
        moves = {action: (me, end) for action, end in self.slides().items()}
        if self.die == 6:
            for d, direction in enumerate(DIAGONAL):
                if self.is_free(end := shifted(self.tokens[me], direction)):
                    moves[4 + d] = (me, end)
        if self.die == 1:
            for k in range(1, self.players):
                other = (me + k) % self.players
                for d, direction in enumerate(STRAIGHT):
                    if self.is_free(end := shifted(self.tokens[other], direction)):
                        moves[9 + 4 * (k - 1) + d] = (other, end)
        return moves or {PASS: (None, None)}

    def legal_actions(self):
        return sorted(self.moves())

    def play(self, action):
        seat, square = self.moves()[action]
        if self.phase == "choose":
            self.settle(square)
            return
        self.turn += 1
        self.die = None
        if seat is not None:
            self.tokens[seat] = square
            if square in self.targets(seat):
                self.progress[seat] += 1
            if self.progress[seat] == self.progress_to_win(seat):
                self.end("won", seat)
                return
        if self.turn == self.max_cycles * self.players:
            self.end("truncated", None)
        else:
            self.player = (self.player + 1) % self.players
            self.begin_turn()

    def settle(self, square):
        self.homes[self.player] = self.tokens[self.player] = square
        self.player += 1
        if self.player == self.players:
            self.phase = "roll off"

    def begin_turn(self):
        hill_is_due = self.objective == "king_of_the_hill" and self.turn % self.hill_turns == 0
        self.phase = "draw hill" if hill_is_due else "roll"

    def end(self, reason, seat):
        self.phase, self.player = "over", None
        self.outcome = {"reason": reason, "player": seat}

    # Winning

    def area(self, seat, stop):
        letter = AREAS[(AREAS.index(self.marks[self.homes[seat]]) + QUARTER_TURNS[stop]) % 4]
        return [square for square, mark in self.marks.items() if mark == letter]

    def stops(self, seat):
        if self.objective == "sprint":
            return ["opposite"]
        if self.objective == "there_and_back":
            return ["opposite", "home"]
        if self.objective == "around_the_world":
            return [stop for stop in QUARTER_TURNS if self.area(seat, stop)] + ["home"]
        return self.objective

    def progress_to_win(self, seat):
        return self.hill_points if self.objective == "king_of_the_hill" else len(self.stops(seat))

    def targets(self, seat):
        if self.objective == "king_of_the_hill":
            return [self.hill]
        stop = self.stops(seat)[self.progress[seat]]
        if stop == "home":
            return [self.homes[seat]]
        if stop in QUARTER_TURNS:
            return self.area(seat, stop)
        return [square for square, mark in self.marks.items() if mark == stop]

    # Results

    @property
    def is_over(self):
        return self.phase == "over"

    def payoffs(self):
        winner = self.outcome and self.outcome["player"]
        if winner is None:
            return [0.0] * self.players
        return [1.0 if s == winner else -1 / (self.players - 1) for s in range(self.players)]

    def ranks(self):
        winner = self.outcome["player"]
        return [1 if winner in (None, seat) else 2 for seat in range(self.players)]

    def position(self):
        return {
            "game": "ice_dice-v0",
            "phase": self.phase,
            "player": self.player,
            "roll": self.die,
            "turn": self.turn,
            "tokens": [listed(square) for square in self.tokens],
            "homes": [listed(square) for square in self.homes],
            "progress": list(self.progress),
            "hill": listed(self.hill),
            "outcome": copy.copy(self.outcome),
        }

    def eager_action(self, rng):
        """A move towards the mover's goal, so that test games also finish."""

        def distance(move):
            seat, end = move[1]
            if seat != self.player or self.phase == "choose":
                return 1000
            return min(abs(end[0] - r) + abs(end[1] - c) for r, c in self.targets(seat))

        moves = list(self.moves().items())
        rng.shuffle(moves)
        return min(moves, key=distance)[0]
