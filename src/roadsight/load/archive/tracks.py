"""The GPS track of each drive."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import astuple

import numpy as np

from roadsight.errors import InputError, RoadsightWarning
from roadsight.load.archive.drives import Drive, DriveRecording, Placed
from roadsight.load.archive.locations import SourceFile, is_remote
from roadsight.recordings.gps.align import GpsPaths, track_for
from roadsight.recordings.gps.track import Track
from roadsight.recordings.video import Video


def drive_tracks(
    drives: Mapping[str, Drive],
    files: list[SourceFile],
    open_file: Callable[[SourceFile], Video],
    gps: GpsPaths,
    offset_s: float | None,
) -> dict[str, Track | None]:
    """A log that cannot be used is named in a warning, since the scores stand without it."""
    videos = [file.location for file in files] if gps else []

    def fixes(placed: Placed, trim: bool) -> np.ndarray:
        location, track = placed.survey.file.location, None
        if not is_remote(location):
            alone = DriveRecording((Placed(placed.survey, 0.0),), open_file)
            try:
                track = track_for(location, alone, gps, offset_s=offset_s, videos=videos)
            except InputError as error:
                warnings.warn(f"GPS is left out. {error}", RoadsightWarning, stacklevel=2)
        if track is None:
            return np.empty((4, 0))
        columns = np.array(astuple(track.starting_at(-placed.start_s)))
        inside = (columns[0] >= placed.start_s) & (columns[0] < placed.end_s)
        return columns[:, inside] if trim else columns

    joined = {
        name: np.hstack([fixes(placed, trim=len(drive) > 1) for placed in drive])
        for name, drive in drives.items()
    }
    return {name: Track(*columns) if columns.size else None for name, columns in joined.items()}
