"""Turning any footage into what a browser plays, at the moment that it is asked for."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from roadsight.core.model import Pixels
from roadsight.recordings.base import Recording, Size
from roadsight.recordings.glance import glance
from roadsight.recordings.pictures import even_size
from roadsight.recordings.writer import encode_fragment, encode_video
from roadsight.scoring.locate import FootageFinder

_PLAYER_SIDE, _CARD_SIDE = 960, 400
_RATES = (10, 30.5)
_FIRST_FRAMES = 4
"""A first fragment this short shows its picture early. Each later one doubles, up to a second."""
_READ_AHEAD_S = 120.0
_MOST_STREAMS = 2


@dataclass
class _Stream:
    frames: Iterator[tuple[float, Any, bool]]
    rate: float
    left: int
    count: int = _FIRST_FRAMES


class Playback:
    def __init__(self, finder: FootageFinder) -> None:
        self._finder = finder
        self._streams: dict[tuple[str, float], _Stream] = {}
        self._lock = threading.Lock()

    def fragment(self, video: str, at_s: float) -> tuple[bytes, float]:
        """Video from `at_s`, and when it ends. Asked for that time next, the decoder goes on."""
        with self._lock:
            stream = self._streams.pop((video, at_s), None)
        stream = stream or self._stream(video, at_s)
        count = min(stream.count, stream.left)
        pictures = (picture for _, picture, _ in islice(stream.frames, count))
        data, until_s = (
            encode_fragment(pictures, frame_rate=stream.rate),
            at_s + count / stream.rate,
        )
        stream.left, stream.count = stream.left - count, min(2 * count, round(stream.rate))
        with self._lock:
            if stream.left:
                self._streams[video, until_s] = stream
            for key in list(self._streams)[:-_MOST_STREAMS]:
                del self._streams[key]
        return data, until_s

    def picture(self, video: str, start_s: float, end_s: float) -> Pixels:
        """A picture from inside the window. A page of them must not read whole files."""
        if plain := self._finder.plain_file_at(video, start_s):
            path, begins_s = plain
            picture = glance(path, start_s - begins_s, end_s - begins_s, _CARD_SIDE)
            if picture is not None:
                return picture
        file, begins_s = self._finder.file_at(video, start_s)
        return file.read([start_s - begins_s], _size(file, _CARD_SIDE)).pixels[0, 0]

    def clip(self, video: str, start_s: float, end_s: float) -> bytes:
        drive = self._finder.recording(video, start_s, end_s)
        rate = _rate(drive)
        frames = drive.for_encoder(
            np.arange(start_s, end_s - 1e-4, 1 / rate), _size(drive, _CARD_SIDE)
        )
        return encode_video((picture for _, picture, _ in frames), frame_rate=rate, crf=23)

    def _stream(self, video: str, at_s: float) -> _Stream:
        drive = self._finder.recording(video, at_s, at_s + _READ_AHEAD_S)
        rate = _rate(drive)
        count = max(1, math.ceil(min(drive.duration_s - at_s, _READ_AHEAD_S) * rate - 1e-3))
        times_s = at_s + np.arange(count) / rate + 1e-4
        return _Stream(drive.for_encoder(times_s, _size(drive, _PLAYER_SIDE)), rate, count)


def _rate(drive: Recording) -> float:
    """Every frame, or every second or third, so that motion stays even."""
    return max(drive.frame_rate / math.ceil(drive.frame_rate / _RATES[1]), _RATES[0])


def _size(drive: Recording, side: int) -> Size:
    return even_size(drive.size_within(min(side, max(drive.size))))
