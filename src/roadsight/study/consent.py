"""The record of what each rater agreed to."""

import pandas as pd

from roadsight.core.storage import json_digest
from roadsight.study.database import ISO_TIME, Database
from roadsight.study.settings import Settings

_PARTS = "lang, consent, withdrawal_note, agreement, instructions, contact, licence_question"


def record_welcome_page(database: Database, settings: Settings) -> str:
    """Keep the page's wording. Return its digest, which the page sends back with a consent."""
    texts = settings.model_dump() | settings.words
    parts = [texts[part] for part in _PARTS.split(", ")]
    digest = json_digest(parts)
    insert = f"INSERT OR IGNORE INTO consents (digest, {_PARTS}) VALUES (?{', ?' * len(parts)})"
    database.rows(insert, digest, *parts)
    return digest


def read_consents(database: Database) -> pd.DataFrame:
    return database.table(f"""
        SELECT name AS rater, label, {ISO_TIME.format("joined")} AS agreed, {_PARTS}
        FROM (SELECT id AS number, name, label, joined, consent AS id FROM raters)
            JOIN consents USING (id)
        ORDER BY number
    """)
