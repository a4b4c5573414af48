"""An open video, as each format's reader sees it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from roadsight.recordings.boxes import Box, find_boxes
from roadsight.recordings.container import read_packets


class Sample(NamedTuple):
    time_s: float
    duration_s: float
    data: bytes


@dataclass(frozen=True)
class Source:
    path: Path
    file: BinaryIO
    container: InputContainer

    @property
    def is_mp4(self) -> bool:
        return "mp4" in self.container.format.name

    def boxes(self, *kinds: bytes) -> Iterator[Box]:
        return find_boxes(self.file, *kinds) if self.is_mp4 else iter(())

    def track(self, kind: bytes) -> Stream | None:
        """The first stream of an MP4 whose samples are of this kind, such as `b"camm"`."""
        tracks = list(self.boxes(b"moov", b"trak")) if self.container.streams.data else []
        for stream, track in zip(self.container.streams, tracks, strict=False):
            for box in find_boxes(self.file, b"mdia", b"minf", b"stbl", b"stsd", inside=track):
                if box.read(self.file, 16)[12:] == kind:
                    return stream
        return None

    def samples(self, stream: Stream) -> Iterator[Sample]:
        """Each of a stream's packets, timed from the first picture."""
        for other in self.container.streams:
            other.discard = Discard.default if other is stream else Discard.all
        with suppress(av.FFmpegError):
            self.container.seek(0)
        picture = self.container.streams.video[0]
        first_s = float((picture.start_time or 0) * (picture.time_base or 0))
        tick_s = float(stream.time_base or 0)
        for packet in read_packets(self.container, stream):
            if packet.pts is not None:
                time_s, duration_s = packet.pts * tick_s - first_s, (packet.duration or 0) * tick_s
                yield Sample(time_s, duration_s, bytes(packet))
