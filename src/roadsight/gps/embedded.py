"""What a video file itself says: GoPro's GPS track, and the time on the camera's clock."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np

from roadsight.core.model import Floats
from roadsight.gps.track import Log
from roadsight.recordings.camera_names import time_in_name_s
from roadsight.recordings.container import open_container
from roadsight.recordings.logs.videos import TABLE_SUFFIXES
from roadsight.recordings.open import HDF5_SUFFIXES

_GPS9 = np.dtype([("values", ">i4", 7), ("precision", ">u2"), ("fix", ">u2")])


def is_video(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() not in TABLE_SUFFIXES | HDF5_SUFFIXES


def read_gopro_log(video: Path) -> Log | None:
    """Return the GPS of a GPMF metadata stream, or None if the video has none."""
    records = []
    with open_container(video, header_only=True) as container:
        streams = container.streams.data
        streams = tuple(s for s in streams if "GoPro MET" in s.metadata.get("handler_name", ""))
        if not streams:
            return None
        for other in container.streams:
            if other is not streams[0]:
                other.discard = av.stream.Discard.all
        with suppress(av.FFmpegError):  # a file cut short still has its earlier fixes
            for packet in container.demux(streams[0]):
                if packet.pts is not None and len(fixes := _packet_fixes(bytes(packet))):
                    ticks = packet.pts + (packet.duration or 0) * np.arange(len(fixes)) / len(fixes)
                    records.append(np.column_stack([ticks * float(packet.time_base), fixes]))
    if not records:
        return None
    times, latitude, longitude, speed = np.concatenate(records).T
    return Log(times, latitude, longitude, speed, "video")


def camera_time_s(video: Path) -> float | None:
    """The video's `creation_time`, or else a time in its name, as seconds since 1970."""
    if not is_video(video):
        return None
    with open_container(video, header_only=True) as container:
        tag = container.metadata.get("creation_time", "")
    with suppress(ValueError):
        created = datetime.fromisoformat(tag)
        if created.year > 1970:
            return created.replace(tzinfo=created.tzinfo or UTC).timestamp()
    return time_in_name_s(video.stem)


def _packet_fixes(packet: bytes) -> Floats:
    """Rows of latitude, longitude and ground speed; NaN without a lock."""
    streams = [
        dict(_entries(stream))
        for key, device in _entries(packet)
        if key == b"DEVC"
        for inner_key, stream in _entries(device)
        if inner_key == b"STRM"
    ]
    # The Hero 11 writes both forms; GPS9 has a lock flag for each fix.
    for stream in sorted(streams, key=lambda stream: b"GPS9" not in stream):
        with suppress(KeyError, ValueError, IndexError):  # another sensor, or a damaged packet
            if b"GPS9" in stream:
                rows = np.frombuffer(stream[b"GPS9"], _GPS9)
                values, locked = rows["values"], rows["fix"] >= 2
            else:
                values = np.frombuffer(stream[b"GPS5"], ">i4").reshape(-1, 5)
                locked = np.full(len(values), int.from_bytes(stream[b"GPSF"]) >= 2)
            scales = np.frombuffer(stream[b"SCAL"], ">i4")[[0, 1, 3]]
            if scales.all():
                return np.where(locked[:, None], values[:, [0, 1, 3]] / scales, np.nan)
    return np.empty((0, 3))


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """GPMF is a key, a type, a size and a count, then the value padded to four bytes."""
    offset = 0
    while offset + 8 <= len(data):
        key, size, count = struct.unpack_from(">4sxBH", data, offset)
        yield key, data[offset + 8 : offset + 8 + size * count]
        offset += 8 + (size * count + 3) // 4 * 4
