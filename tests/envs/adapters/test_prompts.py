import hashlib
import json
import random
import re

import pytest

from icegames.envs import IceGamesError, IllegalActionError, Table, make_setup
from icegames.envs.adapters.prompts import PROMPT_VERSION

RACE = ["N.1.", ".#..", "..2.", "..SS"]
SETUPS = [
    ("ice_dice", {}),
    ("ice_dice", {"board": "pond", "objective": "there_and_back", "view": "compact"}),
    ("ice_dice", {"board": RACE, "objective": ["2", "1", "home"], "players": 3}),
    (
        "ice_dice",
        {
            "objective": "king_of_the_hill",
            "players": 12,
            "boards": [["NNNNNN", *["." * 6] * 3, "SSSSSS"]],
            "max_cycles": 9,
        },
    ),
    ("ice_dice", {"board": "generated", "objective": "around_the_world", "full_roll": False}),
    ("glacier_collapse", {"players": 4, "size": 9, "max_cycles": 20}),
    ("glacier_collapse", {"size": [8, 12], "endpoints": "free", "short_opening": True}),
    ("glacier_collapse", {"view": "compact", "water_ties": "player"}),
    ("glacier_collapse", {"view": "moves", "players": 1, "size": 10}),
]


def tables(game, options, count=120):
    draw, table = random.Random(0), None
    while count:
        table = Table(make_setup(game, **options)) if not table or table.is_over else table
        if table.chances:
            table.roll(int(draw.random() * table.chances))
            continue
        yield table.copy()
        legal, count = table.legal_actions(), count - 1
        table.play(legal[int(draw.random() * len(legal))])


def listed_moves(prompt):
    """Read as a player would."""
    for line in prompt.split("Legal moves:\n")[1].split("\n\n")[0].splitlines():
        form, _, rest = line.partition(", where ")
        form, turns = form.split(": ")[-1], rest.partition("TURN is one of: ")[2].split(", ")
        for square in re.findall(r"\[\d+, \d+\]", rest) or [""]:
            yield from (re.sub("SQUARE|POINT", square, form).replace("TURN", t) for t in turns)


@pytest.mark.parametrize("game, options", SETUPS)
def test_the_prompt_lists_the_legal_moves_and_each_reads_back(game, options):
    for table in tables(game, options):
        words = {table.describe(action): action for action in table.legal_actions()}
        assert sorted(listed_moves(table.prompt())) == sorted(words)
        assert [table.parse(text) for text in words] == table.legal_actions()
        assert table.prompt().isascii() and "\x1b" not in table.prompt()


@pytest.mark.parametrize("game, options", SETUPS)
def test_positions_that_differ_have_prompts_that_differ(game, options):
    seen, draw = {}, random.Random(0)
    for table in tables(game, options, 40):
        for action in table.legal_actions()[:12]:
            after = table.copy()
            after.play(action)
            while after.chances:
                after.roll(draw.randrange(after.chances))
            if not after.is_over:
                position = json.dumps(after.position())
                assert seen.setdefault(after.prompt(), position) == position


def test_each_option_that_matters_changes_the_prompt():
    changes = {
        "ice_dice": [{"full_roll": False}, {"max_cycles": 9}, {"objective": ["opposite", "left"]}],
        "glacier_collapse": [
            *({"water_ties": "player"}, {"endpoints": "free"}, {"eaten_reward": -1}),
            *({"place_rewards": [1, 0]}, {"cracks": ["NE"] * 6}, {"short_opening": True}),
        ],
    }
    hill = {"objective": "king_of_the_hill"}
    changes["ice_dice"] += [hill, hill | {"hill_turns": 2}, hill | {"hill_points": 2}]
    for game, each in changes.items():
        assert (
            len({next(tables(game, options)).prompt() for options in [{}, *each]}) == len(each) + 1
        )


def test_the_prompts_are_those_of_their_version():
    """Other words change what models score, so they need a new version."""
    text = "".join(table.prompt() for setup in SETUPS for table in tables(*setup, 60))
    assert (PROMPT_VERSION, hashlib.sha256(text.encode()).hexdigest()[:16]) == (
        1,
        "01583cf60e08d454",
    )


def rolled(roll):
    table = Table(make_setup("ice_dice"))
    squares = {"tokens": [[6, 6], [9, 7]], "homes": [[0, 5], [12, 7]], "progress": [0, 0]}
    moment = {"phase": "move", "player": 0, "roll": roll, "turn": 4, "hill": None}
    table.load({"game": "ice_dice-v0", **squares, **moment})
    return table


