"""Excluding, erasing and resetting raters."""

import sqlite3
from collections.abc import Collection

from roadsight.core.errors import InputError
from roadsight.study.database import Database

ANONYMOUS = "anonymous "
"""How the name of a rater with no ID in their link begins."""
EVER_JOINED = "(SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'raters')"
ERASED = f"{EVER_JOINED} - (SELECT count(*) FROM raters)"
LEFT_OUT = f"(SELECT group_concat(id) FROM raters WHERE excluded), {ERASED}"
"""Two values, one of which changes whenever a rater's votes stop or start counting."""


def set_excluded(database: Database, names: Collection[str], excluded: bool) -> None:
    """Stop or resume counting raters' votes, which stay stored either way."""
    with database.transaction():
        for rater in _find(database, names):
            database.rows("UPDATE raters SET excluded = ? WHERE id = ?", excluded, rater["id"])


def erase_raters(database: Database, names: Collection[str]) -> None:
    """Delete raters with their votes, and leave nothing of them in the database's files."""
    try:
        with database.transaction():
            for rater in _find(database, names):
                database.rows("DELETE FROM raters WHERE id = ?", rater["id"])
    finally:
        # Even if they are gone already, so that running it again finishes an interrupted erasure.
        database.scrub()


def reset_raters(database: Database, names: Collection[str]) -> None:
    """Forget raters who were turned away, so that they get the welcome page again."""
    for rater in _find(database, names):
        if not rater["screened_out"]:
            raise InputError(f"{database.folder}: {rater['name']!r} was not turned away.")
    erase_raters(database, names)


def _find(database: Database, names: Collection[str]) -> list[sqlite3.Row]:
    """By name, or else by the label that the rater was shown."""
    query = "SELECT * FROM raters WHERE name = ? OR label = upper(?) ORDER BY name = ? DESC"
    found = []
    for name in map(str, names):
        if not (rows := database.rows(query, *[name.strip()] * 3)):
            raise InputError(f"{database.folder}: there is no rater named {name!r}.")
        found.append(rows[0])
    return found
