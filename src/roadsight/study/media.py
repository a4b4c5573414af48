"""Copies of users' videos and stills that every browser plays."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from roadsight.errors import InputError
from roadsight.model import Pixels
from roadsight.recordings.base import Size
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video
from roadsight.storage import write_bytes

MAX_CLIP_S = 30
_LONGEST_SIDE = 960
"""Two of these fill a full-HD screen."""
_MAX_FRAME_RATE = 60
_CRF = 22


def copy_for_browsers(source: Path, folder: Path, item: str) -> Path:
    """Write `item` as an MP4 or a JPEG, upright and with no sound, GPS or other metadata."""
    video = Video(source)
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
    count = 1 if video.is_still else max(2, round(video.duration_s * frame_rate))
    frames = _intact_frames(video, np.arange(count) / frame_rate, (height, width))
    if video.is_still:
        target = folder / f"{item}.jpg"
        (picture,) = frames
        write_bytes(target, cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes())
    else:
        target = folder / f"{item}.mp4"
        write_video(target, frames, frame_rate=frame_rate, crf=_CRF)
    return target


def _intact_frames(video: Video, times_s: np.ndarray, size: Size) -> Iterator[Pixels]:
    for frame in video.frames_at(times_s, size):
        if frame.damaged:
            raise InputError(f"{video.path}: the picture is damaged at {frame.time_s:.1f} s.")
        yield frame.pixels[0]
