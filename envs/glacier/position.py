"""Glacier Collapse positions: a state as a JSON-ready dict, and back."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import Pair, PositionModel, require_possible, validated
from icegames.envs.core.game import FORFEITED, NOT_OVER, OUT, PLAYING, Position, outcome_of
from icegames.envs.glacier.moves import usable_endpoints
from icegames.envs.glacier.options import Options, build_rules
from icegames.envs.glacier.state import Rules, State
from icegames.envs.glacier.water import enclosed
from icegames.envs.jit.bits import to_pair, to_square
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.squares import from_pairs, pairs_in, write_words
from icegames.envs.jit.structs import Ints

_PHASES = ("move", "crack", "escape", "roll_shape", "roll_creatures", "roll_player")
_CONTEST = _PHASES[-2:]
_STATUS = {PLAYING: "ice", OUT: "eaten"}


class _Written(PositionModel):
    phase: Literal["move", "crack", "escape", "roll_shape", "roll_creatures", "roll_player"]
    round: int = Field(ge=0)
    placer: int | None = Field(ge=0)
    shape: int | None = Field(ge=1, le=6)
    tokens: list[Pair]
    status: list[Literal["ice", "finished", "eaten"]]
    places: list[int | None]
    cracks: list[Annotated[list[int], Field(min_length=4, max_length=4)]]
    endpoints: list[Pair]
    creatures: int | None = Field(None, ge=1, le=6)
    crossing_to: Pair | None = None


def to_position(options: Options, state: State) -> Position:
    outcome = outcome_of(state, "ice_empty", names_player=False)
    phase = "over" if outcome else _PHASES[state.phase]
    standings = state.standings[: options.players].tolist()
    across = [[r, c, r, c + 1] for r, c in pairs_in(state.north)]
    down = [[r, c, r + 1, c] for r, c in pairs_in(state.west)]
    contest = {"creatures": int(state.creatures) or None, "crossing_to": to_pair(state.crossing_to)}
    return {
        "phase": phase,
        "player": None if outcome else int(state.player),
        "round": int(state.rounds),
        "placer": None if state.placer < 0 else int(state.placer),
        "shape": int(state.roll) if phase == "crack" else None,
        "tokens": [to_pair(square) for square in state.tokens[: options.players]],
        "status": [_STATUS.get(standing, "finished") for standing in standings],
        "places": [standing if standing < PLAYING else None for standing in standings],
        "cracks": sorted(across + down),
        "endpoints": pairs_in(state.endpoints),
        "water": pairs_in(state.water),
        **(contest if phase in _CONTEST else {}),
        "outcome": outcome,
    }


def from_position(options: Options, position: Mapping[str, Any], state: State) -> None:
    written = validated(_Written, position, "position key")
    written.check_seats(options.players, "tokens", "status", "places")
    _check_turn(options, written)
    _check_players(options, written)
    _check_cracks(options, written)

    state.phase, state.player = _PHASES.index(written.phase), written.player
    state.rounds, state.roll = written.round, written.shape or 0
    state.placer = -1 if written.placer is None else written.placer
    state.creatures, state.crossing_to = written.creatures or 0, to_square(written.crossing_to)
    for seat, status in enumerate(written.status):
        state.tokens[seat] = to_square(written.tokens[seat])
        state.standings[seat] = written.places[seat] or (PLAYING if status == "ice" else OUT)
    state.north = from_pairs([u[:2] for u in written.cracks if u[0] == u[2]], state.north)
    state.west = from_pairs([u[:2] for u in written.cracks if u[1] == u[3]], state.west)
    state.endpoints = from_pairs(written.endpoints, state.endpoints)

    can_crack = _survey(build_rules(options), state)
    require_possible(
        can_crack or written.phase not in ("crack", "roll_shape"),
        "no endpoint is free for the crack",
    )
    _check_water(options, written, pairs_in(state.water))


@entry
def _survey(rules: Array, state: State) -> bool:
    """Work out the water, and whether a crack could be placed."""
    state.water = enclosed(rules[0], state.north, state.west)
    return bool(usable_endpoints(rules[0], state))


def _check_turn(options: Options, written: _Written) -> None:
    limit, cracking = options.max_cycles, written.phase == "crack"
    require_possible(written.round < limit, f"the game is truncated at round {limit}")
    require_possible((written.placer or 0) < options.players, "its placer is not a seat")
    require_possible((written.shape is not None) == cracking, "a shape goes with the crack phase")
    require_possible(
        written.phase not in ("crack", "roll_shape") or written.placer == written.player,
        "in the crack phase the placer acts",
    )
    require_possible(
        (written.creatures is not None) == (written.phase == "roll_player"),
        "the creatures' roll goes with the roll_player phase",
    )
    require_possible(written.status[written.player] == "ice", "the player to act is off the ice")


def _check_players(options: Options, written: _Written) -> None:
    goal = [options.rows - 1, options.columns - 1]
    for token, status, place in zip(written.tokens, written.status, written.places, strict=True):
        on_sheet = 0 <= token[0] < options.rows and 0 <= token[1] < options.columns
        require_possible(on_sheet, f"the token at {token} is off the sheet")
        require_possible(
            (status == "finished") == (token == goal) == (place is not None),
            f"finished players, and no others, are on the goal {goal} and have a place",
        )
    places = sorted(place for place in written.places if place is not None)
    require_possible(places == list(range(1, len(places) + 1)), "places must go 1, 2, 3, 4")


def _check_cracks(options: Options, written: _Written) -> None:
    rows, columns = options.rows, options.columns
    met = set()
    for r0, c0, r1, c1 in written.cracks:
        across = (r1, c1) == (r0, c0 + 1) and 0 < r0 < rows and 0 <= c0 < columns
        down = (r1, c1) == (r0 + 1, c0) and 0 <= r0 < rows and 0 < c0 < columns
        require_possible(
            across or down,
            f"the crack {[r0, c0, r1, c1]} is not one unit inside the sheet, smaller point first",
        )
        met |= {(r0, c0), (r1, c1)}
    centre = [rows // 2, columns // 2]
    require_possible(centre in written.endpoints, f"the centre {centre} is always an endpoint")
    for point in written.endpoints:
        inside = 0 < point[0] < rows and 0 < point[1] < columns
        require_possible(inside, f"the endpoint {point} is not strictly inside the sheet")
        on_crack = tuple(point) in met or point == centre
        require_possible(on_crack, f"no crack meets the endpoint {point}")


def _check_water(options: Options, written: _Written, water: list[list[int]]) -> None:
    if to := written.crossing_to:
        is_ice = 0 <= to[0] < options.rows and 0 <= to[1] < options.columns and to not in water
        require_possible(
            is_ice and written.phase in _CONTEST, "a crossing is a contest for some ice"
        )
    escaping = written.phase in ("escape", *_CONTEST) and not to
    for seat, token in enumerate(written.tokens):
        if escaping and seat == written.player:
            require_possible(token in water, f"player_{seat} is escaping, but is not in water")
        elif written.status[seat] == "ice" and not (escaping and seat > written.player):
            require_possible(token not in water, f"player_{seat} stands on water at {token}")


@helper
def write_key(rules: Rules, state: State, out: Ints) -> int:
    """All that a position holds, and no more."""
    live, count = state.ending == NOT_OVER, 1
    named = state.player * (live or state.ending == FORFEITED)
    turn = state.phase | state.roll << 4 | state.creatures << 8 | (state.crossing_to + 1) << 12
    out[0] = state.ending | named << 4 | (state.placer + 1) << 8 | state.rounds << 12
    out[0] |= turn * live << 36
    for seat in range(rules.players):
        out[count] = state.tokens[seat] | state.standings[seat] << 16
        count += 1
    for squares in (state.north, state.west, state.endpoints):
        count = write_words(squares, out, count)
    return count
