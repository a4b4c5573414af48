"""Telling from a video's own log that the video is sped up."""

import re
from pathlib import Path

from roadsight.gps.clocks import SAME_MOMENT_S, ZONE_STEP_S
from roadsight.gps.track import Log
from roadsight.recordings.base import LEAST_TIME_LAPSE, Recording

_USUAL_PACES = (5, 6, 8, 10, 12, 15, 20, 24, 25, 30, 50, 60, 120, 150, 300)
_NAMED_SO = re.compile(r"(?<![a-z])(time|hyper)?[-_ ]?(lapse|warp)", re.I)


def time_lapse_pace(log: Log, video: Path, recording: Recording, camera_s: float | None) -> float:
    """The real seconds for each of the video's, or 1 if nothing shows a time-lapse."""
    if log.clock not in ("epoch", "time of day"):
        return log.pace
    first_s, last_s = log.span_s
    span_s, duration_s = last_s - first_s, recording.duration_s
    if span_s < LEAST_TIME_LAPSE * duration_s + SAME_MOMENT_S or recording.is_still:
        return 1.0
    span_s += log.step_s
    nearest = min(_USUAL_PACES, key=lambda pace: abs(pace * duration_s - span_s))
    is_usual = abs(nearest * duration_s - span_s) <= log.step_s + nearest / recording.frame_rate
    pace = float(nearest) if is_usual else span_s / duration_s
    if log.of_one_video or (camera_s is None and _NAMED_SO.search(video.stem)):
        return pace
    # Another device's log may simply run on. Both of its ends fitting is no such chance.
    if camera_s is not None and (is_usual or _NAMED_SO.search(video.stem)):
        apart_s = log.on_own_clock(camera_s) - first_s
        zone_s = ZONE_STEP_S * round(apart_s / ZONE_STEP_S)
        # A real-time video may begin a whole number of half hours into a long log.
        if abs(apart_s - zone_s) <= SAME_MOMENT_S and not 0 < zone_s < span_s:
            return pace
    return 1.0
