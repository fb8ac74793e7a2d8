"""Each rule and ruling of Ice Dice, from a written-out position."""

import pytest

from icegames.envs import ice_dice_v0
from support.reference_ice_dice import CROSSWORD

N, E, S, W, NE, SE, SW, NW, PASS = range(9)
OPEN = [
    "..N.N..",
    ".1.....",
    "W.....E",
    ".......",
    "W.....E",
    ".....2.",
    "..S.S..",
]
WALLED = [
    "N.#..",
    ".#...",
    ".....",
    "....S",
]
HOMES = [[0, 2], [6, 4], [2, 0]]  # on OPEN: north, south, west
HILL = {"objective": "king_of_the_hill"}


def push(seats_to_the_left, direction):
    return 9 + 4 * (seats_to_the_left - 1) + direction


def game(tokens, roll, *, player=0, turn=2, progress=None, hill=None, homes=None, **options):
    options.setdefault("board", OPEN)
    table = ice_dice_v0.table(players=len(tokens), **options)
    table.load(
        {
            "game": "ice_dice-v0",
            "phase": "move",
            "player": player,
            "roll": roll,
            "turn": turn,
            "tokens": tokens,
            "homes": homes or HOMES[: len(tokens)],
            "progress": progress or [0] * len(tokens),
            "hill": hill,
            "outcome": None,
        }
    )
    return table


def walled(tokens, roll, **options):
    return game(tokens, roll, board=WALLED, homes=[[0, 0], [3, 4]], **options)


def corridor(row, tokens, roll, **options):
    homes = [[0, c] for c, mark in enumerate(row) if mark != "."]
    return game([[0, c] for c in tokens], roll, board=[row], homes=homes, **options)


def legal(table):
    return set(table.legal_actions())


def after(table, *actions):
    """The position after these moves, with every chance step taking its first outcome."""
    for action in (None, *actions):
        if action is not None:
            table.play(action)
        while table.chances:
            table.roll(0)
    return table.position()


class TestSettingUp:
    def test_the_default_board_has_eight_gray_squares_chosen_in_reading_order(self):
        grays = [[r, c] for r in range(13) for c in range(13) if CROSSWORD[r][c] in "NESW"]
        homes = [after(ice_dice_v0.table(), 13 + i)["homes"][0] for i in range(8)]
        assert homes == grays

    def test_players_choose_free_gray_squares_in_seat_order(self):
        table = ice_dice_v0.table(board=OPEN)
        assert (table.player, legal(table)) == (0, set(range(13, 21)))
        position = after(table, 15)
        assert (position["phase"], position["player"], position["roll"]) == ("choose", 1, None)
        assert position["tokens"] == position["homes"] == [[2, 0], None]
        assert legal(table) == set(range(13, 21)) - {15}

    def test_two_players_may_share_an_area(self):
        assert after(ice_dice_v0.table(board=OPEN), 13, 14)["homes"] == [[0, 2], [0, 4]]

    def test_choosing_is_not_a_turn(self):
        assert after(ice_dice_v0.table(board=OPEN), 13, 14)["turn"] == 0

    def test_a_roll_off_picks_the_first_player_whose_die_is_then_rolled(self):
        table = ice_dice_v0.table(board=OPEN, players=3, starts=HOMES)
        assert table.chances == 3
        table.roll(2)
        assert table.chances == 6
        table.roll(3)
        assert (table.player, table.position()["roll"]) == (2, 4)

    @pytest.mark.parametrize(("player", "following"), [(0, 1), (1, 2), (2, 0)])
    def test_play_passes_to_the_next_seat(self, player, following):
        table = game([[3, 1], [3, 3], [3, 5]], 1, player=player)
        assert after(table, N)["player"] == following


