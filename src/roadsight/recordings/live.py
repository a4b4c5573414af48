"""Frames as they arrive from a camera, a stream, standard input or a replayed file."""

import re
import sys
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.core.defaults import STALL_S
from roadsight.core.errors import InputError
from roadsight.core.storage import why_no_file
from roadsight.recordings.container import LENIENT_TAGS, open_picture_stream, picture_stream

_CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_STREAM_OPTIONS = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp", "fflags": "-genpts"}
_CONNECT_TIMEOUT_S = 10.0
_MOST_LAG_S = 1.0
_IDLE_S = 0.01


class Arrival(NamedTuple):
    stamp_s: float
    """On the source's own clock, which may jump."""
    picture: av.VideoFrame
    damaged: bool
    arrived: float
    """On `time.monotonic`."""


@dataclass(frozen=True)
class LiveSource:
    """`-` is standard input, a number or /dev/video path a camera, and the rest a URL or a file."""

    address: str = field(repr=False)
    realtime: bool = False
    stall_s: float = STALL_S

    @property
    def kind(self) -> str:
        if self.address == "-":
            return "pipe"
        if re.match(r"\w[\w+.-]+://", self.address):
            return "stream"
        return "camera" if re.fullmatch(r"\d+|/dev/.+|video=.+", self.address) else "file"

    @property
    def name(self) -> str:
        """Safe to show: any part of a URL but its scheme may hold a password."""
        if self.kind == "stream":
            return f"the {self.address.partition(':')[0]} stream"
        if re.search(r"[@?]", self.address):
            return "the source"
        return "standard input" if self.kind == "pipe" else self.address

    @property
    def keeps_time(self) -> bool:
        """Whether frames go by whether or not they are read."""
        return self.kind != "file" or self.realtime

    def arrivals(self) -> Generator[Arrival, None, None]:
        """Connect once, and yield frames until the source ends or raises `av.FFmpegError`."""
        if self.kind == "file":
            if not Path(self.address).is_file():
                raise InputError(f"{self.name}: {why_no_file(Path(self.address))}")
            with open_picture_stream(Path(self.address)) as (container, stream):
                yield from self._decode(container, stream)
        else:
            with self._connect() as container:
                yield from self._decode(container, picture_stream(container, self.name))

    def _connect(self) -> InputContainer:
        options = dict(LENIENT_TAGS)
        if self.kind == "camera":
            linux_number = sys.platform == "linux" and self.address.isdigit()
            device = f"/dev/video{self.address}" if linux_number else self.address
            return av.open(device, "r", format=_CAMERA_FORMATS.get(sys.platform), **options)
        if self.kind == "stream":
            options["timeout"] = _CONNECT_TIMEOUT_S, self.stall_s
        address = "pipe:0" if self.kind == "pipe" else self.address
        return av.open(address, "r", options=_STREAM_OPTIONS, **options)

    def _decode(self, container: InputContainer, stream: VideoStream) -> Iterator[Arrival]:
        period_s = 1 / float(stream.guessed_rate or 25)
        pace, damaged, skipping, shown = _Pace(self.realtime), False, False, 0
        for number, packet in enumerate(container.demux(stream)):
            due_s = (
                number * period_s if packet.dts is None else float(packet.dts * packet.time_base)
            )
            lag_s = pace.lag_s(due_s) if self.keeps_time and packet.size else 0.0
            # Decoding cannot keep up, so give up frames until it can start afresh.
            skipping = not packet.is_keyframe and (skipping or lag_s > _MOST_LAG_S)
            if skipping and packet.size:
                shown += 1
                pace.start_waiting()
                continue
            arrived = time.monotonic()
            try:
                pictures = packet.decode()
            except av.FFmpegError:
                pictures, damaged = [], True
            damaged = damaged or packet.is_corrupt
            for picture in pictures:
                damaged = picture.is_corrupt or (damaged and not picture.key_frame)
                counted = picture.time is None or container.format.name == "avi"
                yield Arrival(
                    shown * period_s if counted else picture.time, picture, damaged, arrived
                )
                shown += 1
            pace.start_waiting()


class _Pace:
    """Compares the source's clock with ours. For a replay, it also waits until a frame is due."""

    def __init__(self, replay: bool) -> None:
        self._replay = replay
        self._offset_s: float | None = None
        self._last_due_s = 0.0
        self.start_waiting()

    def start_waiting(self) -> None:
        self._waiting_since = time.monotonic()

    def lag_s(self, due_s: float) -> float:
        now = time.monotonic()
        step_s, self._last_due_s = due_s - self._last_due_s, due_s
        # Having waited for a packet, we hold no backlog, whatever the clocks say.
        waited = not self._replay and now - self._waiting_since > _IDLE_S
        if self._offset_s is None or waited or not -1 < step_s < 5:
            self._offset_s = now - due_s
        if self._replay:
            time.sleep(max(0.0, due_s + self._offset_s - now))
        else:
            self._offset_s = min(self._offset_s, now - due_s)
        return now - due_s - self._offset_s
