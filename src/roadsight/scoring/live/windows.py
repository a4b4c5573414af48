"""Collecting the frames of each window from a stream, as offline scoring would choose them."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from roadsight.core.model import InputSpec
from roadsight.recordings.base import Frame
from roadsight.recordings.framing import StreamFramer
from roadsight.recordings.live import Arrival
from roadsight.recordings.packet_index import handover_s, is_gap
from roadsight.recordings.pictures import PictureConverter


class LiveWindow(NamedTuple):
    start_s: float
    frames: list[Frame]
    arrived: float
    """When its last frame did, on `time.monotonic`."""


class WindowCollector:
    """Times count from the first frame. No window spans a break in the stream."""

    def __init__(self, spec: InputSpec, hop_s: float) -> None:
        self._spec, self._hop_s = spec, hop_s
        self._convert = PictureConverter()
        self._framer = StreamFramer(spec.size)
        self._previous: Arrival | None = None
        self._connected = False
        self._zero_s = 0.0
        self._next_number = 0
        self._filling: dict[float, list[Frame]] = {}

    def disconnect(self) -> None:
        self._connected = False

    def add(self, arrival: Arrival) -> Iterator[LiveWindow]:
        """Yield the windows that this frame completes."""
        previous, self._previous = self._previous, arrival
        step_s = arrival.stamp_s - previous.stamp_s if previous else 0.0
        if not (previous and self._connected) or step_s < 0 or is_gap(step_s, arrival.period_s):
            self._restart(previous, arrival)
            return
        before_s, now_s = previous.stamp_s - self._zero_s, arrival.stamp_s - self._zero_s
        while self._next_number * self._hop_s <= now_s:
            self._filling[round(self._next_number * self._hop_s, 6)] = []
            self._next_number += 1
        times_s, frame = self._spec.times_s, None
        for start_s, frames in list(self._filling.items()):
            while len(frames) < len(times_s) and (
                start_s + times_s[len(frames)] <= handover_s(before_s, now_s)
            ):
                frame = frame or self._frame(previous, before_s)
                frames.append(frame)
            ends_here = now_s + 1.5 * step_s > start_s + self._spec.duration_s
            if ends_here and len(frames) == len(times_s):
                yield LiveWindow(start_s, self._filling.pop(start_s), arrival.arrived)

    def _frame(self, arrival: Arrival, time_s: float) -> Frame:
        picture, size = arrival.picture, self._spec.size
        if self._spec.framed:
            convert = partial(self._convert, picture)
            placement = self._framer.placement(time_s, arrival.size, convert)
            return Frame(time_s, placement(convert(placement.size))[None], arrival.damaged)
        return Frame(time_s, self._convert(picture, size)[None], arrival.damaged)

    def _restart(self, previous: Arrival | None, arrival: Arrival) -> None:
        if previous is None:
            self._zero_s = arrival.stamp_s
        elif not (self._connected and 0 < arrival.stamp_s - previous.stamp_s < 300):
            # The source's clock began again, so ours bridges the break.
            elapsed_s = previous.stamp_s - self._zero_s + arrival.arrived - previous.arrived
            self._zero_s = arrival.stamp_s - math.ceil(elapsed_s / self._hop_s) * self._hop_s
        self._next_number = math.ceil((arrival.stamp_s - self._zero_s) / self._hop_s - 1e-6)
        self._filling, self._connected = {}, True
