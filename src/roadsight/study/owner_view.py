"""What the owner's page shows."""

import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from roadsight.study.database import Database
from roadsight.study.owner_reports import ANALYSIS, make_report
from roadsight.study.raters import LEFT_OUT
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
            shown = {"title": self._settings.title, "reminders": self._settings.reminders}
            return progress | shown | {"key": database.secret("rater")}

    def analysis(self) -> bytes:
        """Ratings and raters as JSON. New votes show after a rest, and all else at once."""
        with self._lock, Database(self._folder) as database:
            (counts,) = database.rows(f"""SELECT {LEFT_OUT}, (SELECT count(*) FROM clips),
                (SELECT count(*) FROM votes), (SELECT max(id) FROM votes),
                (SELECT count(*) FROM raters)""")
            contents, started = tuple(counts), time.monotonic()
            rested = started > self._rest_until
            if contents[:3] != self._analysed[:3] or (rested and contents != self._analysed):
                self._analysis, self._analysed = make_report(self._folder, ANALYSIS), contents
                self._rest_until = started + (1 + _REST_RATIO) * (time.monotonic() - started)
            return self._analysis
