"""Each rule and ruling of Glacier Collapse, from a written-out position on a sheet of 10 by 10."""

import pytest

from icegames.envs import IceGamesError, glacier_collapse_v0

SIZE = 10
CENTRE, GOAL = [5, 5], [9, 9]
SURVIVE, LOSE, TIE = (2, 5), (5, 2), (3, 3)  # the creatures' die, then the player's


def line(start, end):
    """The units of a straight crack that runs east or south."""
    (r0, c0), (r1, c1) = start, end
    east = [[r0, c, r0, c + 1] for c in range(c0, c1)]
    return east + [[r, c0, r + 1, c0] for r in range(r0, r1)]


def box(top, left, bottom, right):
    """Cracks round the squares between two points."""
    across = line([top, left], [top, right]) + line([bottom, left], [bottom, right])
    return across + line([top, left], [bottom, left]) + line([top, right], [bottom, right])


def block(top, left, bottom, right):
    return [[r, c] for r in range(top, bottom) for c in range(left, right)]


LAKE = box(2, 2, 5, 5)
SHORE = [square for square in block(1, 1, 6, 6) if square not in block(2, 2, 5, 5)]
# The straight crack, placed north from the centre, closes this into LAKE.
TRAP = [unit for unit in LAKE if unit not in line([2, 5], [5, 5])]


def game(tokens, *, units=(), ends=(), shape=None, player=0, placer=None, **more):
    fields = {key: more.pop(key) for key in ("status", "places", "round") if key in more}
    table = glacier_collapse_v0.table(players=len(tokens), size=SIZE, **more)
    table.load(
        {
            "game": "glacier_collapse-v0",
            "phase": "crack" if shape else "move",
            "player": player,
            "round": 3 if units else 0,
            "placer": player if shape else 0 if units and placer is None else placer,
            "shape": shape,
            "tokens": tokens,
            "status": ["ice"] * len(tokens),
            "places": [None] * len(tokens),
            "cracks": sorted(map(list, set(map(tuple, units)))),
            "endpoints": sorted([CENTRE, *ends]),
            "water": [],
            "outcome": None,
            **fields,
        }
    )
    return table


def to(square):
    return square[0] * SIZE + square[1]


def crack(point, quarters=0):
    return (1 + quarters) * SIZE * SIZE + to(point)


def squares(table):
    """The squares or points that the legal actions name."""
    return sorted(map(list, {divmod(int(a) % SIZE**2, SIZE) for a in table.legal_actions()}))


def after(table, action, *faces):
    table.play(action)
    for face in faces:
        table.roll(face - 1)
    return table.position()


def placed(shape, dot=CENTRE, quarters=0, **more):
    """The position after one crack, with the only player out of harm's way."""
    return after(game([[0, 0]], shape=1, cracks=[shape] * 6, **more), crack(dot, quarters))


class TestWalking:
    def test_everyone_starts_on_the_corner_and_player_0_moves_first(self):
        position = glacier_collapse_v0.table(players=3).position()
        assert position["tokens"] == [[0, 0]] * 3
        assert (position["phase"], position["player"], position["round"]) == ("move", 0, 0)

    def test_a_walk_is_up_to_two_steps_any_way_with_zero_steps_and_bent_paths(self):
        assert squares(game([[4, 4]])) == block(2, 2, 7, 7)

    def test_a_walk_stays_on_the_sheet(self):
        assert squares(game([[0, 9]])) == block(0, 7, 3, 10)

    def test_tokens_share_squares(self):
        assert after(game([[4, 4], [5, 5], [0, 0]]), to([5, 5]))["tokens"][:2] == [[5, 5], [5, 5]]

    def test_cracks_do_not_block(self):
        assert squares(game([[4, 4]], units=line([0, 5], [10, 5]))) == block(2, 2, 7, 7)

    def test_each_step_must_end_on_ice_so_a_narrow_lake_needs_a_contest(self):
        table = game([[4, 3], [0, 0]], units=box(2, 4, 7, 5))
        assert [4, 4] not in squares(table)
        table.play(to([4, 5]))
        assert table.chances == 6

    def test_a_walk_round_a_pond_needs_no_contest(self):
        assert after(game([[4, 3], [0, 0]], units=box(4, 4, 5, 5)), to([4, 5]))["player"] == 1

    def test_moves_go_in_seat_order_and_skip_players_off_the_ice(self):
        table = game([[0, 0]] * 3, units=LAKE, status=["ice", "eaten", "ice"])
        assert after(table, to([0, 1]))["player"] == 2