class TestSliding:
    @pytest.mark.parametrize(("way", "end"), [(N, [1, 3]), (E, [3, 5]), (S, [5, 3]), (W, [3, 1])])
    def test_a_slide_goes_the_roll_along_a_rank_or_file(self, way, end):
        assert after(game([[3, 3], [6, 6]], 2), way)["tokens"][0] == end

    def test_a_slide_stops_before_the_edge(self):
        assert after(game([[3, 3], [6, 6]], 5), E)["tokens"][0] == [3, 6]

    def test_a_slide_stops_before_a_black_square(self):
        assert after(walled([[3, 2], [2, 4]], 5), N)["tokens"][0] == [1, 2]

    def test_a_slide_passes_through_tokens(self):
        assert after(game([[3, 0], [3, 1], [3, 2]], 3), E)["tokens"][0] == [3, 3]

    def test_a_slide_ends_on_the_farthest_free_square_of_its_path(self):
        table = game([[3, 0], [3, 4], [3, 3]], 4, full_roll=False)
        assert after(table, E)["tokens"][0] == [3, 2]

    def test_a_slide_with_no_free_square_is_not_a_move(self):
        assert legal(game([[0, 1], [0, 0]], 3, full_roll=False)) == {E, S}

    def test_only_full_slides_are_legal_when_there_is_one(self):
        assert legal(game([[1, 3], [6, 6]], 4)) == {S}

    def test_a_slide_cut_short_by_a_token_is_not_full(self):
        assert legal(game([[3, 3], [3, 5]], 2)) == {N, S, W}

    def test_every_slide_is_legal_when_none_is_full(self):
        assert legal(game([[3, 3], [6, 6]], 4)) == {N, E, S, W}

    def test_without_full_roll_every_slide_is_always_legal(self):
        assert legal(game([[1, 3], [6, 6]], 4, full_roll=False)) == {N, E, S, W}


class TestSixesAndOnes:
    @pytest.mark.parametrize(
        ("way", "end"), [(NE, [2, 4]), (SE, [4, 4]), (SW, [4, 2]), (NW, [2, 2])]
    )
    def test_a_six_may_step_one_square_diagonally(self, way, end):
        assert after(game([[3, 3], [6, 6]], 6), way)["tokens"][0] == end

    @pytest.mark.parametrize("roll", [2, 3, 4, 5])
    def test_other_rolls_only_slide(self, roll):
        assert legal(game([[3, 3], [5, 5]], roll)) == {N, E, S, W}

    def test_a_diagonal_step_needs_a_free_square_that_is_not_black(self):
        assert legal(walled([[2, 2], [3, 3]], 6)) - {N, E, S, W} == {NE, SW}

    def test_a_diagonal_step_may_squeeze_between_black_corners(self):
        assert after(walled([[0, 1], [3, 3]], 6), SE)["tokens"][0] == [1, 2]

    def test_a_diagonal_step_has_no_effect_on_which_slides_are_legal(self):
        assert legal(game([[3, 3], [6, 6]], 6)) == {N, E, S, W, NE, SE, SW, NW}
        assert legal(game([[3, 0], [6, 6]], 6)) == {E, NE, SE}

    def test_a_one_may_push_any_other_token_however_far_away(self):
        table = game([[5, 1], [3, 3], [0, 0]], 1, player=2)
        assert after(table, push(2, E))["tokens"] == [[5, 1], [3, 4], [0, 0]]

    def test_a_push_needs_a_free_square_that_is_not_black(self):
        assert legal(walled([[1, 3], [1, 2]], 1)) == {N, E, S, push(1, S)}

    def test_a_push_cannot_go_over_the_edge(self):
        assert legal(game([[3, 3], [0, 0]], 1)) == {N, E, S, W, push(1, E), push(1, S)}


class TestPassing:
    def test_a_player_with_nothing_else_passes_and_that_is_a_turn(self):
        table = game([[0, 0], [2, 2]], 3, board=["N#.", "#..", "..S"], homes=[[0, 0], [2, 2]])
        assert legal(table) == {PASS}
        position = after(table, PASS)
        assert (position["turn"], position["player"]) == (3, 1)
        assert position["tokens"] == [[0, 0], [2, 2]]

    def test_a_player_who_can_move_may_not_pass(self):
        assert legal(corridor("W...E", [0, 2], 2)) == {E}

    def test_a_boxed_in_player_must_push_on_a_one(self):
        assert legal(corridor("W...E", [0, 1], 1)) == {push(1, E)}


