"""Scoring a list of files on an engine, and gathering the results."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import fields

import pandas as pd

from roadsight.core.errors import as_utf8
from roadsight.core.progress import progress
from roadsight.load.model import LoadModel
from roadsight.recordings.camera_names import camera_of, numbers_in
from roadsight.scoring.drives import group_drives
from roadsight.scoring.engines import Engine
from roadsight.scoring.pieces import Piece, split_drive
from roadsight.scoring.results import Results, Thumbnail
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.tracks import DriveGps
from roadsight.scoring.window import Reading
from roadsight.scoring.worker import Row, Scored

_FEW_FILES = 50
_MOST_THUMBNAILS = 6000
_WINDOWS_BEFORE_PACKING = 20_000


def score_files(
    files: list[SourceFile],
    model: LoadModel,
    engine: Engine,
    gps: DriveGps,
    *,
    hop_s: float,
    join: bool,
) -> Results:
    results = Results(model.card, model.rating_quantiles)
    if join:
        files = sorted(files, key=lambda file: (camera_of(file.name), numbers_in(file.name)))

    def pieces() -> Iterator[Piece]:
        surveys = (gps.take(survey, join=join) for survey in engine.survey(files))
        for drive in group_drives(surveys, join=join):
            first = drive[0].survey
            if first.failure:
                results.failures[first.file.name] = first.failure
            else:
                results.drives[first.file.name] = drive
                fine = len(files) <= _FEW_FILES
                yield from split_drive(drive, model.spec.duration_s, hop_s, fine=fine)

    gathered = Gatherer(results)
    with progress("Scoring", sum(file.size for file in files)) as advance:
        for scored in engine.score(pieces()):
            gathered.add(scored)
            survey = scored.piece.files[0].survey
            advance(
                survey.file.size * min(1, len(scored.piece.starts_s) * hop_s / survey.duration_s)
            )
    scores = results.windows = gathered.table()
    for name in results.drives.keys() - set(scores["video"][scores["status"] != "damaged"]):
        location = as_utf8(results.drives[name][0].survey.file.location)
        results.failures.setdefault(name, f"{location}: the file is damaged in every window.")
    return results


class Gatherer:
    """Packs rows into tables as they come, and thins thumbnails, so that memory stays small."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._tables: list[pd.DataFrame] = []
        self._rows: list[Row] = []
        self._thumbnails: list[tuple[float, Thumbnail]] = []

    def add(self, scored: Scored) -> None:
        piece = scored.piece
        if scored.failure:
            self._results.failures[piece.files[0].survey.file.name] = scored.failure
        for row in scored.windows:
            if jpeg := row.pop("thumbnail", None):
                self._keep(Thumbnail(piece.drive, row["start_s"], jpeg), row["load"])
            self._rows.append({"video": piece.drive, **row})
        if len(self._rows) > _WINDOWS_BEFORE_PACKING:
            self._pack()

    def table(self) -> pd.DataFrame:
        self._pack()
        self._results.thumbnails = sorted(thumbnail for _, thumbnail in self._thumbnails)
        return pd.concat(self._tables, ignore_index=True)

    def _keep(self, thumbnail: Thumbnail, load: float | None) -> None:
        heapq.heappush(self._thumbnails, (-math.inf if load is None else load, thumbnail))
        if len(self._thumbnails) > _MOST_THUMBNAILS:
            heapq.heappop(self._thumbnails)

    def _pack(self) -> None:
        types = {"video": "str", "start_s": float, "end_s": float}
        types |= {one.name: float if one.type == float | None else "str" for one in fields(Reading)}
        self._tables.append(pd.DataFrame(self._rows, columns=list(types)).astype(types))
        self._rows = []