class TestCrossing:
    def test_the_token_must_touch_the_lake_already(self):
        assert squares(game([[0, 3]], units=LAKE)) == [*block(0, 1, 2, 6), [2, 1], [2, 5]]

    def test_the_other_side_is_any_ice_that_touches_the_lake_corners_included(self):
        far = [square for square in squares(game([[1, 1]], units=LAKE)) if max(square) > 3]
        assert far == [square for square in SHORE if max(square) > 3]

    def test_a_lake_is_one_lake_whatever_cracks_lie_in_it(self):
        assert [5, 5] in squares(game([[1, 1]], units=LAKE + line([3, 2], [3, 5])))

    def test_waters_that_meet_at_a_corner_are_two_lakes(self):
        reach = squares(game([[1, 1]], units=LAKE + box(5, 5, 7, 7)))
        assert [5, 4] in reach
        assert [7, 7] not in reach

    def test_a_token_that_touches_two_lakes_may_cross_either(self):
        reach = squares(game([[5, 4]], units=LAKE + box(5, 5, 8, 8)))
        assert [1, 1] in reach
        assert [8, 8] in reach

    def test_the_higher_die_survives_and_that_is_the_whole_move(self):
        position = after(game([[1, 1], [0, 0]], units=LAKE), to([5, 5]), *SURVIVE)
        assert (position["tokens"][0], position["player"]) == ([5, 5], 1)

    def test_the_lower_die_is_eaten_and_keeps_its_last_square(self):
        table = game([[1, 1], [0, 0]], units=LAKE)
        position = after(table, to([5, 5]), *LOSE)
        assert (position["status"][0], position["tokens"][0]) == ("eaten", [1, 1])
        assert list(table.payoffs()) == [-0.25, 0]

    @pytest.mark.parametrize(
        ("water_ties", "faces", "status"),
        [
            ("reroll", TIE + TIE + SURVIVE, "ice"),
            ("reroll", TIE + LOSE, "eaten"),
            ("player", TIE, "ice"),
            ("creature", TIE, "eaten"),
        ],
    )
    def test_ties_go_by_water_ties(self, water_ties, faces, status):
        table = game([[1, 1], [0, 0]], units=LAKE, water_ties=water_ties)
        assert after(table, to([5, 5]), *faces)["status"][0] == status


