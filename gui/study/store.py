"""A study's participants and answers, in one SQLite file."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ...runtime.errors import KinepatchError
from .assignment import Trial

DATABASE = "answers.sqlite"
VERSION = 1
MAX_PARTICIPANTS = 10_000

_TABLES = (
    "CREATE TABLE study (design TEXT NOT NULL)",
    """CREATE TABLE participants (
        number INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, ticket TEXT NOT NULL UNIQUE, expertise TEXT NOT NULL)""",
    """CREATE TABLE trials (
        participant INTEGER NOT NULL REFERENCES participants, number INTEGER NOT NULL,
        stimulus TEXT NOT NULL, conditions TEXT NOT NULL, choice TEXT,
        confidence INTEGER CHECK (confidence BETWEEN 1 AND 5),
        PRIMARY KEY (participant, number), CHECK ((choice IS NULL) = (confidence IS NULL)))""",
)


class Progress(NamedTuple):
    participant: int
    number: int  # of the trial to answer next, from 1
    total: int
    trial: Trial | None  # None once all are answered


class Store:
    """Safe to share between threads. A method that changes something returns only once the change is on disk."""

    def __init__(self, folder: Path, design: str) -> None:
        """`design` describes what is compared. Answers to different designs are never mixed."""
        self._path = folder / DATABASE
        self._lock = threading.Lock()
        with _explained(self._path):
            self._database = _connect(self._path, "rwc")
        try:
            self._prepare(design)
        except KinepatchError:
            self.close()
            raise

    def _prepare(self, design: str) -> None:
        with self._transaction("IMMEDIATE") as database:
            if not _version(database, self._path):
                for table in _TABLES:
                    database.execute(table)
                database.execute(f"PRAGMA user_version = {VERSION}")
            if not database.execute("SELECT 1 FROM participants").fetchone():
                database.execute("DELETE FROM study")
                database.execute("INSERT INTO study VALUES (?)", (design,))
            elif database.execute("SELECT design FROM study").fetchone() != (design,):
                raise KinepatchError(
                    f"{self._path} holds answers to a study with other stimuli, conditions or triplets a participant. "
                    "Put the earlier study.json back, or move this file away to start afresh."
                )

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        with self._lock, _explained(self._path), self._database as database:
            database.execute(f"BEGIN {kind}")
            yield database

    def sign_up(self, ticket: str, expertise: str, trials_of: Callable[[int], list[Trial]]) -> bool:
        """Give a ticket the next participant's trials, unless it has some. False if the study is full."""
        with self._transaction("IMMEDIATE") as database:
            if now := _progress(database, ticket):
                if now.number == 1:  # The reply was lost, and the form may have been corrected since.
                    database.execute("UPDATE participants SET expertise = ? WHERE ticket = ?", (expertise, ticket))
                return True
            (earlier,) = database.execute("SELECT coalesce(max(number), 0) FROM participants").fetchone()
            if earlier >= MAX_PARTICIPANTS:
                return False
            new = earlier + 1
            database.execute("INSERT INTO participants VALUES (?, ?, ?, ?)", (new, f"P{new:04}", ticket, expertise))
            database.executemany(
                "INSERT INTO trials VALUES (?, ?, ?, ?, NULL, NULL)",
                [(new, n, trial.stimulus, " ".join(trial.order)) for n, trial in enumerate(trials_of(earlier), 1)],
            )
            return True

    def progress(self, ticket: str) -> Progress | None:
        with self._transaction("DEFERRED") as database:
            return _progress(database, ticket)

    def answer(self, ticket: str, number: int, position: int, confidence: int) -> bool:
        """Store the choice of the video at a position, from 1, if its trial is due.

        Returns whether this is now that trial's answer, as it also is when sent again after a lost reply.
        """
        with self._transaction("IMMEDIATE") as database:
            now = _progress(database, ticket)
            if not now or not 1 <= number <= min(now.number, now.total):
                return False
            trial = (now.participant, number)
            order, *stored = database.execute(
                "SELECT conditions, choice, confidence FROM trials WHERE participant = ? AND number = ?", trial
            ).fetchone()
            given = [order.split(" ")[position - 1], confidence]
            if number < now.number:
                return stored == given
            database.execute(
                "UPDATE trials SET choice = ?, confidence = ? WHERE participant = ? AND number = ?", (*given, *trial)
            )
            return True


def read_trials(folder: Path) -> list[dict[str, Any]]:
    """The trials of all who consented. One that is not answered has no choice. The site may be running."""
    path = folder / DATABASE
    if not path.exists():
        return []
    # Not read-only: after a kill, whoever opens the file first must undo the unfinished write.
    with _explained(path), closing(_connect(path, "rw")) as database:
        if not _version(database, path):
            return []
        database.row_factory = sqlite3.Row
        rows = database.execute(
            """SELECT code AS participant, expertise, stimulus, conditions AS "order", choice, confidence
            FROM trials JOIN participants ON participants.number = trials.participant
            ORDER BY participants.number, trials.number"""
        )
        return [dict(row) for row in rows.fetchall()]


def _progress(database: sqlite3.Connection, ticket: str) -> Progress | None:
    rows = database.execute(
        """SELECT participant, stimulus, conditions, choice FROM trials
        WHERE participant = (SELECT number FROM participants WHERE ticket = ?) ORDER BY number""",
        (ticket,),
    ).fetchall()
    if not rows:
        return None
    left = [Trial(stimulus, tuple(order.split(" "))) for _, stimulus, order, choice in rows if choice is None]
    return Progress(rows[0][0], len(rows) - len(left) + 1, len(rows), left[0] if left else None)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{path.resolve().as_uri()}?mode={mode}", uri=True, timeout=20, isolation_level=None, check_same_thread=False
    )
    try:
        # A rollback journal keeps all answers in the one file; EXTRA makes its commits survive a power cut.
        database.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA trusted_schema = OFF")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _version(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise KinepatchError(
            f"{path} was written by a newer Kinepatch (format {version}; this one reads up to {VERSION}). "
            "Update Kinepatch to open it."
        )
    return version


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise KinepatchError(f"{path}: the study's answers cannot be read or stored: {error}.") from error
