import json
import os
import signal
import stat

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.files import (
    check_format,
    parse_json,
    read_json,
    read_text,
    read_toml,
    shipped_path,
    write_atomically,
)
from support.saved_forms import ENCODINGS

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and file limits")
scalars = (
    st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8)
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mine"


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_configs_and_positions_read_in_every_encoding(file, encoding, end):
    file.write_bytes(ENCODINGS[encoding](f'# mine{end}name = "café €"{end}'))
    assert read_toml(file, "config") == {"name": "café €"}
    file.write_bytes(ENCODINGS[encoding](f'{{{end}"name": "café €"}}{end}'))
    assert read_json(file, "position") == {"name": "café €"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"x" * 101, "larger than the limit, 100 bytes"),
        (bytes(40), "is not text"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x06\0\0\0", "is not text"),
        (b"PK\x03\x04", "a workbook.*Save it as plain text or CSV"),
        (b"one line\r\nab\x00 and more", "line 2, column 3: .* is not text"),
        (b"one\nab\x81", "it is not text"),
        ("one\nab".encode("utf-16") + b"c", "it is not text"),
    ],
)
def test_what_is_not_text_is_refused(file, data, message):
    file.write_bytes(data)
    with pytest.raises(IceGamesError, match=f"board '.*mine'.*{message}"):
        read_text(file, "board", limit=100)


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name.startswith("utf")])
@pytest.mark.parametrize("title", ["Ωmega", "名前", "доска", "🙂", "é", ";;;;", ""])
def test_unicode_is_read_exactly_in_any_script(file, encoding, title):
    text = f"{title}\n#.N.\nW..E\n.S.#\n"
    file.write_bytes(ENCODINGS[encoding](text))
    assert read_text(file, "board") == text


def test_comments_and_strings_trip_no_limit(file):
    noise = "[" * 100 + "{" + "a." * 2000 + "9" * 200
    file.write_text(f'# {noise}\nnote = """\n{noise}"""')
    assert read_toml(file, "config") == {"note": noise}
    assert parse_json(json.dumps([noise]), "position") == [noise]


def test_a_file_may_be_as_large_as_the_limit(file):
    file.write_text("x" * 100)
    assert read_text(file, "board", limit=100) == "x" * 100


@posix_only
def test_only_ordinary_files_are_read(file, tmp_path):
    os.mkfifo(file)
    for path, message in [
        (file, "a device or a pipe"),
        (os.devnull, "a device or a pipe"),
        (tmp_path, "a folder"),
        (tmp_path / "missing", "no such file"),
        ("a\0b", "embedded null"),
        ("x" * 5000, "too long"),
    ]:
        with pytest.raises(IceGamesError, match=message):
            read_text(path, "board")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: .*empty"),
        ('{"a": 1,\n "b" 2}', "line 2, column 6: .*Expecting ':'"),
        ('{"a": 1,\n "\\u0061": 2}', "the key 'a' is set twice"),
        ('{"a": "b', "line 1, column 7: .*Unterminated string"),
        ("[1,\n NaN]", "'1' is not a finite number"),
        ("[-Infinity]", "'0' is not a finite number"),
        ("[1e999]", "'0' is not a finite number"),
        ('["\\ud800"]', "'0' holds half of a Unicode character"),
        ("[" * 100_000, "nested more than 64 deep"),
        ("[" * 65 + "]" * 65, "nested more than 64 deep"),
        ("9" * 101, "it has over 100 digits"),
        ("9" * 100_000, "a number has over 100 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_named_with_its_place(text, message):
    with pytest.raises(IceGamesError, match=f"^position[,:] {message}"):
        parse_json(text, "position")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\nb = yes\n", "line 2, column 5: bad TOML: Invalid value"),
        ("a = 1\na = 2\n", "line 2, column .*set twice"),
        ("a = 1\nb = [1,", "line 2, column 8"),
        ("[train]\nrate = nan", "'train.rate' is not a finite number"),
        ("a = " + "[" * 5000, "nested more than 64 deep"),
        ("a." * 100 + "a = 1", "nested more than 64 deep"),
        ("a." * 100_000 + "a = 1", "nested more than 64 deep"),
        ("a = " + "9" * 5000, "over 100 digits"),
        ("a = 0x" + "f" * 5000, "over 100 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_toml_is_named(file, text, message):
    file.write_text(text)
    with pytest.raises(IceGamesError, match=f"^config '.*mine'.*{message}"):
        read_toml(file, "config")


@pytest.mark.slow
@settings(derandomize=True, deadline=None)
@given(table=st.dictionaries(st.text(max_size=4), values, max_size=4))
def test_any_table_survives_writing_and_reading(tmp_path_factory, table):
    file = tmp_path_factory.getbasetemp() / "round-trip"
    write_atomically(file, json.dumps(table, ensure_ascii=False))
    assert read_json(file, "position") == table
    write_atomically(file, tomli_w.dumps(table))
    assert read_toml(file, "config") == table


@posix_only
def test_writing_keeps_links_and_permissions(file, tmp_path):
    file.write_text("old")
    file.chmod(0o600)
    (tmp_path / "link").symlink_to(file)
    write_atomically(tmp_path / "link", b"new")
    assert file.read_text() == "new"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "mine"]


@posix_only
def test_running_out_of_room_leaves_the_old_file_whole(file, tmp_path):
    import resource

    file.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(IceGamesError, match=r"Cannot write .*too large"):
            write_atomically(file, b"x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [file]


def test_writing_makes_folders_and_never_replaces_one(tmp_path):
    write_atomically(tmp_path / "runs" / "first" / "config.json", "{}")
    with pytest.raises(IceGamesError, match="not an ordinary file"):
        write_atomically(tmp_path / "runs", "{}")
    assert read_json(tmp_path / "runs" / "first" / "config.json", "config") == {}


@pytest.mark.parametrize("name", ["crosword", "../cracks/standard"])
def test_only_shipped_names_have_shipped_paths(name):
    with pytest.raises(IceGamesError, match=r"Choose from: .*crossword"):
        shipped_path("boards", name)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "is not in the 'run' format"),
        ({"format": "replay", "version": 1}, "is in the 'replay' format, not 'run'"),
        ({"format": "run"}, "is damaged"),
        ({"format": "run", "version": True}, "is damaged"),
        ({"format": "run", "version": 3}, "has version 3 .* up to version 2. Upgrade"),
    ],
)
def test_foreign_and_later_formats_are_refused(data, message):
    for version in (1, 2):
        check_format({"format": "run", "version": version}, "run", 2, "run.json")
    with pytest.raises(IceGamesError, match=f"^run.json {message}"):
        check_format(data, "run", 2, "run.json")


@pytest.mark.parametrize(("read", "form"), [(read_json, '{{"a": {}}}'), (read_toml, "a = {}")])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("\xa01", "no-break space"),
        ("\u201cpond\u201d", "left double quotation mark"),
        ("\u22121", "minus sign"),
        ("1\n```", "Markdown"),
    ],
)
def test_a_pasted_character_that_breaks_the_syntax_is_named(read, form, value, cause, tmp_path):
    (file := tmp_path / "pasted").write_text(form.format(value), encoding="utf-8")
    with pytest.raises(IceGamesError, match=cause):
        read(file, "config")
