"""Each video's GPS track, on the video's clock."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.storage import PathLike
from roadsight.gps.clocks import Reading, video_start
from roadsight.gps.embedded import camera_time_s, is_video, read_gopro_log
from roadsight.gps.files import read_log
from roadsight.gps.pairing import LogFinder
from roadsight.gps.picture_match import supported_reading
from roadsight.gps.repair import repair
from roadsight.gps.track import Log, Track
from roadsight.recordings.base import Recording
from roadsight.recordings.camera_names import camera_of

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
        self._find = LogFinder(list(map(Path, as_list(gps))), list(map(Path, videos)))
        self._offset_s, self._asked_for = offset_s, bool(gps)
        # A day's log may serve hundreds of one-minute videos.
        self._read = lru_cache(maxsize=1)(read_log)
        self._repair = lru_cache(maxsize=1)(repair)

    def tracks(
        self,
        recordings: Mapping[Path, Recording],
        failed: Callable[[InputError], None] | None = None,
    ) -> dict[Path, Track | None]:
        """Return each video's track, timed from its first frame, or None if it has no GPS.

        A log that cannot be read or aligned is an `InputError`, which `failed` may take instead.
        """
        tracks: dict[Path, Track | None] = dict.fromkeys(recordings)
        notices: dict[str, list[Path]] = defaultdict(list)
        cameras: dict[object, list[tuple[Path, Recording]]] = defaultdict(list)
        for video, recording in recordings.items():
            cameras[camera_of(video)].append((video, recording))
        for camera in cameras.values():
            judge_all = cache(partial(supported_reading, camera))
            for video, recording in camera:
                try:
                    tracks[video], notice = self._align(video, recording, judge_all)
                    notices[notice].append(video)
                except InputError as error:
                    if failed is None:
                        raise
                    failed(error)
        for notice in filter(None, notices):
            warn(f"{name_some(notices[notice], 3)}: {notice}")
        return tracks

    def _align(
        self, video: Path, recording: Recording, judge_all: Callable[[Log, Track], Reading | None]
    ) -> tuple[Track | None, str]:
        path, shared = self._find(video)
        log = self._read(path) if path else read_gopro_log(video) if is_video(video) else None
        if log is None:
            return None, "no GPS log is named like the video." if self._asked_for else ""
        if log.clock == "frames":
            log = replace(log, times_s=log.times_s / recording.frame_rate, clock="video")
        track = self._repair(log)
        if track is not None:
            judge = judge_all if shared else partial(supported_reading, [(video, recording)])
            start = video_start(
                log,
                duration_s=recording.duration_s,
                camera_s=camera_time_s(video),
                offset_s=self._offset_s,
                shared=shared,
                judge=partial(judge, log, track),
                names=f"{video} and {path or 'its embedded GPS'}",
            )
            aligned = track.during(start.time_s, recording.duration_s)
            if np.isfinite(aligned.at(np.arange(0, recording.duration_s, 0.5)).latitude).any():
                return aligned, start.notice
        return None, "the GPS has no fix during the video, so it is not used."
