"""Scoring a list of files on an engine, and gathering the results."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from roadsight.load.archive.drives import Drive, group_drives
from roadsight.load.archive.engines import Engine
from roadsight.load.archive.locations import SourceFile
from roadsight.load.archive.pieces import MOST_THUMBNAILS, Piece, split_drive
from roadsight.load.archive.worker import Scored, Window
from roadsight.load.model import LoadModel
from roadsight.progress import progress
from roadsight.recordings.camera_names import camera_of, numbers_in

_FEW_FILES = 50
COLUMNS = ["video", "start_s", "end_s", "load", "percentile", "status"]
_WINDOWS_BEFORE_PACKING = 20_000


@dataclass
class ScoredArchive:
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    drives: dict[str, Drive] = field(default_factory=dict)
    thumbnails: list[tuple[str, float, str]] = field(default_factory=list)
    """The drive, time and base-64 JPEG of a bounded, even sample of windows."""
    failures: dict[str, str] = field(default_factory=dict)
    """By name, the message for each file that could not be scored."""

    def damage(self) -> list[str]:
        """A message for each drive that could be scored only in part."""
        lost = self.scores[self.scores["status"] == "damaged"].groupby("video")["start_s"].min()
        cut = {name: drive[-1] for name, drive in self.drives.items() if drive[-1].survey.cut_short}
        first_s = {name: file.end_s for name, file in cut.items()} | lost.to_dict()
        return [
            f"{name}: the file is damaged{' and ends early' * (name in cut)}. The readable part "
            f"is scored; the first loss is near {time_s:.1f} s."
            for name, time_s in first_s.items()
            if name not in self.failures
        ]

    def problems(self) -> list[str]:
        """Failures and damage, with no folder names from this machine."""
        failures = [f"{name}: {why.partition(': ')[2]}" for name, why in self.failures.items()]
        return failures + self.damage()


def score_archive(
    files: list[SourceFile], model: LoadModel, engine: Engine, *, hop_s: float, join: bool
) -> ScoredArchive:
    archive = ScoredArchive()
    if join:
        files = sorted(files, key=lambda file: (camera_of(file.name), numbers_in(file.name)))

    def pieces() -> Iterator[Piece]:
        for drive in group_drives(engine.survey(files), join=join):
            first = drive[0].survey
            if first.failure:
                archive.failures[first.file.name] = first.failure
            else:
                archive.drives[first.file.name] = drive
                fine = len(files) <= _FEW_FILES
                yield from split_drive(drive, model.spec.duration_s, hop_s, fine=fine)

    gathered = _Gatherer(archive)
    with progress("Scoring", sum(file.size for file in files)) as advance:
        for scored in engine.score(pieces()):
            gathered.add(scored, model.spec.duration_s)
            survey = scored.piece.files[0].survey
            advance(
                survey.file.size * min(1, len(scored.piece.starts_s) * hop_s / survey.duration_s)
            )
    scores = gathered.table()
    scores["percentile"] = model.percentile(scores["load"].to_numpy()).round(1)
    archive.scores = _with_files(scores[COLUMNS], archive.drives) if join else scores[COLUMNS]
    for name in archive.drives.keys() - set(scores["video"][scores["status"] != "damaged"]):
        location = archive.drives[name][0].survey.file.location
        archive.failures.setdefault(name, f"{location}: the file is damaged in every window.")
    return archive


def _with_files(scores: pd.DataFrame, drives: dict[str, Drive]) -> pd.DataFrame:
    """Add the file in which each window of a joined drive starts, and when."""
    names, seconds = np.empty(len(scores), object), scores["start_s"].to_numpy(copy=True)
    for video, rows in scores.groupby("video").indices.items():
        starts_s = np.array([file.start_s for file in drives[video]])
        places = np.searchsorted(starts_s, seconds[rows] + 1e-3) - 1
        names[rows] = [drives[video][place].survey.file.name for place in places]
        seconds[rows] -= starts_s[places]
    return scores.assign(file=names, file_start_s=seconds.clip(0).round(3))


class _Gatherer:
    """Packs rows into tables as they come, and thins thumbnails, so that memory stays small."""

    def __init__(self, archive: ScoredArchive) -> None:
        self._archive = archive
        self._tables: list[pd.DataFrame] = []
        self._rows: list[tuple[object, ...]] = []
        self._thumbnails_seen, self._stride = 0, 1

    def add(self, scored: Scored, window_s: float) -> None:
        piece, windows = scored.piece, scored.windows
        if scored.failure:
            self._archive.failures[piece.files[0].survey.file.name] = scored.failure
            end_s = round(piece.files[-1].end_s, 3)
            windows = [
                Window(at, min(at + window_s, end_s), None, "damaged") for at in piece.starts_s
            ]
        for window in windows:
            self._rows.append((piece.drive, *window[:4]))
            if window.thumbnail:
                self._keep((piece.drive, window.start_s, window.thumbnail))
        if len(self._rows) > _WINDOWS_BEFORE_PACKING:
            self._pack()

    def table(self) -> pd.DataFrame:
        self._pack()
        return pd.concat(self._tables, ignore_index=True)

    def _keep(self, thumbnail: tuple[str, float, str]) -> None:
        kept = self._archive.thumbnails
        if self._thumbnails_seen % self._stride == 0:
            kept.append(thumbnail)
        self._thumbnails_seen += 1
        if len(kept) > MOST_THUMBNAILS:
            kept[:], self._stride = kept[::2], self._stride * 2

    def _pack(self) -> None:
        types = {"video": "str", "start_s": float, "end_s": float, "load": float, "status": "str"}
        self._tables.append(pd.DataFrame(self._rows, columns=list(types)).astype(types))
        self._rows = []
