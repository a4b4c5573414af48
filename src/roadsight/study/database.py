"""The study's SQLite file. A transaction that returns is on the disk."""

import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import pandas as pd

from roadsight.core.defaults import Pairing
from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.storage import PathLike
from roadsight.study.schema import APPLICATION_ID, SCHEMA, VERSION, migrate
from roadsight.study.settings import read_settings

DATABASE_FILE = "study.sqlite"
VOTES_AND_OFFERS = "votes CROSS JOIN offers ON votes.offer = offers.id"
"""CROSS makes SQLite read the votes in order. Its own plan jumps about, and takes far longer."""
ISO_TIME = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')"
_WAIT_S = 10
_PRAGMAS = "synchronous = FULL", "fullfsync = ON", "secure_delete = ON", "temp_store = MEMORY"


class StorageError(RoadsightError):
    """The database could not be read or written, as when the disk is full."""


class Database:
    """One connection, which threads take turns to use."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / DATABASE_FILE
        if not self.path.is_file():
            raise InputError(f"{folder}: this is not a study; it has no {DATABASE_FILE}.")
        self._lock = threading.RLock()
        with _explained(self.path):
            self._connection = sqlite3.connect(
                self.path, timeout=_WAIT_S, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        try:
            version = self._checked_version()
            for pragma in _PRAGMAS:
                self.rows(f"PRAGMA {pragma}")
            if version < VERSION:
                self._migrate()
            self.rows("PRAGMA foreign_keys = ON")
        except RoadsightError:
            self.close()
            raise

    def _checked_version(self) -> int:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.path}: this is not a study's database, or it is damaged.")
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise InputError(
                f"{self.path}: a newer roadsight made this study (format {version}; this release "
                f"reads up to {VERSION}). Upgrade roadsight to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        self.check_integrity()
        # Format 1 does not say how pairs were chosen. Active is the cautious guess.
        pairing: Pairing = "active"
        with suppress(InputError):
            pairing = read_settings(self.folder).pairing
        with _explained(self.path):
            if not os.access(self.path, os.W_OK):  # an archived study is read from a copy
                with closing(self._connection) as archived:
                    self._connection = sqlite3.connect(
                        ":memory:", isolation_level=None, check_same_thread=False
                    )
                    self._connection.row_factory = sqlite3.Row
                    archived.backup(self._connection)
                migrate(self._connection, pairing)
                self.rows("PRAGMA query_only = ON")
            else:
                migrate(self._connection, pairing)

    def check_integrity(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise InputError(f"{self.path}: the database is damaged; restore it from a copy.")

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, _explained(self.path):
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first cell of the result, or None if it has no rows."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def table(self, sql: str) -> pd.DataFrame:
        with self._lock, _explained(self.path):
            cursor = self._connection.cursor()
            cursor.row_factory = None
            rows = cursor.execute(sql).fetchall()
        return pd.DataFrame(rows, columns=[column[0] for column in cursor.description])

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        with self._lock, _explained(self.path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def checkpoint(self) -> None:
        """Copy recent votes from the write-ahead log into the main file, without waiting."""
        self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def scrub(self) -> None:
        """Rewrite the file and empty its log, both of which keep traces of deleted rows."""
        self.rows("VACUUM")
        deadline = time.monotonic() + _WAIT_S
        while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                raise StorageError(
                    f"{self.path}: another program is reading it, so traces of what was deleted "
                    "remain. Close that program, and try again."
                )
            time.sleep(0.05)

    def copy_to(self, folder: Path) -> None:
        """Write the database as it stands at one moment, without holding up votes."""
        with _new_file(folder) as copy, self._lock:
            self._connection.backup(copy)

    def secret(self, role: str) -> str:
        return str(self.value("SELECT secret FROM keys WHERE role = ?", role))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def is_study(path: PathLike) -> bool:
    return (Path(path) / DATABASE_FILE).is_file()


def create_database(folder: Path) -> None:
    with _new_file(folder) as connection:
        connection.executescript(SCHEMA)
        keys = [(role, secrets.token_hex(16)) for role in ("rater", "owner")]
        connection.executemany("INSERT INTO keys VALUES (?, ?)", keys)


@contextmanager
def _new_file(folder: Path) -> Iterator[sqlite3.Connection]:
    path = folder / DATABASE_FILE
    # It holds the secrets and the raters' IDs.
    path.touch(mode=0o600, exist_ok=False)
    with _explained(path), closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        hint = " The disk may be full." if "disk I/O" in str(error) else ""
        raise StorageError(f"{path}: {error}.{hint}") from error
