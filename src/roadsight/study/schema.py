"""The tables of a study's database, and the step to them from format 1."""

import secrets
import sqlite3

from roadsight.core.defaults import Pairing

VERSION = 2
APPLICATION_ID = int.from_bytes(b"RSst")
_LABEL_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"

_STUDY_TABLES = """
CREATE TABLE keys (role TEXT PRIMARY KEY, secret TEXT NOT NULL);
CREATE TABLE clips (
    id INTEGER PRIMARY KEY,  -- counts from 0 without gaps
    item TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL,
    alias TEXT NOT NULL UNIQUE,  -- its name in URLs, which gives raters no hint
    source_digest TEXT NOT NULL
);
"""
# AUTOINCREMENT, since browsers and the live ratings must never see a deleted row's id again.
_RATER_TABLES = """
CREATE TABLE consents (  -- each welcome page that has been served
    id INTEGER PRIMARY KEY,
    digest TEXT UNIQUE,
    lang TEXT,
    instructions TEXT,
    consent TEXT NOT NULL,
    withdrawal_note TEXT,
    agreement TEXT,
    contact TEXT,
    licence_question TEXT
);
CREATE TABLE raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL UNIQUE,  -- random, and shown to the rater
    from_prolific INTEGER NOT NULL,
    prolific_study TEXT NOT NULL,
    prolific_session TEXT NOT NULL,
    consent INTEGER NOT NULL REFERENCES consents,
    licence INTEGER,
    screened_out INTEGER NOT NULL,
    practice_pairs INTEGER NOT NULL,
    pairs INTEGER NOT NULL,
    excluded INTEGER NOT NULL DEFAULT 0,
    joined REAL NOT NULL
);
CREATE TABLE browsers (
    token TEXT PRIMARY KEY,
    rater INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
    may_withdraw INTEGER NOT NULL  -- not if it only gave an ID, which anyone could guess
);
CREATE TABLE offers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rater INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('practice', 'main', 'check')),
    left_clip INTEGER NOT NULL REFERENCES clips,
    right_clip INTEGER NOT NULL REFERENCES clips,
    repeats INTEGER REFERENCES offers,
    pairing TEXT NOT NULL,
    taken_back INTEGER NOT NULL DEFAULT 0,  -- how many answers to it were
    UNIQUE (rater, position)
);
CREATE INDEX offers_by_pair ON offers (rater, left_clip, right_clip);
CREATE INDEX checks ON offers (repeats) WHERE repeats IS NOT NULL;
CREATE TABLE votes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    offer INTEGER NOT NULL UNIQUE REFERENCES offers ON DELETE CASCADE,
    choice TEXT NOT NULL CHECK (choice IN ('left', 'right')),
    response_s REAL NOT NULL,
    received REAL NOT NULL
);
"""
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
PRAGMA journal_mode = WAL;
{_STUDY_TABLES}{_RATER_TABLES}"""

_CHANGED = ("raters", "browsers", "offers", "votes")
_FROM_FORMAT_1 = f"""
DROP INDEX offers_by_pair;
{"".join(f"ALTER TABLE {name} RENAME TO old_{name};" for name in _CHANGED)}
{_RATER_TABLES}
INSERT INTO consents (consent) SELECT DISTINCT consent FROM old_raters;
INSERT INTO raters SELECT id, name, new_label(), prolific_study || prolific_session != '',
    prolific_study, prolific_session, (SELECT id FROM consents WHERE consent = old_raters.consent),
    licence, screened_out, practice_pairs, pairs, excluded, joined FROM old_raters;
INSERT INTO browsers SELECT token, rater,
    rowid IN (SELECT min(rowid) FROM old_browsers GROUP BY rater)
        OR rater IN (SELECT id FROM raters WHERE prolific_session != '') FROM old_browsers;
INSERT INTO offers SELECT *, :pairing, 0 FROM old_offers;
INSERT INTO votes SELECT * FROM old_votes;
{"".join(f"DROP TABLE old_{name};" for name in _CHANGED)}
PRAGMA user_version = {VERSION}
"""


def random_label() -> str:
    """Such as KQMF-2936, which belongs to no language and which no spreadsheet reformats."""
    letters = "".join(secrets.choice(_LABEL_LETTERS) for _ in range(4))
    return f"{letters}-{secrets.randbelow(10_000):04d}"


def migrate(connection: sqlite3.Connection, pairing: Pairing) -> None:
    """Bring format 1 up to date in one transaction. Foreign keys must be off."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have got here first.
        if connection.execute("PRAGMA user_version").fetchone()[0] == VERSION:
            return
        labels: set[str] = set()
        while len(labels) < connection.execute("SELECT count(*) FROM raters").fetchone()[0]:
            labels.add(random_label())
        connection.create_function("new_label", 0, labels.pop)
        for statement in _FROM_FORMAT_1.split(";"):
            connection.execute(statement, {"pairing": pairing})
