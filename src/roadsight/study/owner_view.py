"""What the owner's page shows."""

import json
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.study.database import Database
from roadsight.study.results import read_results
from roadsight.study.settings import Settings
from roadsight.study.status import read_progress

_REST_RATIO = 10
"""After an analysis, rest this many times as long, so that raters keep the machine."""


class OwnerView:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._lock = threading.Lock()
        self._analysis: dict[str, Any] = {}
        self._analysed: tuple[object, ...] = ()
        self._rest_until = 0.0

    def progress(self) -> dict[str, Any]:
        with Database(self._folder) as database:
            progress = asdict(read_progress(database, self._settings))
            return {**progress, "title": self._settings.title, "key": database.secret("rater")}

    def analysis(self) -> dict[str, Any]:
        """Ratings and raters, which follow exclusions at once and new votes after a rest."""
        with self._lock, Database(self._folder) as database:
            (contents,) = database.rows("""SELECT
                (SELECT group_concat(id) FROM raters WHERE excluded),
                (SELECT count(*) FROM votes), (SELECT count(*) FROM raters)""")
            contents, started = tuple(contents), time.monotonic()
            rested = started > self._rest_until
            if contents[:1] != self._analysed[:1] or (rested and contents != self._analysed):
                self._analysis, self._analysed = _analyse(database), contents
                self._rest_until = started + (1 + _REST_RATIO) * (time.monotonic() - started)
            return self._analysis


def _analyse(database: Database) -> dict[str, Any]:
    results = read_results(database)
    aliases = dict(map(tuple, database.rows("SELECT item, alias FROM clips")))
    ratings = results.ratings.sort_values("mu", ascending=False, kind="stable")
    review = results.review
    reliability = review and review.reliability
    return {
        "judgements": len(results.judgements),
        "reliability": reliability and reliability.at(),
        "advice": reliability and reliability.advice,
        "left_share": review and review.side_bias and review.side_bias.left_share,
        "groups": int(ratings["group"].max()) if "group" in ratings else 1,
        "raters": _records(results.raters),
        "clips": _records(ratings.assign(alias=ratings["item"].map(aliases))),
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON holds them, with null for NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=4)))