class TestRacing:
    @pytest.mark.parametrize("column", [2, 4])
    def test_sprint_is_won_on_any_square_of_the_opposite_area(self, column):
        position = after(game([[3, column], [1, 1]], 3), S)
        assert position["outcome"] == {"reason": "won", "player": 0}
        assert (position["phase"], position["player"], position["roll"]) == ("over", None, None)
        assert (position["turn"], position["progress"]) == (3, [1, 0])

    def test_passing_over_a_square_is_not_landing(self):
        assert after(game([[6, 0], [1, 1]], 3), E)["progress"] == [0, 0]

    def test_a_diagonal_step_lands(self):
        assert after(game([[5, 1], [1, 1]], 6), SE)["outcome"]["player"] == 0

    def test_a_push_lands_so_it_can_make_the_other_player_win(self):
        assert after(game([[3, 3], [1, 2]], 1), push(1, N))["outcome"]["player"] == 1

    @pytest.mark.parametrize(("stop", "way"), [("left", E), ("right", W)])
    def test_left_is_a_quarter_turn_clockwise_and_right_is_three(self, stop, way):
        for move in (E, W):
            table = game([[2, 3], [1, 1]], 3, objective=[stop])
            assert after(table, move)["progress"][0] == (move == way)

    def test_stops_count_only_in_order(self):
        assert after(game([[3, 2], [0, 0]], 3, objective=["1", "opposite"]), S)["progress"][0] == 0
        assert after(game([[4, 1], [0, 0]], 3, objective=["1", "opposite"]), N)["progress"][0] == 1

    def test_a_landing_reaches_one_stop_at_most(self):
        assert after(game([[4, 1], [0, 0]], 3, objective=["1", "1"]), N)["progress"][0] == 1

    @pytest.mark.parametrize(("column", "won"), [(2, True), (4, False)])
    def test_there_and_back_ends_on_the_exact_home_square(self, column, won):
        table = game([[3, column], [1, 1]], 3, objective="there_and_back", progress=[1, 0])
        after(table, N)
        assert table.is_over == won

    @pytest.mark.parametrize(
        ("progress", "token", "way"),
        [(0, [2, 3], E), (1, [3, 2], S), (2, [2, 3], W), (3, [3, 2], N)],
    )
    def test_around_the_world_goes_clockwise_then_home(self, progress, token, way):
        table = game([token, [1, 1]], 3, objective="around_the_world", progress=[progress, 0])
        assert after(table, way)["progress"][0] == progress + 1
        assert table.is_over == (progress == 3)

    def test_around_the_world_visits_only_the_areas_that_the_board_has(self):
        table = corridor("W...E", [3, 2], 3, objective="around_the_world", progress=[1, 0])
        assert after(table, W)["outcome"]["player"] == 0


class TestKingOfTheHill:
    def test_the_hill_is_drawn_when_play_starts(self):
        table = ice_dice_v0.table(board=["N..", "1#.", "..S"], starts=[[0, 0], [2, 2]], **HILL)
        table.roll(0)
        assert table.chances == 6  # neither black nor gray
        table.roll(2)
        assert after(table)["hill"] == [1, 0]

    def test_landing_on_the_hill_scores_and_does_not_move_it(self):
        position = after(game([[3, 1], [1, 1]], 2, hill=[3, 3], **HILL), E)
        assert (position["progress"], position["hill"]) == ([1, 0], [3, 3])

    def test_a_token_pushed_onto_the_hill_scores(self):
        table = game([[1, 1], [3, 2]], 1, hill=[3, 3], **HILL)
        assert after(table, push(1, E))["progress"] == [0, 1]

    def test_standing_on_the_hill_does_not_score(self):
        table = game([[3, 3], [1, 1]], 1, hill=[3, 3], progress=[1, 0], **HILL)
        assert after(table, push(1, S), S)["progress"] == [1, 0]

    def test_the_hill_moves_after_every_sixth_turn_to_another_free_plain_square(self):
        hills = []
        for outcome in range(49 - 8 - 2 - 1):
            table = game([[3, 1], [1, 1]], 1, hill=[3, 3], turn=11, **HILL)
            table.play(E)
            assert table.chances == 49 - 8 - 2 - 1
            table.roll(outcome)
            hills.append(after(table)["hill"])
        plain = [[r, c] for r in range(7) for c in range(7) if OPEN[r][c] not in "NESW"]
        assert hills == [square for square in plain if square not in ([3, 2], [1, 1], [3, 3])]

    def test_the_first_to_three_points_wins(self):
        table = game([[3, 1], [1, 1]], 2, hill=[3, 3], progress=[2, 2], turn=20, **HILL)
        assert after(table, E)["outcome"] == {"reason": "won", "player": 0}


class TestEnding:
    def test_the_winner_gets_one_and_the_others_share_minus_one(self):
        table = game([[3, 2], [1, 1], [5, 5]], 3)
        table.play(S)
        assert list(table.payoffs()) == [1, -0.5, -0.5]
        assert list(table.ranks()) == [1, 2, 2]

    def test_the_game_is_truncated_after_max_cycles_turns_each_and_pays_nothing(self):
        table = game([[3, 2], [1, 1]], 1, turn=8, max_cycles=5)
        assert after(table, N)["outcome"] is None
        assert after(table, S)["outcome"] == {"reason": "truncated", "player": None}
        assert list(table.payoffs()) == [0, 0]

    def test_a_win_on_the_last_allowed_turn_is_a_win(self):
        table = game([[3, 2], [1, 1]], 3, turn=9, max_cycles=5)
        assert after(table, S)["outcome"]["reason"] == "won"
