"""Finding a video's GPS log and putting it on the video's clock."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike as OsPath
from pathlib import Path

import numpy as np

from roadsight.errors import InputError, RoadsightWarning, name_some
from roadsight.recordings.base import Recording
from roadsight.recordings.gps.clocks import video_start_s
from roadsight.recordings.gps.embedded import camera_time_s, read_gopro_log
from roadsight.recordings.gps.files import SUFFIXES, looks_like_log, read_log
from roadsight.recordings.gps.repair import repair
from roadsight.recordings.gps.track import Log, Track
from roadsight.storage import PathLike

GpsPaths = PathLike | Sequence[PathLike] | None


def track_for(
    video_path: PathLike,
    recording: Recording,
    gps: GpsPaths = None,
    *,
    offset_s: float | None = None,
    videos: Sequence[PathLike] = (),
) -> Track | None:
    """Return the video's track, timed from its first frame, or None if it has no GPS.

    `gps` names logs or folders of logs, and `videos` lists all the videos that they are for.
    Without it, a log named like the video or embedded in it is used. `offset_s` is how far the
    log's clock is ahead of the video's. Raises `InputError` if the two cannot be aligned.
    """
    if offset_s is not None and not math.isfinite(offset_s):
        raise InputError(f"the GPS offset {offset_s} is not a number of seconds.")
    video = Path(video_path)
    path, shared = _find_log(video, gps, [Path(other) for other in videos] or [video])
    log = _read_once(path, path.stat().st_mtime_ns) if path else read_gopro_log(video)
    if log is None:
        return None
    if log.clock == "frames":
        log = replace(log, times_s=log.times_s / recording.frame_rate, clock="video")
    track = repair(log)
    if track is not None:
        start_s = video_start_s(
            log,
            duration_s=recording.duration_s,
            camera_s=camera_time_s(video),
            offset_s=offset_s,
            shared=shared,
            judge=lambda starts_s: _start_matching_picture(recording, track, starts_s),
            names=f"{video} and {path or 'its embedded GPS'}",
        )
        aligned = track.starting_at(start_s)
        if np.isfinite(aligned.at(np.arange(0, recording.duration_s, 0.5)).latitude).any():
            return aligned
    message = f"{path or video}: the GPS has no fix during the video, so it is not used."
    warnings.warn(message, RoadsightWarning, stacklevel=2)
    return None


def gps_paths(gps: GpsPaths) -> list[Path]:
    given = [Path(path) for path in ([gps] if isinstance(gps, str | OsPath) else gps or [])]
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: there is no such GPS file or folder.")
    return given


@lru_cache(maxsize=1)
def _read_once(path: Path, _modified_ns: int) -> Log:
    """A day's log may serve hundreds of one-minute videos."""
    return read_log(path)


def _find_log(video: Path, gps: GpsPaths, videos: list[Path]) -> tuple[Path | None, bool]:
    """Return the video's log, and whether other videos share it."""
    given = gps_paths(gps)
    files = [path for path in given if not path.is_dir()]
    named = [path for path in files if path.stem == video.stem]
    if len(named) == 1:
        return named[0], False
    stems = [other.stem for other in videos]
    if files and (named or not any(path.stem in stems for path in files)):
        if len(files) == len(videos):
            return files[videos.index(video)], False
        if len(files) == 1:
            return files[0], True
        raise InputError(
            f"{name_some(files)}: {len(files)} GPS logs for {len(videos)} videos. Name each log "
            "like its video, or give one for each video in the same order."
        )
    # BlackVue names a front video `..._NF.mp4` and its log `..._N.gps`.
    side_files = (
        folder / f"{stem}{spelling}"
        for folder in [*(path for path in given if path.is_dir()), video.parent]
        for suffix in SUFFIXES
        for stem in [video.stem, video.name, *[video.stem.removesuffix("F")] * (suffix == ".gps")]
        for spelling in (suffix, suffix.upper())
    )
    return next(
        (path for path in side_files if path.is_file() and looks_like_log(path)), None
    ), False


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
        speed = track.at(start_s + times_s).speed_mps
        known = np.isfinite(speed + motion)
        varies = known.sum() >= 10 and speed[known].std() > 1 and motion[known].std() > 0
        agreement.append(np.corrcoef(np.sqrt(speed[known]), motion[known])[0, 1] if varies else 0)
    *_, second, best = sorted([0.0, *agreement])
    return starts_s[int(np.argmax(agreement))] if best > max(0.7, second + 0.3) else None
