"""Keeping each job on disk as it finishes, and finding the finished ones again."""

import contextlib
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.evaluation.expert_versions import version_of_object
from icegames.agents.evaluation.failures import Failure, is_chat
from icegames.agents.evaluation.folders import locked
from icegames.agents.evaluation.jobs import Job, Match, Played, Referee, joined
from icegames.agents.evaluation.journal import EXPERT_VERSION, Journal
from icegames.agents.evaluation.packing import fingerprint
from icegames.agents.evaluation.records_file import RecordsFile
from icegames.agents.players.models.chat import ChatAgent
from icegames.agents.players.models.transcript import Transcript, replies_beside
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.scoring import PolicyAgent
from icegames.agents.players.spec import Kind
from icegames.agents.players.value.shipped import FIRST_VERSION
from icegames.agents.registry import AgentSpec, parse
from icegames.envs.adapters.records import Record, records_text
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import require

_JOURNAL, _EARLY, _LOCK = ".journal", ".early", ".lock"
_REPLIES = "replies"  # a key in the journal
_DRAFTS = f".*.{'[0-9a-f]' * 16}.tmp"  # left by a process killed in `write_atomically`
_ARRAYS = ("rewards", "standings", "ranks", "moves", "endings", "luck")


class SavedJobs:
    """The finished jobs of one match. `part` tells it from others in the same journal."""

    def __init__(
        self, journal: Journal, records: RecordsFile | None, replies: Path, part: str = ""
    ) -> None:
        self._journal, self._records, self._replies, self._part = journal, records, replies, part
        self._begun: dict[int, Played] = {}  # the saved games of a job that has more to play

    def of_part(self, part: str) -> "SavedJobs":
        return SavedJobs(self._journal, None, self._replies, part)

    def open_replies(self) -> tuple[Path, str]:
        """Make ready to save a language model's replies. Returns the arguments of `Transcript`."""
        if self._journal.get(_REPLIES) is None:  # so that resuming checks the settings
            self._journal.add(_REPLIES, True)
        with self._replies.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            if file.read() not in (b"", b"\n"):  # a crash cut the last line short
                file.write(b"\n")
        return self._replies, self._part

    def rest_of(self, job: Job) -> Job:
        begun = self._begun.get(job.first_game)
        return job._replace(saved_games=len(begun.lineups)) if begun else job

    @property
    def expert_version(self) -> int:
        """The version of `expert` that the journal began with."""
        return self._journal.expert_version

    def as_begun(self, match: Match) -> Match:
        return replace(match, expert_version=self.expert_version)

    def figures(self) -> Any:
        """What `add_figures` saved, or None."""
        return self._journal.get(self._part)

    def add_figures(self, figures: Any) -> None:
        """Save the JSON-ready result of a part that has no jobs."""
        self._journal.add(self._part, figures)

    def load(self, jobs: Sequence[Job], referee: Referee) -> dict[int, Played]:
        """Those that need not be played again, by their first games."""
        if self._records is None:
            entries = ((job, self._journal.get(self._key(job))) for job in jobs)
            return {j.first_game: _played(entry, j, referee.match) for j, entry in entries if entry}
        found = {}
        for job, lines in self._records.read(jobs):
            entry = self._journal.get(self._key(job))
            if len(lines) < len(job.lineups):
                self._begun[job.first_game] = self._records.replay(job, lines, referee)
            elif entry and entry["records"] == zlib.crc32(b"".join(lines)):
                found[job.first_game] = _played(entry, job, referee.match)
            else:  # replaying the records gives the same results, but takes longer
                played = self._records.replay(job, lines, referee)
                found[job.first_game] = played._replace(records=[])
        return found

    def add(self, job: Job, played: Played) -> Played:
        """Save a job. Returns it without its records, which would fill the memory."""
        if begun := self._begun.get(job.first_game):
            # Agents draw random numbers for all of a job's games at once, so a longer job has
            # other first games. Those that were saved stand.
            played = joined([begun, _after(played, job, len(begun.lineups))])
        lines = records_text(played.records).encode()
        entry = {name: getattr(played, name).tolist() for name in _ARRAYS}
        entry["records"] = zlib.crc32(lines)
        entry |= {"chat_counts": played.chat_counts} if played.chat_counts else {}
        entry["failures"] = [
            vars(failure) | {"record": [failure.record.actions, failure.record.rolls]}
            for failure in played.failures
        ]
        self._journal.add(self._key(job), entry)  # first, since it marks a folder as ours
        if self._records:
            self._records.add(job, lines)
        return played._replace(records=[])

    def _key(self, job: Job) -> str:
        return f"{self._part}/{job.first_game}"


def transcript_for(agent: BatchAgent, saved: SavedJobs | None) -> Transcript:
    return Transcript(*saved.open_replies()) if saved and is_chat(agent) else Transcript()


def _after(played: Played, job: Job, count: int) -> Played:
    """A job's results without its first `count` games."""
    failures = [failure for failure in played.failures if failure.game > job.first_game + count]
    counts = [row for row in played.chat_counts if row[0] > job.first_game + count]
    rest = Played._make(part[count:] for part in played)
    return rest._replace(failures=failures, chat_counts=counts)


