"""Glacier Collapse in slow, plain Python, written from the rules and sharing no package code.

It has the methods of a `Table`, so a test can feed both the same dice and moves.
"""

import copy
from collections import Counter

STANDARD = ["NNNNNNNN", "NNNNEEEE", "NNNNWWWW", "NNNEEEENNN", "NNNNEEEESSSS", "NNNNWWWW|NNNNEEEE"]
COMPASS = "NESW"
SIDES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
AROUND = [*SIDES, (-1, -1), (-1, 1), (1, -1), (1, 1)]


def neighbours(square, directions):
    return [(square[0] + dr, square[1] + dc) for dr, dc in directions]


def border(a, b):
    """The unit of grid line between two squares that share a side."""
    r, c = max(a, b)
    return (r, c, r + 1, c) if a[0] == b[0] else (r, c, r, c + 1)


def flood(seeds, can_step):
    reached, frontier = set(seeds), list(seeds)
    while frontier:
        square = frontier.pop()
        for other in neighbours(square, SIDES):
            if other not in reached and can_step(square, other):
                reached.add(other)
                frontier.append(other)
    return reached


class Glacier:
    def __init__(
        self,
        players=2,
        size=16,
        cracks=STANDARD,
        endpoints="any",
        water_ties="reroll",
        place_rewards=(1, 1 / 4, 1 / 9, 1 / 16),
        eaten_reward=-0.25,
        max_cycles=60,
        short_opening=False,
    ):
        self.short_opening = short_opening
        self.players, self.shapes, self.endpoint_rule = players, cracks, endpoints
        self.water_ties, self.max_cycles = water_ties, max_cycles
        self.place_rewards, self.eaten_reward = place_rewards, eaten_reward
        self.rows, self.columns = (size, size) if isinstance(size, int) else size
        self.sheet = {(r, c) for r in range(self.rows) for c in range(self.columns)}
        self.goal = (self.rows - 1, self.columns - 1)
        self.tokens = [(0, 0)] * players
        self.status, self.places = ["ice"] * players, [None] * players
        self.cracks, self.water = set(), set()
        self.endpoints = {(self.rows // 2, self.columns // 2)}
        self.phase, self.player, self.round = "move", 0, 0
        self.placer = self.shape = self.outcome = None
        self.creatures = self.crossing_to = None

    # The ice

    def is_ice(self, square):
        return square in self.sheet and square not in self.water

    def shores(self, squares):
        """The ice that touches the lakes in which any of these squares lie."""
        lakes = flood(set(squares) & self.water, lambda _, other: other in self.water)
        return {s for wet in lakes for s in neighbours(wet, AROUND) if self.is_ice(s)}

    def walks(self):
        reached = {self.tokens[self.player]}
        is_opening = (self.round, self.player) == (0, 0)
        for _ in range(1 if self.short_opening and is_opening else 2):
            reached |= {s for at in reached for s in neighbours(at, AROUND) if self.is_ice(s)}
        return reached

    def crossings(self):
        return self.shores(neighbours(self.tokens[self.player], AROUND)) - self.walks()

    def usable_endpoints(self):
        if self.endpoint_rule == "any" or not self.cracks:
            return self.endpoints
        meeting = Counter(point for unit in self.cracks for point in (unit[:2], unit[2:]))
        return {point for point in self.endpoints if meeting[point] == 1}

    def draw_crack(self, dot, quarters):
        for stroke in self.shapes[self.shape - 1].split("|"):
            point = dot
            for letter in stroke:
                dr, dc = SIDES[(COMPASS.index(letter) + quarters) % 4]
                start, point = point, (point[0] + dr, point[1] + dc)
                # A unit is off the rim and on the sheet exactly when its middle is.
                if self.is_inside(start[0] + dr / 2, start[1] + dc / 2):
                    self.cracks.add(min(start, point) + max(start, point))
            if self.is_inside(*point):
                self.endpoints.add(point)
        ring = {s for s in self.sheet if s[0] in (0, self.goal[0]) or s[1] in (0, self.goal[1])}
        held = flood(ring, lambda a, b: b in self.sheet and border(a, b) not in self.cracks)
        self.water = self.sheet - held

    def is_inside(self, r, c):
        return 0 < r < self.rows and 0 < c < self.columns

    # Moves

    def action(self, plane, square):
        return (plane * self.rows + square[0]) * self.columns + square[1]

    def legal_actions(self):
        if self.phase == "move":
            return sorted(self.action(0, s) for s in self.walks() | self.crossings())
        if self.phase == "escape":
            return sorted(self.action(0, s) for s in self.shores([self.tokens[self.player]]))
        if self.phase == "crack":
            dots = self.usable_endpoints()
            return sorted(self.action(plane, dot) for plane in (1, 2, 3, 4) for dot in dots)
        return []

    def play(self, action):
        plane, index = divmod(action, self.rows * self.columns)
        square = divmod(index, self.columns)
        if self.phase == "crack":
            self.draw_crack(square, plane - 1)
            self.shape = None
            self.next_swimmer()
        elif self.phase == "escape":
            self.arrive(square)
            self.next_swimmer()
        elif square in self.walks():
            self.arrive(square)
            self.next_mover()
        else:
            self.phase, self.crossing_to = "contest", square

    def arrive(self, square):
        self.tokens[self.player] = square
        if square == self.goal:
            self.status[self.player] = "finished"
            self.places[self.player] = self.status.count("finished")

    # Dice

    @property
    def chances(self):
        return 6 if self.phase in ("roll shape", "contest") else 0

    def roll(self, outcome):
        face = outcome + 1
        if self.phase == "roll shape":
            self.phase, self.shape = "crack", face
        elif self.creatures is None:
            self.creatures = face
        else:
            creatures, self.creatures = self.creatures, None
            if face != creatures:
                self.settle_contest(face > creatures)
            elif self.water_ties != "reroll":
                self.settle_contest(self.water_ties == "player")

    def settle_contest(self, survived):
        far_side, self.crossing_to = self.crossing_to, None
        if not survived:
            self.status[self.player] = "eaten"
        if far_side is not None:
            if survived:
                self.arrive(far_side)
            self.next_mover()
        elif survived:
            self.phase = "escape"
        else:
            self.next_swimmer()

    # Whose turn

    def on_ice(self):
        return [seat for seat in range(self.players) if self.status[seat] == "ice"]

    def next_mover(self):
        later = [seat for seat in self.on_ice() if seat > self.player]
        if not self.on_ice():
            self.end("ice_empty")
        elif later:
            self.phase, self.player = "move", later[0]
        else:
            last = -1 if self.placer is None else self.placer
            self.placer = self.player = min(self.on_ice(), key=lambda seat: (seat <= last, seat))
            if self.usable_endpoints():
                self.phase = "roll shape"
            else:
                self.next_round()

    def next_swimmer(self):
        swimmers = [seat for seat in self.on_ice() if self.tokens[seat] in self.water]
        if not self.on_ice():
            self.end("ice_empty")
        elif swimmers:
            self.phase, self.player = "contest", swimmers[0]
        else:
            self.next_round()

    def next_round(self):
        self.round += 1
        if self.round == self.max_cycles:
            self.end("truncated")
        else:
            self.phase, self.player = "move", self.on_ice()[0]

    def end(self, reason):
        self.phase, self.player = "over", None
        self.outcome = {"reason": reason, "player": None}

    # Results

    @property
    def is_over(self):
        return self.phase == "over"

    def payoffs(self):
        unplaced = {"ice": 0.0, "eaten": self.eaten_reward}
        return [
            self.place_rewards[place - 1] if place else unplaced[status]
            for place, status in zip(self.places, self.status, strict=True)
        ]

    def ranks(self):
        unplaced = {"ice": 5, "eaten": 6}
        keys = [place or unplaced[s] for place, s in zip(self.places, self.status, strict=True)]
        return [1 + sum(other < key for other in keys) for key in keys]

    def position(self):
        return {
            "game": "glacier_collapse-v0",
            "phase": self.phase,
            "player": self.player,
            "round": self.round,
            "placer": self.placer,
            "shape": self.shape,
            "tokens": [list(square) for square in self.tokens],
            "status": list(self.status),
            "places": list(self.places),
            "cracks": sorted(map(list, self.cracks)),
            "endpoints": sorted(map(list, self.endpoints)),
            "water": sorted(map(list, self.water)),
            "outcome": copy.copy(self.outcome),
        }

    def eager_action(self, rng):
        """A move towards the goal, so that test games meet the water and also finish."""
        actions = self.legal_actions()
        if self.phase == "crack":
            return rng.choice(actions)
        return max(actions, key=lambda action: sum(divmod(action, self.columns)))
