"""Deciding which moment of a log a video starts at."""

from collections.abc import Callable, Sequence

import numpy as np

from roadsight.errors import InputError, name_some, warn
from roadsight.recordings.gps.track import DAY_S, Log

_SAME_MOMENT_S = 3.0
# A time-zone error is believed unchecked only if the log is at most this much longer.
_SNUG_S = 300.0
_ZONE_SHIFTS_S = sorted(np.arange(-14 * 3600, 14 * 3600 + 1, 1800).tolist(), key=abs)


def video_start_s(
    log: Log,
    *,
    duration_s: float,
    camera_s: float | None,
    offset_s: float | None,
    shared: bool,
    judge: Callable[[Sequence[float]], float | None],
    names: str,
) -> float:
    """Return the time of the video's first frame on the log's clock.

    `camera_s` may mark the video's start or its end, and either clock may be local time. `judge`
    picks among possible starts by the picture, or returns None. A `shared` log serves other
    videos too, so its own start and length say nothing.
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
        return start
    same_length = not shared and abs(last - first - duration_s) <= _SAME_MOMENT_S
    if camera_s is not None and log.clock == "time of day":
        camera_s -= DAY_S * round((camera_s - (first + last) / 2) / DAY_S)

    if offset_s is not None:
        if camera_s is not None and overlap(camera_s + offset_s) > same_length * duration_s / 2:
            return camera_s + offset_s
        if (camera_s is None or same_length) and overlap(first + offset_s):
            return first + offset_s
        raise refuse(f"with --gps-offset {offset_s:g} they do not overlap in time.")
    if same_length:
        if camera_s is not None and abs(camera_s - first) <= _SAME_MOMENT_S:
            return camera_s
        return first
    if camera_s is None:
        raise refuse(
            f"the video has no creation time, and it lasts {duration_s:.0f} s against the log's "
            f"{last - first:.0f} s. Give the seconds from the log's start to the video's as "
            "--gps-offset."
        )

    readings = [camera_s + shift - back for shift in _ZONE_SHIFTS_S for back in (0, duration_s)]
    needed = 0.9 * min(duration_s, last - first)
    fitting = [start for start in readings if overlap(start) > needed]
    if fitting == [camera_s] or (not fitting and overlap(camera_s)):
        return camera_s
    chosen = judge(fitting) if fitting else None
    if chosen == camera_s:
        return camera_s
    offsets = name_some(f"{start - camera_s:.0f}" for start in fitting)
    if chosen is None and camera_s in fitting:
        warn(
            f"{names}: the video's creation time is taken as its start on the log's clock. The "
            f"picture does not rule out the other readings; --gps-offset chooses among {offsets}."
        )
        return camera_s
    if chosen is None and len(fitting) == 1 and last - first - duration_s <= _SNUG_S:
        chosen = fitting[0]
    if chosen is None:
        hint = f" A time zone or an end time would make it {offsets}." if fitting else ""
        raise refuse(
            f"the log starts {first - camera_s:+.0f} s from the video's creation time. Give the "
            f"seconds by which the log's clock is ahead as --gps-offset.{hint}"
        )
    warn(
        f"{names}: aligned with --gps-offset {chosen - camera_s:.0f}, since the video's creation "
        "time is in another time zone or marks its end."
    )
    return chosen
