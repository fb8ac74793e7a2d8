"""The options of Glacier Collapse, and their packing for the kernels."""

import functools
from itertools import pairwise, product
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.files import shipped_names
from icegames.envs.common.validation import is_pair, one_of, require
from icegames.envs.core.game import MAX_CYCLES, GameOptions
from icegames.envs.glacier.cracks import CrackSet, load_cracks, stroke_points
from icegames.envs.glacier.state import (
    MAX_PLAYERS,
    MAX_SIDE,
    MIN_SIDE,
    TIE_RULES,
    TURNS,
    Crack,
    Rules,
)
from icegames.envs.jit.bits import to_square
from icegames.envs.jit.squares import dtype_for, from_pairs, new_pattern

Reward = Annotated[float, Field(ge=-1_000_000, le=1_000_000)]


class Options(GameOptions):
    file_options: ClassVar[tuple[str, ...]] = ("cracks",)
    added: ClassVar[tuple[str, ...]] = ("short_opening",)

    players: int = Field(2, ge=1, le=MAX_PLAYERS, description="how many play")
    size: int | list[int] = Field(16, description="a side of the sheet, or [rows, columns]")
    cracks: str | list[str] = Field(
        "standard", description="a shipped name, a file or a list of six shapes"
    )
    endpoints: str = Field("any", description="any, or free (only where one unit of crack ends)")
    water_ties: str = Field("reroll", description="a tied contest: reroll, player or creature")
    place_rewards: list[Reward] = Field(
        [1.0, 1 / 4, 1 / 9, 1 / 16], max_length=MAX_PLAYERS, description="paid for each place"
    )
    eaten_reward: Reward = Field(-0.25, description="paid for being eaten")
    max_cycles: int = Field(60, ge=1, le=MAX_CYCLES, description="rounds before truncation")
    short_opening: bool = Field(
        False, description="player_0's first walk is one step at most, to even out two seats"
    )

    @classmethod
    def choices(cls) -> dict[str, tuple[str, ...]]:
        return {
            "cracks": tuple(shipped_names("cracks")),
            "endpoints": ("any", "free"),
            "water_ties": TIE_RULES,
        }

    @field_validator("size", mode="before")
    @classmethod
    def _check_size(cls, size: Any) -> Any:
        sides = size if isinstance(size, list) else [size, size]
        require(
            is_pair(sides) and all(MIN_SIDE <= side <= MAX_SIDE for side in sides),
            f"size is a side or [rows, columns], each from {MIN_SIDE} to {MAX_SIDE}; "
            f"got {brief(size)}.",
        )
        return sides[0] if sides[0] == sides[1] else sides

    @field_validator("cracks", mode="before")
    @classmethod
    def _read_cracks(cls, cracks: Any) -> Any:
        if isinstance(cracks, str) and cracks in shipped_names("cracks"):
            return cracks
        return list(load_cracks(cracks).shapes)

    @field_validator("endpoints", mode="before")
    @classmethod
    def _check_endpoints(cls, endpoints: Any) -> str:
        return one_of("endpoints rule", endpoints, cls.choices()["endpoints"])

    @field_validator("water_ties", mode="before")
    @classmethod
    def _check_ties(cls, ties: Any) -> str:
        return one_of("water_ties rule", ties, TIE_RULES)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        require(
            len(self.place_rewards) >= self.players,
            f"place_rewards needs a reward for each of the {self.players} places.",
        )
        return self

    @property
    def reward_range(self) -> tuple[float, float]:
        rewards = [*self.place_rewards[: self.players], self.eaten_reward, 0.0]
        return min(rewards), max(rewards)

    @property
    def most_moves(self) -> int:
        return self.max_cycles * (2 * self.players + 1)  # a move and an escape each, and a crack

    @property
    def most_rolls(self) -> int:
        contests = 2 * self.players  # in a round, each player may cross and then be sunk
        tries = 20 if self.water_ties == "reroll" else 1  # no true limit, but 20 ties take 6 ** 20
        return self.max_cycles * (2 * tries * contests + 1)

    @property
    def most_chances(self) -> int:
        return 6

    @property
    def rows(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[0]

    @property
    def columns(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[1]

    @functools.cached_property
    def squares(self) -> "np.dtype[Any]":
        return dtype_for((self.rows, self.columns))

    @functools.cached_property
    def crack_set(self) -> CrackSet:
        return load_cracks(self.cracks)


def action_count(options: Options) -> int:
    return 5 * options.rows * options.columns


def build_rules(options: Options) -> Array:
    packed = Rules.zeros(1, options.squares)
    rules: Rules = packed[0]
    rules.players, rules.round_limit = options.players, options.max_cycles
    rules.height, rules.width = options.rows, options.columns
    rules.goal = to_square((options.rows - 1, options.columns - 1))
    rules.free_endpoints = options.endpoints == "free"
    rules.short_opening = options.short_opening
    rules.ties = TIE_RULES.index(options.water_ties)
    rules.place_rewards[: options.players] = options.place_rewards[: options.players]
    rules.eaten_reward = options.eaten_reward
    rows, columns = range(options.rows), range(options.columns)
    rules.sheet = from_pairs(product(rows, columns), rules.sheet)
    rules.inner = from_pairs(product(rows[1:-1], columns[1:-1]), rules.sheet)
    for (index, shape), turns in product(enumerate(options.crack_set.shapes), range(TURNS)):
        _pack_crack(stroke_points(shape, turns), rules.cracks[index, turns])
    return packed


def _pack_crack(strokes: list[list[tuple[int, int]]], crack: Crack) -> None:
    units = {(min(pair), max(pair)) for stroke in strokes for pair in pairwise(stroke)}
    points = {point for stroke in strokes for point in stroke}
    crack.north = new_pattern([a for a, b in units if a[0] == b[0]], crack.north)
    crack.west = new_pattern([a for a, b in units if a[1] == b[1]], crack.west)
    crack.points = new_pattern(points - {(0, 0)}, crack.points)
    crack.has_loop, crack.units, crack.strokes = len(units) >= len(points), len(units), len(strokes)
    crack.ends[: len(strokes)] = [stroke[-1] for stroke in strokes]
