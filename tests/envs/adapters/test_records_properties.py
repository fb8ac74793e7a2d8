"""Any text gives records or our own error, and a record that we write reads back equal."""

import contextlib
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from icegames.envs import IceGamesError, Table, make_setup
from icegames.envs.adapters.records import Record, parse_records, read_records, records_text

pytestmark = pytest.mark.slow
seeded = settings(derandomize=True, database=None, deadline=None)

SETUPS = [
    make_setup("ice_dice"),
    make_setup("ice_dice", board=["N..", "...", "..S"], full_roll=False, max_cycles=3),
    make_setup("ice_dice", board="generated", objective="king_of_the_hill", players=3),
    make_setup("ice_dice", boards=["pond", "rink"], objective="there_and_back"),
    make_setup("glacier_collapse", players=1, max_cycles=2),
    make_setup("glacier_collapse", players=4, size=[9, 12], place_rewards=[1, 0.1, 0, -1 / 3]),
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 70)
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["pond", "generated", "opposite", "standard", "glacier_collapse-v0"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=5,
)


@st.composite
def played(draw):
    """A record, which may start late and stop early, and the position in which it ends."""
    table, rng = Table(draw(st.sampled_from(SETUPS))), draw(st.randoms(use_true_random=True))

    def play(moves):
        actions, rolls = [], []
        while table.chances or (len(actions) < moves and not table.is_over):
            if table.chances:
                rolls.append(rng.randrange(table.chances))
                table.roll(rolls[-1])
            else:
                actions.append(rng.choice(list(table.legal_actions())))
                table.play(actions[-1])
        return actions, rolls

    start = None
    if draw(st.booleans()):
        play(rng.randrange(8))
        assume(not table.is_over)
        start = table.position()
    seats = table.setup.players
    agents = draw(st.just([]) | st.lists(st.text(max_size=4), min_size=seats, max_size=seats))
    record = Record(table.setup, *play(rng.randrange(20)), start, agents, draw(st.text()))
    return record, table.position()


def places(value):
    """Each container in a JSON value, with each of its keys. Long lists count for little."""
    keys = value if isinstance(value, dict) else range(len(value))[:2]
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(seeded, max_examples=60)
@given(st.lists(played(), min_size=1, max_size=2))
def test_what_we_write_reads_back_equal(tmp_path_factory, games):
    file = tmp_path_factory.getbasetemp() / "records.jsonl"
    file.write_text(records_text(record for record, _ in games))
    for found, (record, end) in zip(read_records(file), games, strict=True):
        assert vars(found) | {"setup": None} == vars(record) | {"setup": None}
        assert (found.to_text(), found.final_table().position()) == (record.to_text(), end)


def check(text):
    with contextlib.suppress(IceGamesError):
        records = parse_records(text)
        written = records_text(records)
        try:
            assert records_text(parse_records(written)) == written
        except IceGamesError as error:
            raise AssertionError(f"We refuse what we wrote: {error}") from None


@settings(seeded, max_examples=400)
@given(played(), st.randoms(use_true_random=True), VALUES | st.just(...))
def test_a_record_with_any_value_changed_is_read_or_refused(game, rng, value):
    fields = json.loads(game[0].to_text())
    holder, key = rng.choice(list(places(fields)))
    if value is ...:
        del holder[key]
    else:
        holder[key] = value
    check(json.dumps(fields))


@settings(seeded, max_examples=150)
@given(played(), st.randoms(use_true_random=True), st.text(max_size=4))
def test_a_record_with_any_text_changed_is_read_or_refused(game, rng, scrap):
    text = game[0].to_text()
    at = rng.randrange(len(text))
    check(text[:at] + scrap + text[at + rng.choice([0, 1, 9, 10**6]) :])
