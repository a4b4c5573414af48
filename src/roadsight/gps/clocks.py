"""Deciding which moment of a log a video starts at."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roadsight.core.errors import InputError, name_some
from roadsight.gps.track import DAY_S, Log

_SAME_MOMENT_S = 3.0
# A time-zone error is believed unchecked only if the log is at most this much longer.
_SNUG_S = 300.0
_ZONE_SHIFTS_S = sorted(np.arange(-14 * 3600, 14 * 3600 + 1, 1800).tolist(), key=abs)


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


def fitting_starts(log: Log, camera_s: float, duration_s: float) -> dict[Reading, float]:
    """The readings under which the log covers the video, and the start that each gives."""
    camera_s, (first, last) = _on_clock_of(log, camera_s), log.span_s
    readings = (Reading(shift, at_end) for shift in _ZONE_SHIFTS_S for at_end in (False, True))
    starts = {reading: camera_s + reading.offset_s(duration_s) for reading in readings}
    needed = 0.9 * min(duration_s, last - first)
    return {
        reading: start
        for reading, start in starts.items()
        if min(last, start + duration_s) - max(first, start) > needed
    }


def video_start(
    log: Log,
    *,
    duration_s: float,
    camera_s: float | None,
    offset_s: float | None,
    shared: bool,
    judge: Callable[[], Reading | None],
    names: str,
) -> Start:
    """Decide where in a log a video starts.

    `camera_s` may mark the video's start or its end, and either clock may be local time. `judge`
    gives the reading that the picture supports, or None. A `shared` log serves other videos too,
    so its own start and length say nothing.
    """
    first, last = log.span_s

    def overlap(start: float) -> float:
        return max(0.0, min(last, start + duration_s) - max(first, start))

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

    same_length = not shared and abs(last - first - duration_s) <= _SAME_MOMENT_S
    camera_s = None if camera_s is None else _on_clock_of(log, camera_s)
    if offset_s is not None:
        if camera_s is not None and overlap(camera_s + offset_s) > same_length * duration_s / 2:
            return Start(camera_s + offset_s)
        if (camera_s is None or same_length) and overlap(first + offset_s):
            return Start(first + offset_s)
        raise refuse(f"with --gps-offset {offset_s:g} they do not overlap in time.")
    if same_length:
        agree = camera_s is not None and abs(camera_s - first) <= _SAME_MOMENT_S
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


def _on_clock_of(log: Log, camera_s: float) -> float:
    middle_s = sum(log.span_s) / 2
    if log.clock == "time of day":
        return camera_s - DAY_S * round((camera_s - middle_s) / DAY_S)
    readings = (camera_s - shift_s for shift_s in (0, *log.other_dates_s))
    return min(readings, key=lambda moment_s: abs(moment_s - middle_s))
