"""Copies of users' videos and stills that every browser plays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.storage import write_bytes
from roadsight.privacy.blur import blurred, blurred_still
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video

MAX_CLIP_S = 30
_LONGEST_SIDE = 960
"""Two of these fill a full-HD screen."""
_MAX_FRAME_RATE = 60
_CRF = 22


def copy_for_browsers(source: Path, folder: Path, item: str, *, blur: bool) -> Path:
    """Write `item` as an MP4 or a JPEG, upright and with no sound, GPS or other metadata."""
    video = Video(source)
    video.require_stated_rate()
    shrink = min(1.0, _LONGEST_SIDE / max(video.size))
    height, width = (max(2, 2 * round(side * shrink / 2)) for side in video.size)
    if video.duration_s > MAX_CLIP_S and not video.is_still:
        raise InputError(
            f"{source}: it lasts {video.duration_s:.0f} s, and a clip may last {MAX_CLIP_S} s. "
            "`roadsight clips` cuts drives into clips."
        )
    if video.cut_short or not video.is_intact(0, video.duration_s):
        raise InputError(f"{source}: part of the recording is missing or damaged.")
    frame_rate = min(video.frame_rate, _MAX_FRAME_RATE)
    if video.is_still:
        target, frame = folder / f"{item}.jpg", next(video.frames_at([0], (height, width)))
        _require_intact(video, 0, frame.damaged)
        photo = blurred_still(frame.pixels[0]) if blur else frame.pixels[0]
        write_bytes(target, cv2.imencode(".jpg", photo[..., ::-1])[1].tobytes())
        return target

    def pictures() -> Iterator[Any]:
        times_s = np.arange(max(2, round(video.duration_s * frame_rate))) / frame_rate
        for time_s, picture, damaged in video.for_encoder(times_s, (height, width)):
            _require_intact(video, time_s, damaged)
            yield picture

    shown = blurred(pictures(), frame_rate) if blur else pictures()
    write_video(folder / f"{item}.mp4", shown, frame_rate=frame_rate, crf=_CRF)
    return folder / f"{item}.mp4"


def _require_intact(video: Video, time_s: float, damaged: bool) -> None:
    if damaged:
        raise InputError(f"{video.path}: the picture is damaged at {time_s:.1f} s.")
