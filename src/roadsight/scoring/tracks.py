"""Where and when each drive was."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, as_utf8, warn
from roadsight.core.file_systems import absolute, is_remote
from roadsight.gps.align import GpsLogs, GpsPaths, Placement
from roadsight.gps.track import Log, Track
from roadsight.recordings.base import Recording
from roadsight.recordings.open import Sources
from roadsight.scoring.drives import Drive, DriveRecording, Placed, Survey
from roadsight.scoring.remote_logs import RemoteLogs
from roadsight.scoring.results import Results
from roadsight.scoring.sources import SourceFile

_MOST_REASONS = 5
_SEAM_REACH_S = 2.0


@contextmanager
def drive_gps(
    gps: GpsPaths, sources: Sources, files: Sequence[SourceFile], offset_s: float | None
) -> Iterator[DriveGps]:
    with tempfile.TemporaryDirectory(prefix="roadsight-") as scratch:
        remote, videos = RemoteLogs(Path(scratch)), [file.location for file in files]
        roots = {absolute(one) for one in as_list(sources) if not isinstance(one, Recording)}
        named = (map(absolute, as_list(gps)), videos, roots.difference(videos))
        remote.fetch(*(list(filter(is_remote, locations)) for locations in named))
        given, paths, folders = (
            list(map(remote.path_of, locations)) for locations in (as_list(gps), videos, roots)
        )
        yield DriveGps(GpsLogs(given, paths, offset_s, folders), remote)


class DriveGps:
    def __init__(self, logs: GpsLogs, remote: RemoteLogs) -> None:
        self._logs, self._remote = logs, remote
        self._embedded: dict[Path, Log] = {}

    def take(self, survey: Survey, *, join: bool) -> Survey:
        """Keep the GPS that a survey found inside its file. Joins need to know when it begins."""
        path = self._path(survey)
        if survey.embedded_gps:
            self._embedded[path] = Log.from_plain(survey.embedded_gps)
        utc_s = self._logs.own_start_s(path, self._embedded.get(path)) if join else None
        return replace(survey, embedded_gps=None, utc_s=utc_s)

    def place(self, results: Results, open_file: Callable[[SourceFile], Recording]) -> None:
        """Give the results their tracks, and each file its time in UTC and its true pace.

        A log that cannot be used is named in a warning, since the scores stand without it. One
        that the user asked for is a failure too.
        """

        def open_unless_failed(file: SourceFile) -> Recording:
            if file.name in results.failures:  # it may crash the decoder again
                raise InputError(results.failures[file.name])
            return open_file(file)

        surveys = [file.survey for drive in results.drives.values() for file in drive]
        recordings = {
            self._path(survey): DriveRecording((Placed(survey, 0.0),), open_unless_failed)
            for survey in surveys
            if not survey.unknown_speed
        }
        errors: list[InputError] = []
        placed = self._logs.place(recordings, self._embedded.get, errors.append, self._warn)
        unusable = self._logs.unusable() if recordings else {}
        for path, why in unusable.items():
            name = as_utf8(self._remote.with_urls(path))
            results.failures[name] = as_utf8(self._remote.with_urls(why))
        reasons = [why for why in dict.fromkeys(map(str, errors)) if why not in unusable.values()]
        for reason in reasons[:_MOST_REASONS]:
            self._warn(f"GPS is left out. {reason}")
        if len(reasons) > _MOST_REASONS:
            warn(f"GPS is left out for {len(reasons) - _MOST_REASONS} more videos too.")
        for name, drive in results.drives.items():
            places = [placed.get(self._path(file.survey), Placement()) for file in drive]
            results.drives[name] = tuple(map(_informed, drive, places, strict=True))
            results.tracks[name] = _joined(drive, places)

    def _path(self, survey: Survey) -> Path:
        return self._remote.path_of(survey.file.location)

    def _warn(self, message: str) -> None:
        warn(self._remote.with_urls(message))


def _informed(file: Placed, place: Placement) -> Placed:
    survey = replace(file.survey, utc_s=place.utc_s)
    if place.pace > 1:
        survey = replace(survey, unknown_speed="time_lapse", pace=place.pace)
    return replace(file, survey=survey)


def _joined(drive: Drive, places: Sequence[Placement]) -> Track | None:
    parts, end_s = [], drive[-1].end_s
    for file, place in zip(drive, places, strict=True):
        if place.track:
            columns = place.track.columns
            columns[0] += file.start_s
            # Files may overlap, so no speed is worked out across a seam.
            seams_s = [time_s for time_s in (file.start_s, file.end_s) if 0 < time_s < end_s]
            near = (abs(np.subtract.outer(columns[0], seams_s)) <= _SEAM_REACH_S).any(axis=1)
            if near.any():
                columns[3, near] = place.track.at(columns[0, near] - file.start_s).speed_mps
            after_start = (columns[0] >= file.start_s) | (file is drive[0])
            parts.append(
                columns[:, after_start & ((columns[0] < file.end_s) | (file is drive[-1]))]
            )
    columns = np.hstack([np.empty((4, 0)), *parts])
    return Track(*columns) if columns.size else None
