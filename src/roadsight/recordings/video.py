"""A video file or a still picture as a recording. Only the frames asked for are decoded."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.recordings.base import LEAST_TIME_LAPSE, Frame, Recording, Size
from roadsight.recordings.boxes import is_mp4
from roadsight.recordings.chapters import played_before_s
from roadsight.recordings.container import (
    MAX_PICTURE_PIXELS,
    creation_time_s,
    open_picture_stream,
    read_packets,
    states_no_rate,
)
from roadsight.recordings.packet_index import index_packets
from roadsight.recordings.pictures import PictureConverter, upright_size
from roadsight.recordings.writer import Picture

_SEEK_BEYOND_PACKETS = 600
_KEYFRAMES_TO_TRY = 20
_PROGRESSIVE_FIELD_ORDERS = (0, 1)
_COMMA_CAMERA, _COMMA_RATE = re.compile(r"[def]camera\.hevc$"), 20.0
# A clip that was cut from one keeps its name, with its start added, and plays in real time.
_70MAI_TIME_LAPSE = re.compile(r"LA\d{8}-\d{6}-(?!.*_\d{8}\.)")


class Video(Recording):
    """A still is a one-frame clip that answers for any time.

    Several threads may read one video at once: each read opens the file for itself.
    """

    def __init__(self, path: PathLike, frame_rate: float | None = None) -> None:
        """`frame_rate` is the rate at which the frames were taken, whatever the file says."""
        self.path: Path = Path(path)
        self.name = self.path.name
        self._header_suffices = is_mp4(self.path)
        with open_picture_stream(self.path, header_only=self._header_suffices) as opened:
            container, stream = opened
            self._index = index_packets(container, stream, self.path)
            self.created_s = creation_time_s(container)
            if _COMMA_CAMERA.search(self.name) and states_no_rate(container, stream):
                frame_rate = frame_rate or _COMMA_RATE
            if frame_rate:
                self.pace = 1 / (frame_rate * self._index.period_s)
                self._index = self._index.stretched(self.pace)
            elif not self.is_still:
                self.unknown_speed = self._why_speed_is_unknown(container, stream)
            self._progressive = stream.codec_context.field_order in _PROGRESSIVE_FIELD_ORDERS
            header_is_usable = stream.codec_context.width > 0
        if self.created_s:
            self.created_s += played_before_s(self.path, self.created_s) * (self.pace or 1)
        self._size: Size | None = None
        if not header_is_usable:
            self._size = self.size
        self.frame_rate = round(1 / self._index.period_s, 6)
        self.duration_s = round(float(self._index.times_s[-1]) + self._index.period_s, 6)

    def _why_speed_is_unknown(self, container: InputContainer, stream: VideoStream) -> str:
        if states_no_rate(container, stream):
            return "no_rate"
        taken = re.match(r"\d+(\.\d+)?", container.metadata.get("com.android.capture.fps", ""))
        sped_up = taken and 0 < float(taken[0]) * self._index.period_s < 1 / LEAST_TIME_LAPSE
        return "time_lapse" if sped_up or _70MAI_TIME_LAPSE.match(self.name) else ""

    @cached_property
    def size(self) -> Size:  # type: ignore[override]
        """Only a decoded picture tells which way is up."""
        keyframes = self._index.nearest_frames(self.keyframe_times_s[:_KEYFRAMES_TO_TRY])
        if self._size is None:
            next(self._decode(keyframes), None)
        if self._size is None:
            raise InputError(
                f"{self.path}: no picture in the file can be decoded. It is damaged, or over the "
                f"limit of {MAX_PICTURE_PIXELS // 10**6} megapixels."
            )
        return self._size

    @property
    def keyframe_times_s(self) -> np.ndarray:
        index = self._index
        keyframes = index.times_s[index.frame_packets == index.entry_packets]
        return keyframes if index.stamped else keyframes[:1]

    @property
    def is_still(self) -> bool:
        return len(self._index.times_s) == 1 and not self.cut_short

    @property
    def cut_short(self) -> bool:
        return self._index.cut_short

    @property
    def stretches(self) -> list[tuple[float, float]]:
        edges = [0.0, *chain.from_iterable(self._index.gaps), self.duration_s]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def is_intact(self, start_s: float, end_s: float) -> bool:
        first, last = np.searchsorted(self._index.times_s, [start_s - 1e-3, end_s - 1e-3])
        return not self._index.spoiled[first:last].any() and not any(
            begin < end_s - 1e-3 and end > start_s + 1e-3 for begin, end in self._index.gaps
        )

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        size = size or self.size
        for time_s, pixels, damaged in self._converted(times_s, size, PictureConverter()):
            yield Frame(time_s, pixels[None], damaged)

    def for_encoder(
        self, times_s: Iterable[float], size: Size
    ) -> Iterator[tuple[float, Picture, bool]]:
        return self._converted(times_s, size, PictureConverter().for_encoder)

    def _converted(
        self, times_s: Iterable[float], size: Size, convert: Callable[[av.VideoFrame, Size], Any]
    ) -> Iterator[tuple[float, Any, bool]]:
        asked = self._index.nearest_frames(np.fromiter(times_s, float))
        if (np.diff(asked) < 0).any():
            raise ValueError("times must ascend")
        wanted, repeats = np.unique(asked, return_counts=True)
        with closing(self._decode(wanted)) as decoded:
            found = next(decoded, None)
            for number, count in zip(wanted, repeats, strict=True):
                while found and found[0] < number:
                    found = next(decoded, None)
                if found and found[0] == number:
                    picture, damaged = convert(found[1], size), found[2]
                else:
                    picture, damaged = np.zeros((*size, 3), np.uint8), True
                damaged = damaged or bool(self._index.spoiled[number])
                yield from [(float(self._index.times_s[number]), picture, damaged)] * count

    def _decode(self, wanted: np.ndarray) -> Generator[tuple[int, av.VideoFrame, bool]]:
        """Yield the number, picture and damage of at least the wanted frames that can be read."""
        if not len(wanted):
            return
        index = self._index
        needed = set(index.frame_packets[wanted].tolist())
        frame_numbers = np.full(index.frame_packets.max() + 1, -1)
        frame_numbers[index.frame_packets] = np.arange(len(index.frame_packets))
        runs = self._runs(wanted)
        with closing(self._packets(runs)) as packets:
            for first, last in runs:
                damaged, counted = False, int(frame_numbers[first])
                for number, packet in packets:
                    stream = cast(VideoStream, packet.stream)
                    decoder = stream.codec_context
                    if index.stamped and self._progressive:
                        # Nothing depends on a non-reference frame, so skipping it is exact.
                        decoder.skip_frame = "DEFAULT" if number in needed else "NONREF"
                    packet.pts = number
                    pictures, failed = _feed(decoder, packet, drain=number == last)
                    damaged = damaged or failed
                    for picture in pictures:
                        self._size = self._size or upright_size(picture, stream)
                        damaged = picture.is_corrupt or (damaged and not picture.key_frame)
                        own = -1
                        if picture.pts is not None and 0 <= picture.pts < len(frame_numbers):
                            own = int(frame_numbers[picture.pts])
                        if not index.stamped:
                            # After damage the decoder drops pictures, so a keyframe sets the count.
                            own = max(counted, own) if picture.key_frame else counted
                            counted = own + 1
                        yield own, picture, damaged
                    if number == last:
                        break

    def _runs(self, wanted: np.ndarray) -> list[tuple[int, int]]:
        """The first and last packet of each stretch that has to be decoded."""
        index = self._index
        if not index.stamped:
            return [(int(index.entry_packets[0]), int(index.frame_packets.max()))]
        runs: list[tuple[int, int]] = []
        spans = zip(index.entry_packets[wanted], index.frame_packets[wanted], strict=True)
        for first, last in sorted(spans):
            if runs and first <= runs[-1][1] + 1:
                runs[-1] = runs[-1][0], max(int(last), runs[-1][1])
            else:
                runs.append((int(first), int(last)))
        return runs

    def _packets(self, runs: list[tuple[int, int]]) -> Generator[tuple[int, av.Packet]]:
        """Yield the packets of each run, seeking over long distances where that is reliable."""
        stamps = self._index.stamps
        pending = runs[::-1]
        while pending:
            opened = open_picture_stream(self.path, header_only=self._header_suffices)
            with opened as (container, stream):
                packets: Iterator[tuple[int, av.Packet]] = enumerate(
                    read_packets(container, stream)
                )
                position = 0
                while pending:
                    first, last = pending[-1]
                    if stamps is not None and first - position > _SEEK_BEYOND_PACKETS:
                        landed = _seek(container, stream, stamps, first)
                        if landed is None:
                            stamps = None  # start again from the top, without seeking
                            break
                        packets = landed
                    for position, packet in packets:
                        if position >= first:
                            yield position, packet
                        if position == last:
                            break
                    pending.pop()


def _seek(
    container: InputContainer, stream: VideoStream, stamps: np.ndarray, target: int
) -> Iterator[tuple[int, av.Packet]] | None:
    """Return numbered packets from a keyframe at or before `target`, if a seek finds one."""
    # Transport streams land after the time asked for, so aim early.
    early = int(1 / stream.time_base) if stream.time_base else 0
    try:
        container.seek(int(np.nan_to_num(stamps[target])) - early, stream=stream)
    except av.FFmpegError:
        return None
    packets = read_packets(container, stream)
    key = next((packet for packet in packets if packet.is_keyframe), None)
    if key is None:
        return None
    matches = np.flatnonzero(stamps == key.pts)
    if len(matches) != 1 or matches[0] > target:
        return None
    return enumerate(chain([key], packets), int(matches[0]))


def _feed(
    decoder: av.VideoCodecContext, packet: av.Packet, *, drain: bool
) -> tuple[list[av.VideoFrame], bool]:
    """Return the pictures that a packet releases, and whether decoding failed."""
    pictures, failed = [], False
    for data in [packet, None] if drain else [packet]:
        try:
            pictures += decoder.decode(data)
        except av.FFmpegError:
            failed = True
    if drain:
        decoder.flush_buffers()
    return pictures, failed