def _played(entry: Mapping[str, Any], job: Job, match: Match) -> Played:
    names, failures = list(match.agents), []
    for fields in entry["failures"]:
        seated = [names[index] for index in job.lineups[fields["game"] - 1 - job.first_game]]
        actions, rolls = fields["record"]
        record = Record(match.setup.plain, actions, rolls, agents=seated)
        failures.append(Failure(**fields | {"record": record}).noted())
    arrays = (np.array(entry[name]) for name in _ARRAYS)
    return Played._make([job.lineups, *arrays, failures, [], entry.get("chat_counts", [])])


def settings_of(match: Match, **more: Any) -> dict[str, Any]:
    """All that decides the results. `more` is what the caller adds to the match."""
    setup, luck = match.setup, match.adjust_luck
    return {
        "game": setup.id,
        **setup.option_values(),
        "view": setup.view,
        "agents": list(match.agents),
        **{f"agent {name!r}": identity(spec) for name, spec in match.agents.items()},
        "seed": match.seed,
        "on_failure": "forfeit" if match.forfeits else "raise",
        "adjust_luck": luck if isinstance(luck, bool) else _code_name(luck),
        "rotate": match.rotates,
        EXPERT_VERSION: match.expert_version,
        **more,
    }


def identity(agent: AgentSpec) -> str:
    """Changes with the weights of an agent that is given by name, but not with a user's code."""
    spec = parse(agent)
    if spec.kind is Kind.MIXTURE:
        return spec.as_sum(identity)
    if spec.kind is not Kind.OBJECT:
        return fingerprint(spec)
    has_label = isinstance(spec.given, PolicyAgent | ChatAgent)
    return str(spec.given.label) if has_label else _code_name(spec.given)


def _code_name(thing: object) -> str:
    name = str(getattr(thing, "__qualname__", type(thing).__qualname__))
    version = version_of_object(thing) or FIRST_VERSION
    return name if version == FIRST_VERSION else f"{name}:version={version}"


@contextlib.contextmanager
def saved_in_file(path: StrPath, settings: Mapping[str, Any], resume: bool) -> Iterator[SavedJobs]:
    """Save to a file of records. Hidden files lie beside it until all games are in it."""
    file = Path(path)

    def check() -> None:
        for kept in (file, replies_beside(file)) if file.name else (file,):
            require(
                not os.path.lexists(kept) or (resume and kept.is_file()),
                f"{str(kept)!r} exists already. Remove it or name another"
                + (", or add --resume to go on from its games." if kept.is_file() else "."),
            )

    check()  # first, so that no lock file is left beside a file that we refuse
    journal, early, lock = (file.with_name(f".{file.name}{e}") for e in (_JOURNAL, _EARLY, _LOCK))
    with _locked(lock, file):
        check()
        records, replies = RecordsFile(file, early), replies_beside(file)
        require(
            not replies.exists() or records.exists() or journal.exists(),
            f"{str(replies)!r} holds the replies of games that are gone. Move it or remove it.",
        )
        if not (resume and (records.exists() or replies.exists())):
            # What lies here belongs to a file that is gone.
            records.drop_early()
            journal.unlink(missing_ok=True)
        with _saved(journal, settings, records, replies) as saved:
            yield saved
        journal.unlink(missing_ok=True)


@contextlib.contextmanager
def saved_in_folder(
    path: StrPath, settings: Mapping[str, Any], resume: bool, records: str | None = None
) -> Iterator[SavedJobs]:
    """Save to a folder of results, which keeps its journal. `records` names their file, if any."""
    folder = Path(path)

    def check() -> None:
        is_ours = (folder / _JOURNAL).is_file()
        is_empty = folder.is_dir() and all(
            file.name == _LOCK or file.match(_DRAFTS) for file in folder.iterdir()
        )
        require(
            not folder.exists() or is_empty or (resume and is_ours),
            f"{str(folder)!r} exists and is not an empty folder. Name another with --out"
            + (", or add --resume to go on from its games." if is_ours else "."),
        )

    check()
    with _locked(folder / _LOCK, folder):
        check()
        for draft in list(folder.glob(_DRAFTS)):
            draft.unlink()
        replies = replies_beside(folder / (records or "games"))
        file = RecordsFile(folder / records, folder / _EARLY) if records else None
        with _saved(folder / _JOURNAL, settings, file, replies) as saved:
            yield saved


@contextlib.contextmanager
def _saved(
    path: Path, settings: Mapping[str, Any], records: RecordsFile | None, replies: Path
) -> Iterator[SavedJobs]:
    journal = Journal(path, settings)
    before = len(journal)
    try:
        yield SavedJobs(journal, records, replies)
    except BaseException:
        if replies.exists() and replies.stat().st_size:
            print("The replies so far are saved. Add --resume to go on.", file=sys.stderr)
        elif replies.exists() and len(journal) == 1:  # the very first call failed
            replies.unlink()
            path.unlink()
        elif len(journal) > before and (records is None or records.exists()):
            print("The finished games are saved. Add --resume to go on.", file=sys.stderr)
        raise
    if records:
        records.finish()


@contextlib.contextmanager
def _locked(path: Path, owned: Path) -> Iterator[None]:
    """Keep other commands from writing to `owned`. New folders that stay empty are removed."""
    made = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"Another command is writing to {str(owned)!r}."
    with contextlib.ExitStack() as afterwards, locked(path, refusal):
        afterwards.callback(_remove_lock, path, made)  # Windows cannot remove it while it is held
        yield


def _remove_lock(path: Path, made: list[Path]) -> None:
    with contextlib.suppress(OSError):  # a folder may hold something
        path.unlink(missing_ok=True)
        for folder in made:
            folder.rmdir()
