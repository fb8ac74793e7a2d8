"""Damaged files either read or raise our own error. Set FUZZ_ROUNDS for a longer run."""

import os
import random

import pytest

from icegames.envs.common.errors import IceGamesError
from icegames.envs.common.files import read_json, read_toml
from icegames.envs.glacier.cracks import load_cracks
from icegames.envs.ice_dice.board import load_board
from support.saved_forms import ENCODINGS, LAYOUTS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1000"))
SCRAPS = [
    *"\n\r\t ,;:=\"'|#./\\[]{}-+eNSx019\0\x1a\x85\xa0ßİ²\u0663\u2026\u2028\ufeff",
    "//",
    ",,\n",
]
CRACKS = [(str(roll), "a name", shape) for roll, shape in enumerate(["NE", "N|S"] * 3, 1)]
HEADINGS = ("roll", "name", "strokes")
READERS = {
    "board": (
        load_board,
        [lay(rows, "") for lay in LAYOUTS.values() for rows in (["#.N", "W..", ".S#"], ["NS"])],
    ),
    "cracks": (
        load_cracks,
        [lay(rows, " ") for lay in LAYOUTS.values() for rows in (CRACKS, [HEADINGS, *CRACKS])],
    ),
    "json": (
        lambda path: read_json(path, "position"),
        ['{"game": "ice_dice-v0", "tokens": [[6, 5], null],\n "a": {"b\\u00e9": -1.5e3}}'],
    ),
    "toml": (
        lambda path: read_toml(path, "config"),
        ['a = 1e3\n[game]\nb = ["N.", {c = 0x1f}]\nd = 2026-01-31T10:00:00+01:00\n[[e.f]]\n'],
    ),
}


def damaged(data, scraps, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 0, 1, 1, 5, 30])
        patch = rng.choice([data[:0], data[start:stop] * 3, rng.choice(scraps), rng.choice(scraps)])
        data = data[:start] + patch + data[stop:]
    return data


def outcome(read, file, data):
    file.write_bytes(data)
    try:
        read(file)
    except IceGamesError as error:
        assert len(str(error)) < 500, data
        return "refused"
    except Exception as error:
        raise AssertionError(f"{data!r} raised {error!r}") from error
    return "read"


@pytest.mark.slow
@pytest.mark.parametrize("kind", READERS)
def test_mutated_files_raise_only_our_own_error(kind, tmp_path):
    read, samples = READERS[kind]
    rng, outcomes = random.Random(0), set()
    single_bytes = [bytes([value]) for value in range(256)]
    for _ in range(ROUNDS):
        sample = rng.choice(samples)
        if rng.random() < 0.8:
            data = damaged(sample, SCRAPS, rng).encode()
        else:
            latin = sample.encode("cp1252", "replace").decode("cp1252")
            data = damaged(rng.choice(list(ENCODINGS.values()))(latin), single_bytes, rng)
        outcomes.add(outcome(read, tmp_path / "file", data))
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_truncated_files_raise_only_our_own_error(kind, encoding, tmp_path):
    read, samples = READERS[kind]
    data = samples[0].encode(encoding)
    outcomes = {outcome(read, tmp_path / "file", data[:size]) for size in range(len(data) + 1)}
    assert outcomes == {"read", "refused"}
