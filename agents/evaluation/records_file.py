"""A file of records that grows as games finish, and from which a match can go on."""

import itertools
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from icegames.agents.evaluation.failures import Failure
from icegames.agents.evaluation.jobs import Job, Played, Referee
from icegames.agents.evaluation.journal import append
from icegames.envs.adapters.records import FORMAT
from icegames.envs.common.errors import IceGamesError, IllegalActionError
from icegames.envs.common.files import describe, write_atomically

_START = b'{"format":"%b"' % FORMAT.encode()
_OTHER_GAME = (
    "is not one that these agents, options, seed and number of games give. Resume with the "
    "settings that made it"
)
_NO_GAME = "is damaged, or is not a line of UTF-8. Delete all lines from there on"


class RecordsFile:
    """Gets the records of each job, in the order of the games.

    Args:
        path: The file.
        early: A folder for the records of jobs that finish before the ones ahead of them.
    """

    def __init__(self, path: Path, early: Path) -> None:
        self._path, self._early = path, early
        self._games = 0  # in the whole jobs that the file has
        self._kept = 0  # the games of the next job that it has too

    def exists(self) -> bool:
        return self._path.exists() or self._early.exists()

    def read(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, list[bytes]]]:
        """Each job that has any records, and their lines. Call it once, before `add`.

        The last job in the file may have only some of its lines, which stay. A line that a crash
        cut short is removed, but only once the caller has taken all the jobs without refusing one.
        """
        if self._path.exists():
            end, last = 0, b""
            with self._path.open("rb") as file:
                lines = (line for line in file if line.strip() and not _is_cut_short(line))
                for job in jobs:
                    own = []
                    for last in itertools.islice(lines, len(job.lineups)):
                        own.append(last)
                        end = file.tell()
                    if own:
                        yield job, own
                    if len(own) < len(job.lineups):
                        self._kept = len(own)
                        break
                    self._games += len(own)
                if next(lines, None):
                    raise self._refusal(self._games, _OTHER_GAME)
            if not end:
                self._path.unlink()
            elif end < self._path.stat().st_size:
                os.truncate(self._path, end)
            elif not last.endswith(b"\n"):
                append(self._path, b"\n")
        for job in jobs:
            if job.first_game >= self._games and (file_of_job := self._waiting(job.first_game)):
                yield job, file_of_job.read_bytes().splitlines(keepends=True)
        self._catch_up()

    def replay(self, job: Job, lines: Sequence[bytes], referee: Referee) -> Played:
        """The results of a job's first games. Refuses lines that the job would not have written."""
        stored, actions, problems = [], [], []
        for game, line in enumerate(lines, job.first_game):
            try:
                stored.append(json.loads(line.decode("utf-8-sig")))
                actions.append(list(stored[-1]["actions"]))
                problems.append(Failure.problem_in(stored[-1]["note"]))
            except (ValueError, RecursionError, KeyError, TypeError):
                raise self._refusal(game, _NO_GAME) from None
        try:
            played = referee.replay(
                Job(job.first_game, job.lineups[: len(lines)]), actions, problems
            )
        except IllegalActionError as error:
            raise self._refusal(job.first_game + (error.game or 0), _OTHER_GAME) from None
        for game, (record, fields) in enumerate(zip(played.records, stored, strict=True)):
            if json.loads(record.to_text()) != fields:
                raise self._refusal(job.first_game + game, _OTHER_GAME)
        return played

    def add(self, job: Job, lines: bytes) -> None:
        if job.first_game == self._games:
            self._append(lines)
            self._catch_up()
        else:
            write_atomically(self._early / str(job.first_game), lines)

    def finish(self) -> None:
        with self._path.open("ab") as file:
            os.fsync(file.fileno())
        self.drop_early()

    def drop_early(self) -> None:
        if self._early.exists():
            shutil.rmtree(self._early)

    def _waiting(self, first_game: int) -> Path | None:
        return file if (file := self._early / str(first_game)).exists() else None

    def _catch_up(self) -> None:
        while file := self._waiting(self._games):
            self._append(file.read_bytes())
            file.unlink()

    def _append(self, lines: bytes) -> None:
        append(self._path, b"".join(lines.splitlines(keepends=True)[self._kept :]))
        self._games, self._kept = self._games + lines.count(b"\n"), 0

    def _refusal(self, game: int, cause: str) -> IceGamesError:
        return IceGamesError(
            f"{describe('The file', self._path)} cannot be resumed: its game {game + 1:,} {cause}, "
            "or write somewhere else."
        )


def _is_cut_short(line: bytes) -> bool:
    """Whether a crash came in the middle of this record. A power cut may leave zeros."""
    if line.endswith(b"\n"):
        return False
    written = line.rstrip(b"\0")
    has_end = written == line and b"}" in line.partition(b'"rolls":')[2]  # its rolls come last
    return _START.startswith(written[: len(_START)]) and not has_end
