"""What the owner's page shows."""

import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from roadsight.study.database import Database
from roadsight.study.owner_reports import ANALYSIS, make_report
from roadsight.study.settings import Settings
from roadsight.study.status import read_progress

_REST_RATIO = 4
"""After an analysis, rest this many times as long, so that raters keep the machine."""


class OwnerView:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._lock = threading.Lock()
        self._analysis = b""
        self._analysed: tuple[object, ...] = ()
        self._rest_until = 0.0

    def progress(self) -> dict[str, Any]:
        with Database(self._folder) as database:
            progress = asdict(read_progress(database, self._settings))
            return {**progress, "title": self._settings.title, "key": database.secret("rater")}

    def analysis(self) -> bytes:
        """Ratings and raters as JSON. Exclusions show at once, and new votes after a rest."""
        with self._lock, Database(self._folder) as database:
            (counts,) = database.rows("""SELECT
                (SELECT group_concat(id) FROM raters WHERE excluded),
                (SELECT count(*) FROM votes), (SELECT count(*) FROM raters)""")
            contents, started = tuple(counts), time.monotonic()
            rested = started > self._rest_until
            if contents[:1] != self._analysed[:1] or (rested and contents != self._analysed):
                self._analysis, self._analysed = make_report(self._folder, ANALYSIS), contents
                self._rest_until = started + (1 + _REST_RATIO) * (time.monotonic() - started)
            return self._analysis