class TestCracking:
    def test_the_first_mover_places_the_first_crack_on_the_centre_after_a_roll(self):
        table = game([[0, 0], [0, 0]], player=1)
        position = after(table, to([1, 1]), 5)
        assert [position[key] for key in ("phase", "player", "shape")] == ["crack", 0, 5]
        assert list(table.legal_actions()) == [crack(CENTRE, quarters) for quarters in range(4)]

    def test_the_centre_rounds_down(self):
        assert glacier_collapse_v0.table(size=[7, 11]).position()["endpoints"] == [[3, 5]]

    @pytest.mark.parametrize(("last", "placer"), [(0, 2), (1, 2), (2, 3), (3, 0)])
    def test_the_job_goes_round_and_skips_players_off_the_ice(self, last, placer):
        status = ["ice", "eaten", "ice", "ice"]
        table = game([[0, 0]] * 4, units=LAKE, status=status, player=3, placer=last)
        position = after(table, to([0, 0]), 1)
        assert position["player"] == position["placer"] == placer

    @pytest.mark.parametrize(
        ("roll", "units", "ends"),
        [
            (1, line([1, 5], [9, 5]), [[1, 5]]),
            (2, line([5, 5], [9, 5]) + line([5, 5], [5, 9]), [[5, 9]]),
            (3, line([5, 5], [9, 5]) + line([5, 1], [5, 5]), [[5, 1]]),
            (4, line([6, 5], [9, 5]) + line([6, 5], [6, 9]) + line([3, 9], [6, 9]), [[3, 9]]),
            (5, line([5, 5], [9, 5]) + line([5, 5], [5, 9]) + line([5, 9], [9, 9]), [[9, 9]]),
            (6, line([5, 5], [9, 5]) + line([5, 1], [5, 9]), [[5, 1], [5, 9]]),
        ],
    )
    def test_the_six_shapes_and_the_endpoints_that_they_leave(self, roll, units, ends):
        old = line([5, 5], [9, 5])[-1:] + line([5, 5], [6, 5])
        table = game([[0, 0]], units=old, ends=[[9, 5]], shape=roll)
        position = after(table, crack([9, 5]))
        assert position["cracks"] == sorted(units + [unit for unit in old if unit not in units])
        assert position["endpoints"] == sorted([CENTRE, [9, 5], *ends])

    @pytest.mark.parametrize(
        ("quarters", "end"), [(0, [3, 6]), (1, [6, 7]), (2, [7, 4]), (3, [4, 3])]
    )
    def test_a_shape_turns_clockwise_and_is_never_flipped(self, quarters, end):
        assert placed("NNE", quarters=quarters)["endpoints"] == sorted([CENTRE, end])

    def test_units_on_the_rim_or_outside_are_dropped_and_the_rest_are_kept(self):
        position = placed("NNNNNENESSS")
        assert position["cracks"] == sorted(line([0, 5], [5, 5]) + line([0, 7], [2, 7]))
        assert position["endpoints"] == [[2, 7], CENTRE]

    @pytest.mark.parametrize("quarters", range(4))
    def test_a_stroke_that_ends_on_the_rim_leaves_no_endpoint(self, quarters):
        assert placed("NNNNN", quarters=quarters)["endpoints"] == [CENTRE]

    def test_any_endpoint_may_be_used_again(self):
        table = game([[0, 0]], units=line([3, 5], [7, 5]), ends=[[3, 5], [7, 5]], shape=1)
        assert squares(table) == [[3, 5], CENTRE, [7, 5]]

    def test_a_free_endpoint_is_one_where_exactly_one_unit_meets(self):
        units, ends = line([3, 5], [7, 5]), [[3, 5], [7, 5]]
        assert squares(game([[0, 0]], units=units, ends=ends, shape=1, endpoints="free")) == ends

    def test_with_no_free_endpoint_the_placers_turn_is_spent_with_no_roll(self):
        table = game([[0, 0], [0, 0]], units=LAKE, player=1, endpoints="free")
        position = after(table, to([0, 0]))
        assert [position[key] for key in ("phase", "placer", "round")] == ["move", 1, 4]
        assert position["cracks"] == sorted(LAKE)

    def test_cracks_may_cross_overlap_and_lie_in_water(self):
        position = placed("WNNNN", units=LAKE)
        assert position["cracks"] == sorted(LAKE + line([1, 4], [5, 4]))


class TestCavingIn:
    def test_an_area_walled_off_by_cracks_becomes_water(self):
        assert placed("NNN", units=TRAP)["water"] == block(2, 2, 5, 5)

    def test_a_gap_of_one_unit_holds_the_ice(self):
        assert placed("NN", units=TRAP)["water"] == []

    def test_the_rim_is_not_a_crack(self):
        assert placed("NNNNN|WWWWW")["water"] == []

    def test_the_outer_ring_never_sinks(self):
        assert placed("NNNNNESSSSSW")["water"] == []

    def test_a_survivor_chooses_any_ice_that_touches_the_lake_and_still_moves(self):
        table = game([[3, 3]], units=TRAP, shape=1)
        position = after(table, crack(CENTRE), *SURVIVE)
        assert (position["phase"], position["round"], squares(table)) == ("escape", 3, SHORE)
        position = after(table, to([5, 5]))
        assert (position["phase"], position["round"], position["tokens"]) == ("move", 4, [[5, 5]])

    def test_contests_go_in_seat_order_each_escape_before_the_next_roll(self):
        table = game([[3, 3], [0, 0], [2, 2], [4, 4]], units=TRAP, shape=1, player=2)
        assert after(table, crack(CENTRE), *SURVIVE)["player"] == 0
        position = after(table, to([1, 1]), *LOSE, *SURVIVE)
        assert (position["phase"], position["player"]) == ("escape", 3)
        assert position["status"] == ["ice", "ice", "eaten", "ice"]

    def test_an_eaten_token_has_no_more_contests(self):
        table = game([[0, 0], [3, 3]], units=TRAP, shape=1, status=["ice", "eaten"])
        assert after(table, crack(CENTRE))["phase"] == "move"


