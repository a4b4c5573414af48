"""Each video's GPS track, on the video's clock."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from roadsight.arguments import as_list
from roadsight.errors import InputError, warn
from roadsight.recordings.base import Recording
from roadsight.recordings.gps.clocks import video_start_s
from roadsight.recordings.gps.embedded import camera_time_s, read_gopro_log
from roadsight.recordings.gps.files import read_log
from roadsight.recordings.gps.pairing import LogFinder
from roadsight.recordings.gps.repair import repair
from roadsight.recordings.gps.track import Log, Track
from roadsight.storage import PathLike

GpsPaths = PathLike | Sequence[PathLike] | None


class GpsLogs:
    """The GPS of a set of videos.

    `gps` names logs or folders of logs. Without it, a log named like a video or embedded in it is
    used. `offset_s` is how far a log's clock is ahead of its video's.
    """

    def __init__(
        self, gps: GpsPaths, videos: Sequence[PathLike], offset_s: float | None = None
    ) -> None:
        if offset_s is not None and not math.isfinite(offset_s):
            raise InputError(f"the GPS offset {offset_s} is not a number of seconds.")
        self._find = LogFinder(list(map(Path, as_list(gps or []))), list(map(Path, videos)))
        self._offset_s = offset_s
        # A day's log may serve hundreds of one-minute videos.
        self._read = lru_cache(maxsize=1)(_read_and_repair)

    def track_for(self, video_path: PathLike, recording: Recording) -> Track | None:
        """Return the video's track, timed from its first frame, or None if it has no GPS.

        Raises `InputError` if the two cannot be aligned.
        """
        video = Path(video_path)
        path, shared = self._find(video)
        if path:
            log, track = self._read(path)
        elif embedded := read_gopro_log(video):
            log, track = embedded, repair(embedded)
        else:
            return None
        if log.clock == "frames":
            log = replace(log, times_s=log.times_s / recording.frame_rate, clock="video")
            track = repair(log)
        if track is not None:
            start_s = video_start_s(
                log,
                duration_s=recording.duration_s,
                camera_s=camera_time_s(video),
                offset_s=self._offset_s,
                shared=shared,
                judge=partial(_start_matching_picture, recording, track),
                names=f"{video} and {path or 'its embedded GPS'}",
            )
            aligned = track.during(start_s, recording.duration_s)
            if np.isfinite(aligned.at(np.arange(0, recording.duration_s, 0.5)).latitude).any():
                return aligned
        warn(f"{path or video}: the GPS has no fix during the video, so it is not used.")
        return None


def _read_and_repair(path: Path) -> tuple[Log, Track | None]:
    log = read_log(path)
    return log, repair(log)


def _start_matching_picture(
    recording: Recording, track: Track, starts_s: Sequence[float]
) -> float | None:
    """The start at which GPS speed clearly follows the picture's motion best, if there is one."""
    from roadsight.recordings.flow import picture_motion

    times_s = np.arange(0.5, min(recording.duration_s, 180) - 0.5, 2.0)
    if len(times_s) < 10:
        return None
    motion = np.sqrt(picture_motion(recording, times_s).flow)
    agreement = []
    for start_s in starts_s:
        speed = track.during(start_s, times_s[-1]).at(times_s).speed_mps
        known = np.isfinite(speed + motion)
        varies = known.sum() >= 10 and speed[known].std() > 1 and motion[known].std() > 0
        agreement.append(np.corrcoef(np.sqrt(speed[known]), motion[known])[0, 1] if varies else 0)
    *_, second, best = sorted([0.0, *agreement])
    return starts_s[int(np.argmax(agreement))] if best > max(0.7, second + 0.3) else None
