"""The GPS track of each drive."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError, warn
from roadsight.core.file_systems import is_remote
from roadsight.gps.align import GpsLogs
from roadsight.gps.track import Track
from roadsight.recordings.base import Recording
from roadsight.scoring.drives import Drive, DriveRecording, Placed
from roadsight.scoring.sources import SourceFile

_MOST_REASONS = 5


def drive_tracks(
    drives: Mapping[str, Drive],
    open_file: Callable[[SourceFile], Recording],
    logs: GpsLogs,
) -> dict[str, Track | None]:
    """A log that cannot be used is named in a warning, since the scores stand without it."""
    recordings = {
        Path(file.survey.file.location): DriveRecording((Placed(file.survey, 0.0),), open_file)
        for drive in drives.values()
        for file in drive
        if not is_remote(file.survey.file.location)
    }
    errors: list[InputError] = []
    tracks = logs.tracks(recordings, errors.append)
    reasons = list(dict.fromkeys(map(str, errors)))
    for reason in reasons[:_MOST_REASONS]:
        warn(f"GPS is left out. {reason}")
    if len(reasons) > _MOST_REASONS:
        warn(f"GPS is left out for {len(reasons) - _MOST_REASONS} more videos too.")

    def fixes(placed: Placed, trim: bool) -> np.ndarray:
        track = tracks.get(Path(placed.survey.file.location))
        if track is None:
            return np.empty((4, 0))
        columns = track.columns
        columns[0] += placed.start_s
        inside = (columns[0] >= placed.start_s) & (columns[0] < placed.end_s)
        return columns[:, inside] if trim else columns

    joined = {
        name: np.hstack([fixes(placed, trim=len(drive) > 1) for placed in drive])
        for name, drive in drives.items()
    }
    return {name: Track(*columns) if columns.size else None for name, columns in joined.items()}
