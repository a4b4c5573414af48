"""Deciding which moment of a log a video starts at."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadsight.core.errors import InputError, name_some
from roadsight.gps.track import Log
from roadsight.recordings.base import Recording
from roadsight.recordings.camera_names import time_in_name_s

SAME_MOMENT_S = 3.0
# A time-zone error is believed unchecked only if the log is at most this much longer.
_SNUG_S = 300.0
ZONE_STEP_S = 1800
_ZONE_SHIFTS_S = sorted(np.arange(-14 * 3600, 14 * 3600 + 1, ZONE_STEP_S).tolist(), key=abs)


class Reading(NamedTuple):
    """One way to read a camera's clock."""

    shift_s: float
    marks_end: bool

    def offset_s(self, duration_s: float) -> float:
        return self.shift_s - self.marks_end * duration_s


AS_WRITTEN = Reading(0, False)


class Start(NamedTuple):
    time_s: float
    """Of the video's first frame, on the log's clock."""
    notice: str = ""


def camera_time_s(video: Path, recording: Recording) -> float | None:
    """The video's `creation_time`, or else a time in its name, as seconds since 1970."""
    return recording.created_s or time_in_name_s(video.stem)


def fitting_starts(log: Log, camera_s: float, duration_s: float) -> dict[Reading, float]:
    """The readings under which the log covers the video, and the start that each gives."""
    camera_s, (first, last) = log.on_own_clock(camera_s), log.span_s
    readings = (Reading(shift, at_end) for shift in _ZONE_SHIFTS_S for at_end in (False, True))
    starts = {reading: camera_s + reading.offset_s(duration_s) for reading in readings}
    needed = 0.9 * min(duration_s, last - first)
    return {
        reading: start
        for reading, start in starts.items()
        if log.overlap_s(start, duration_s) > needed
    }


def video_start(
    log: Log,
    *,
    duration_s: float,
    camera_s: float | None,
    offset_s: float | None,
    shared: bool,
    judge: Callable[[], Reading | None],
    fits_others: Callable[[], bool],
    names: str,
) -> Start:
    """Decide where in a log a video starts.

    `camera_s` may mark the video's start or its end, and either clock may be local time. `judge`
    gives the reading that the picture supports, or None. A `shared` log serves other videos too,
    so its own start and length say nothing; `fits_others` tells whether the camera's clock, as
    written, puts any of them in it.
    """
    first, last = log.span_s
    overlap = partial(log.overlap_s, duration_s=duration_s)

    def refuse(why: str) -> InputError:
        return InputError(f"{names} cannot be aligned: {why}")

    if shared and (log.clock == "video" or camera_s is None):
        raise refuse("one log can serve several videos only if all have clock times.")
    if log.clock == "video":
        start = offset_s or 0.0
        if first > start + duration_s or last < start:
            raise refuse(
                f"the log runs from {first:.0f} to {last:.0f} s, and the video lasts "
                f"{duration_s:.0f} s. Give the log's time at the first frame as --gps-offset."
            )
        return Start(start)

    same_length = not shared and abs(last - first - duration_s) <= SAME_MOMENT_S
    camera_s = None if camera_s is None else log.on_own_clock(camera_s)
    if log.of_one_video:
        inside = camera_s is not None and not same_length
        starts = fitting_starts(log, camera_s or 0.0, duration_s).values() if inside else []
        # A log that is shorter than its video is most often late to lock.
        whole = (one for one in starts if overlap(one) > last - first - 1)
        start = first if same_length else next(whole, min(first, last + log.step_s - duration_s))
        return Start(start + (offset_s or 0.0))
    if log.video_start_s is not None and not shared:
        by_clock = camera_s is not None and fitting_starts(log, camera_s, duration_s)
        if offset_s is not None or same_length or not by_clock:
            return Start(log.video_start_s + (offset_s or 0.0))
    if offset_s is not None:
        if camera_s is not None and overlap(camera_s + offset_s) > same_length * duration_s / 2:
            return Start(camera_s + offset_s)
        if (camera_s is None or same_length) and overlap(first + offset_s):
            return Start(first + offset_s)
        raise refuse(f"with --gps-offset {offset_s:g} they do not overlap in time.")
    if same_length:
        agree = camera_s is not None and abs(camera_s - first) <= SAME_MOMENT_S
        return Start(camera_s if camera_s and agree else first)
    if camera_s is None:
        raise refuse(
            f"the video has no creation time, and it lasts {duration_s:.0f} s against the log's "
            f"{last - first:.0f} s. Give the seconds from the log's start to the video's as "
            "--gps-offset."
        )

    fitting = fitting_starts(log, camera_s, duration_s)
    unrivalled = list(fitting) == [AS_WRITTEN] or (not fitting and overlap(camera_s))
    chosen = judge() if shared or not unrivalled else None
    if chosen == AS_WRITTEN or (chosen is None and unrivalled):
        return Start(camera_s)
    if chosen is None and AS_WRITTEN in fitting:
        return Start(
            camera_s,
            "the creation time is taken as the start on the log's clock. The picture does not rule "
            "out another time zone, or that it marks the end; --gps-offset settles that.",
        )
    if chosen is None and shared and fits_others():
        return Start(camera_s)
    if chosen is None and len(fitting) == 1 and last - first - duration_s <= _SNUG_S:
        (chosen,) = fitting
    if chosen is None:
        offsets = name_some(f"{start - camera_s:.0f}" for start in fitting.values())
        hint = f" A time zone or an end time would make it {offsets}." if fitting else ""
        raise refuse(
            f"the log starts {first - camera_s:+.0f} s from the video's creation time. Give the "
            f"seconds by which the log's clock is ahead as --gps-offset.{hint}"
        )
    offset_s = chosen.offset_s(duration_s)
    return Start(
        camera_s + offset_s,
        f"aligned with --gps-offset {offset_s:.0f}, since the creation time is in another time "
        "zone or marks the end.",
    )