@pytest.mark.parametrize(
    "reply",
    [
        "Slide South.",
        "**slide south**",
        "```text\nSLIDE SOUTH\n```",
        "I could slide north, but that goes back.\r\n\r\n**Answer:** `slide south`.",
        "## Final Answer\n\nslide south\n\nThis is better than slide east.",
        "Answer: slide east\nNo, wait.\nAnswer: slide south (not slide north)",
        "<think>Answer: slide north? No.</think>\nslide south",
        "Maybe slide east</think>I'll slide south, since slide west loses ground.",
        "<answer>slide_south</answer>",
        "The final answer is $\\boxed{\\text{slide south}}$",
        '{"reason": "slide north goes back", "move": "slide south"}',
        "**slide north** loses, and so does **slide east**. So: **slide south**!",
        "- slide north\n- slide south\n\nThe second gets closer, so I choose slide south",
        "slide south\n\nIf I slide north I lose a turn.",
        "The best move is to slide south. Slide west is slower.",
        "I'd go with \u201cslide south\u201d rather than slide east.",
        "Slide south is the best here.",
        "Slide 3 squares south because it passes the middle.",
        "I choose slide south. Next turn I will slide east.",
        "I will slide south. Then I will slide east to win.",
        "The best move is slide south. The second-best move is slide east.",
        "The best move is slide south. Player_1's best move is slide west.",
        "My previous answer: slide north was illegal. I now choose slide south.",
        "I'll slide east. Wait, that is slow. I choose slide south.",
        "Answer: slide south (east is blocked)",
        "Answer - **slide south** - east is blocked",
        "Answer: slide south\n\nThis is my final answer.",
        "Answer: slide south\n\nThis gets me closer, but next turn I need to slide east.",
        "Answer: slide south, which lets me pass player_1",
        "Considering all this, the best move is slide south.",
        "Since north is not possible, the best move is slide south.",
        "It gets closer than the others, so I choose slide south.",
        "My rival could pass through me.\nMove: slide south",
    ],
)
def test_the_final_answer_is_found(reply):
    assert rolled(3).describe(rolled(3).parse(reply)) == "slide south"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "2",
        "slide north or slide south",
        "Answer: slide south or east",
        "Answer: slide south, slide east",
        "Answer:\nslide north\nslide south",
        "- slide north\n- slide south",
        "1. slide north\n2. slide south",
        "Answer: not slide south",
        "I choose slide south.\nAnswer: banana",
        "Answer: slide south\n\nActually, slide east is better.",
        "I'll slide south. Wait, that loses.",
        "<think>I will slide south",
        "Let me look at slide south first. It leads to",
        "If I play slide south",
        "One option is slide south.",
        "The worst move is slide south.",
        "I should not slide south.",
        "Should I slide south?",
        "I think slide north is a blunder. South is right.",
        "I'd slide north, but a wall blocks it. South it is.",
        "Slide south wins at once. The alternative is bad: slide north.",
        "Moves:\n- slide north: ends on [1,1]\n- slide east: ends on [3,4]\n- slide west",
        "I choose slide south. I choose slide east.",
        "Option 1: slide north. Option 2: slide south",
        "Answer: push player_7 north",
        "Answer: slide southwards-ish east",
    ],
)
def test_a_move_that_was_only_considered_is_not_taken(reply):
    with pytest.raises(IllegalActionError, match="Answer: "):
        rolled(3).parse(reply)


def test_an_illegal_answer_is_told_the_rule_and_is_no_other_move():
    with pytest.raises(IllegalActionError, match="cannot step south-east: a diagonal step needs"):
        rolled(3).parse("I could slide south. Answer: step south east")
    assert rolled(6).describe(rolled(6).parse("Step Southeast")) == "step south-east"
    assert rolled(1).describe(rolled(1).parse("Push Player 1 west")) == "push player_1 west"


def test_squares_and_cracks_as_models_write_them():
    table = next(t for t in tables("glacier_collapse", {}) if t.position()["phase"] == "crack")
    action = table.parse("Answer: **Crack from (8,8), Turned Left**.")
    assert table.describe(action) == "crack from [8, 8], turned left"
    assert table.parse("Answer: place a crack from [8, 8], TURN: turned left") == action
    for reply, said in [
        ("crack from [8, 8]", "not a whole move"),
        ("crack from [8, 80], unturned", "not a whole move"),
        ("Answer: crack from [8, 8], turned left or right", "does not settle"),
        ("crack from [1, 1], unturned", "must go on an endpoint"),
    ]:
        with pytest.raises(IllegalActionError, match=said):
            table.parse(reply)
    table = next(
        t
        for t in tables("glacier_collapse", {"view": "compact"})
        if len(t.legal_actions()) < len(t.copy("plain").legal_actions())
    )
    plain, offered = table.copy("plain"), set(map(table.describe, table.legal_actions()))
    with pytest.raises(IllegalActionError, match="it is not listed"):
        table.parse(min(set(map(plain.describe, plain.legal_actions())) - offered))
    assert Table(make_setup("glacier_collapse")).parse("Answer: To walk: go to [ 1 , 2 ].") == 18


def test_only_a_player_to_act_has_a_prompt():
    table = Table(make_setup("ice_dice", starts="random"))
    with pytest.raises(IceGamesError, match="chance step is pending"):
        table.prompt()
    with pytest.raises(IceGamesError, match="A reply is a str"):
        rolled(3).parse(None)
