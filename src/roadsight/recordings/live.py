"""Frames as they arrive from a camera, a stream, standard input or a replayed file."""

import re
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.core.defaults import STALL_S
from roadsight.core.errors import InputError
from roadsight.core.storage import why_no_file
from roadsight.recordings.base import Size
from roadsight.recordings.container import (
    PLAYLISTS,
    demux,
    open_picture_stream,
    picture_stream,
    states_no_rate,
)
from roadsight.recordings.pictures import upright_size

_CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_STREAM_OPTIONS = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp", "fflags": "-genpts"}
_CONNECT_TIMEOUT_S = 10.0
_MOST_LAG_S = 1.0
_MOST_REORDERED = 17
_IDLE_S = 0.01
_RETRY_S = 0.002
_LONGEST_SEGMENT_S = 20.0
_MAC_RATES = ("30", "25", "60", "24", "20", "15", "10")
_FLOOD_FRAMES, _FLOOD_S = 120, 0.9


class Arrival(NamedTuple):
    stamp_s: float
    """On the source's own clock, which may jump."""
    period_s: float
    """The usual time between frames."""
    picture: av.VideoFrame
    size: Size
    """Upright, in square pixels."""
    damaged: bool
    arrived: float
    """On `time.monotonic`."""


@dataclass(frozen=True)
class LiveSource:
    """`-` is standard input, a number or /dev/video path a camera, and the rest a URL or a file."""

    address: str = field(repr=False)
    realtime: bool = False
    stall_s: float = STALL_S
    frame_rate: float | None = None
    """The rate at which frames are taken, whatever the source says."""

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
    def path(self) -> Path | None:
        """The file, if it is one video."""
        if self.kind != "file" or self.address.lower().endswith(".m3u8"):
            return None
        if not Path(self.address).is_file():
            raise InputError(f"{self.name}: {why_no_file(Path(self.address))}")
        return Path(self.address)

    @property
    def keeps_time(self) -> bool:
        """Whether frames go by whether or not they are read."""
        return self.kind != "file" or self.realtime

    def arrivals(self) -> Generator[Arrival]:
        """Connect once, and yield frames until the source ends or raises `av.FFmpegError`."""
        if self.path:
            with open_picture_stream(self.path) as (container, stream):
                yield from self._decode(container, stream)
        else:
            with self._connect() as container:
                yield from self._decode(container, picture_stream(container, self.name))

    def _connect(self) -> InputContainer:
        if self.kind == "camera":
            linux_number = sys.platform == "linux" and self.address.isdigit()
            device = f"/dev/video{self.address}" if linux_number else self.address
            return _open_camera(device)
        timeout = None
        if self.kind == "stream":
            is_playlist = re.search(r"(?i)m3u8?|\.mpd", self.address)
            silence_s = max(self.stall_s, _LONGEST_SEGMENT_S) if is_playlist else self.stall_s
            timeout = _CONNECT_TIMEOUT_S, silence_s
        address = "pipe:0" if self.kind == "pipe" else self.address
        # A playlist on disk must not reach the network.
        reach = {"protocol_whitelist": "file"} if self.kind == "file" else {}
        return av.open(address, "r", options=_STREAM_OPTIONS | reach, timeout=timeout)

    def _decode(self, container: InputContainer, stream: VideoStream) -> Iterator[Arrival]:
        period_s = 1 / float(self.frame_rate or stream.guessed_rate or 25)
        by_arrival = not self.frame_rate and states_no_rate(container, stream)
        # A playlist's video comes seconds at a time, and is played out as a player would.
        in_bursts = container.format.name in PLAYLISTS
        pace = _Pace(self.realtime or in_bursts, catch_up=in_bursts)
        damaged, skipping, due_s = False, False, -period_s
        # AVI stamps only the decoding order, and a program stream only some packets.
        is_program = container.format.name == "mpeg"
        counted = self.frame_rate or is_program or container.format.name == "avi"
        # Where pictures have no times, they take those of their packets in turn.
        fed_s: deque[float] = deque(maxlen=_MOST_REORDERED)
        packets, arriving = self._packets(container, stream), _ArrivalClock()
        for packet in packets:
            if by_arrival:
                due_s = arriving.stamp_s(waited=pace.has_waited)
                if arriving.is_flooded:
                    raise self._no_rate()
            elif packet.dts is None or self.frame_rate or (is_program and not packet.pos):
                due_s += period_s
            else:
                due_s = float(packet.dts * packet.time_base)
            lag_s = pace.lag_s(due_s) if self.keeps_time and packet.size else 0.0
            # Decoding cannot keep up, so give up frames until it can start afresh.
            skipping = not packet.is_keyframe and (skipping or lag_s > _MOST_LAG_S)
            if skipping and packet.size:
                pace.start_waiting()
                continue
            arrived = time.monotonic()
            try:
                pictures = packet.decode()
                fed_s.append(due_s)
            except av.FFmpegError:
                pictures, damaged = [], True
            damaged = damaged or packet.is_corrupt
            for picture in pictures:
                damaged = picture.is_corrupt or (damaged and not picture.key_frame)
                in_turn_s = fed_s.popleft() if fed_s else due_s
                own_s = in_turn_s if counted or picture.time is None else picture.time
                stamp_s = due_s if by_arrival else own_s
                if not by_arrival or arriving.has_begun:
                    size = upright_size(picture, stream)
                    yield Arrival(stamp_s, period_s, picture, size, damaged, arrived)
            pace.start_waiting()

    def _packets(self, container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
        """A Mac's camera does not wait for its next frame, but says to try again."""
        last = time.monotonic()
        while True:
            try:
                for packet in demux(container, stream):
                    yield packet
                    last = time.monotonic()
                return
            except av.BlockingIOError:
                if time.monotonic() - last > self.stall_s:
                    raise
                time.sleep(_RETRY_S)

    def _no_rate(self) -> InputError:
        return InputError(f"{self.name}: the video states no frame rate; give --frame-rate.")


def _open_camera(device: str) -> InputContainer:
    """A Mac's camera takes only the exact rates that it lists, and FFmpeg asks for 29.97."""
    connect = partial(av.open, device, "r", format=_CAMERA_FORMATS.get(sys.platform))
    for rate in _MAC_RATES if sys.platform == "darwin" else ():
        with suppress(av.FFmpegError):
            return connect(options={"framerate": rate})
    return connect()


class _ArrivalClock:
    """Times frames by when they come, for a source that does not say."""

    def __init__(self) -> None:
        self.has_begun = False
        self._recent_s: deque[float] = deque(maxlen=_FLOOD_FRAMES)

    def stamp_s(self, *, waited: bool) -> float:
        # The frames that were read while connecting come all at once.
        self.has_begun = self.has_begun or waited or len(self._recent_s) == _FLOOD_FRAMES
        self._recent_s.append(time.monotonic())
        return self._recent_s[-1]

    @property
    def is_flooded(self) -> bool:
        """Whether frames come faster than a camera takes them, as from a file that is piped."""
        recent_s = self._recent_s
        return len(recent_s) == _FLOOD_FRAMES and recent_s[-1] - recent_s[0] < _FLOOD_S


class _Pace:
    """Compares the source's clock with ours. For a replay, it also waits until a frame is due."""

    def __init__(self, replay: bool, *, catch_up: bool = False) -> None:
        self._replay, self._catch_up = replay, catch_up
        self._offset_s: float | None = None
        self._last_due_s = 0.0
        self.start_waiting()

    def start_waiting(self) -> None:
        self._waiting_since = time.monotonic()

    @property
    def has_waited(self) -> bool:
        return time.monotonic() - self._waiting_since > _IDLE_S

    def lag_s(self, due_s: float) -> float:
        now = time.monotonic()
        step_s, self._last_due_s = due_s - self._last_due_s, due_s
        # Having waited for a packet, we hold no backlog, whatever the clocks say.
        is_late = self._offset_s is not None and now > due_s + self._offset_s
        waited = self.has_waited and (not self._replay or (self._catch_up and is_late))
        if self._offset_s is None or waited or not -1 < step_s < 5:
            self._offset_s = now - due_s
        if self._replay:
            time.sleep(max(0.0, due_s + self._offset_s - now))
        else:
            self._offset_s = min(self._offset_s, now - due_s)
        return now - due_s - self._offset_s