class TestFinishing:
    def test_a_player_on_the_goal_takes_the_next_place_at_once(self):
        status, places = ["ice", "finished", "ice"], [None, 1, None]
        table = game([[7, 7], GOAL, [0, 0]], units=LAKE, status=status, places=places)
        position = after(table, to(GOAL))
        assert (position["places"], position["status"][0]) == ([2, 1, None], "finished")
        assert list(table.payoffs()) == [1 / 4, 1, 0]

    def test_a_crossing_may_end_on_the_goal(self):
        table = game([[5, 5]], units=box(6, 6, 9, 9))
        assert after(table, to(GOAL), *SURVIVE)["places"] == [1]

    def test_an_escape_may_end_on_the_goal(self):
        table = game([[6, 6]], shape=1, cracks=["EEEESSSSWWWWNNNN"] * 6)
        after(table, crack(CENTRE), *SURVIVE)
        assert after(table, to(GOAL))["places"] == [1]

    def test_a_lone_survivor_must_still_cross(self):
        assert after(game([[1, 1], [0, 0]], units=LAKE), to([5, 5]), *LOSE)["outcome"] is None

    def test_the_game_is_over_the_moment_nobody_is_on_the_ice(self):
        table = game([[3, 3], [4, 4]], units=TRAP, shape=1)
        position = after(table, crack(CENTRE), *LOSE, *LOSE)
        assert position["outcome"] == {"reason": "ice_empty", "player": None}
        assert (position["phase"], position["player"], position["shape"]) == ("over", None, None)
        assert list(table.ranks()) == [1, 1]

    def test_the_game_is_truncated_after_max_cycles_rounds(self):
        table = game([[0, 0]], units=LAKE, shape=1, max_cycles=4)
        assert after(table, crack(CENTRE))["outcome"] == {"reason": "truncated", "player": None}

    def test_a_game_that_empties_the_ice_in_its_last_round_is_not_truncated(self):
        table = game([[3, 3]], units=TRAP, shape=1, max_cycles=4)
        assert after(table, crack(CENTRE), *LOSE)["outcome"]["reason"] == "ice_empty"

    def test_finishers_rank_first_then_those_on_the_ice_then_the_eaten(self):
        table = game(
            [[0, 0], [3, 3], GOAL, [8, 8]],
            units=LAKE,
            shape=1,
            max_cycles=4,
            status=["ice", "eaten", "finished", "ice"],
            places=[None, None, 1, None],
        )
        table.play(crack(CENTRE))
        assert list(table.ranks()) == [2, 4, 1, 2]


def test_a_short_opening_shortens_only_the_first_walk():
    table = glacier_collapse_v0.table(size=SIZE, short_opening=True)
    assert table.legal_actions() == [0, 1, 10, 11]
    with pytest.raises(IceGamesError, match="first walk is one step"):
        table.play(22)
    table.play(11)
    table.play(22)
    table.roll(0)
    table.play(table.legal_actions()[0])
    assert (table.player, table.legal_actions()[-1]) == (0, 33)


def test_short_opening_is_stored_only_if_it_is_in_use():
    usual, short = (glacier_collapse_v0.table(short_opening=on).setup for on in (False, True))
    assert short.option_values() == usual.option_values() | {"short_opening": True}
    assert "short_opening" not in usual.option_values()
    assert usual.differences(short) == "short_opening=False, not True"
    assert short.in_words() == "glacier_collapse with short_opening=True"
