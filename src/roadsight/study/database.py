"""The study's SQLite file. A transaction that returns is on the disk."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pandas as pd

from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.storage import PathLike

DATABASE_FILE = "study.sqlite"
VERSION = 1
VOTES_AND_OFFERS = "votes CROSS JOIN offers ON votes.offer = offers.id"
"""CROSS makes SQLite read the votes in order. Its own plan jumps about, and takes far longer."""
_APPLICATION_ID = int.from_bytes(b"RSst")

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
PRAGMA journal_mode = WAL;
CREATE TABLE keys (role TEXT PRIMARY KEY, secret TEXT NOT NULL);
CREATE TABLE clips (
    id INTEGER PRIMARY KEY,  -- counts from 0 without gaps
    item TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL,
    alias TEXT NOT NULL UNIQUE,  -- its name in URLs, which gives raters no hint
    source_digest TEXT NOT NULL
);
CREATE TABLE raters (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    prolific_study TEXT NOT NULL,
    prolific_session TEXT NOT NULL,
    consent TEXT NOT NULL,  -- the wording that they agreed to
    licence INTEGER,
    screened_out INTEGER NOT NULL,
    practice_pairs INTEGER NOT NULL,
    pairs INTEGER NOT NULL,
    excluded INTEGER NOT NULL DEFAULT 0,
    joined REAL NOT NULL
);
CREATE TABLE browsers (token TEXT PRIMARY KEY, rater INTEGER NOT NULL REFERENCES raters);
CREATE TABLE offers (
    id INTEGER PRIMARY KEY,
    rater INTEGER NOT NULL REFERENCES raters,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('practice', 'main', 'check')),
    left_clip INTEGER NOT NULL REFERENCES clips,
    right_clip INTEGER NOT NULL REFERENCES clips,
    repeats INTEGER REFERENCES offers,
    UNIQUE (rater, position)
);
CREATE INDEX offers_by_pair ON offers (rater, left_clip, right_clip);
CREATE TABLE votes (
    id INTEGER PRIMARY KEY,
    offer INTEGER NOT NULL UNIQUE REFERENCES offers,
    choice TEXT NOT NULL CHECK (choice IN ('left', 'right')),
    response_s REAL NOT NULL,
    received REAL NOT NULL
);
"""


class StorageError(RoadsightError):
    """The database could not be read or written, as when the disk is full."""


class Database:
    """One connection, which threads take turns to use."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / DATABASE_FILE
        if not self.path.is_file():
            raise InputError(f"{folder}: this is not a study; it has no {DATABASE_FILE}.")
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                self.path, timeout=10, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        try:
            self._check_format()
            for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
                self.rows(f"PRAGMA {pragma}")
        except RoadsightError:
            self.close()
            raise

    def _check_format(self) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path}: this is not a study's database, or it is damaged.")
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise InputError(
                f"{self.path}: a newer roadsight made this study (format {version}; this release "
                f"reads up to {VERSION}). Upgrade roadsight to open it."
            )

    def check_integrity(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise InputError(f"{self.path}: the database is damaged; restore it from a copy.")

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first cell of the result, or None if it has no rows."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def table(self, sql: str) -> pd.DataFrame:
        with self._lock, self._explained():
            cursor = self._connection.cursor()
            cursor.row_factory = None
            rows = cursor.execute(sql).fetchall()
        return pd.DataFrame(rows, columns=[column[0] for column in cursor.description])

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def secret(self, role: str) -> str:
        return str(self.value("SELECT secret FROM keys WHERE role = ?", role))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{self.path}: {error}.") from error


def is_study(path: PathLike) -> bool:
    return (Path(path) / DATABASE_FILE).is_file()


def create_database(folder: Path) -> None:
    path = folder / DATABASE_FILE
    # It holds the secrets and the raters' IDs.
    path.touch(mode=0o600, exist_ok=False)
    connection = sqlite3.connect(path, isolation_level=None)
    try:
        connection.executescript(_SCHEMA)
        keys = [(role, secrets.token_hex(16)) for role in ("rater", "owner")]
        connection.executemany("INSERT INTO keys VALUES (?, ?)", keys)
    except sqlite3.OperationalError as error:
        raise StorageError(f"{path}: {error}.") from error
    finally:
        connection.close()
