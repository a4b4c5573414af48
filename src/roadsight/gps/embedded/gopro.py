"""GoPro's GPMF metadata."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from roadsight.core.model import Floats
from roadsight.gps.embedded.source import Source
from roadsight.gps.records import playback_log
from roadsight.gps.track import DAY_S, Log

_GPS9 = np.dtype([("values", ">i4", 7), ("precision", ">u2"), ("fix", ">u2")])
_YEAR_2000_S = 946_684_800


def read(source: Source) -> Log | None:
    named = (s for s in source.container.streams.data if "GoPro MET" in str(s.metadata))
    if (stream := next(named, None)) is None:
        return None
    rows = [np.empty((0, 5))]
    for time_s, duration_s, packet in source.samples(stream):
        fixes = parse(packet)
        times_s = time_s + np.linspace(0, duration_s, len(fixes), endpoint=False)
        rows.append(np.column_stack([times_s, fixes]))
    return playback_log(np.concatenate(rows))


def parse(packet: bytes) -> Floats:
    """Rows of latitude, longitude, ground speed and UTC; NaN without a lock."""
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
            scales = np.frombuffer(stream[b"SCAL"], ">i4")[: values.shape[1]]
            values = values / np.where(scales == 0, np.nan, scales)
            fixes = np.column_stack([values[:, [0, 1, 3]], _utc_s(values, stream)])
            return np.where(locked[:, None], fixes, np.nan)
    return np.empty((0, 4))


def _utc_s(values: Floats, stream: dict[bytes, bytes]) -> Floats:
    """GPS9 dates each fix, and GPS5 the first of a packet."""
    if b"GPS9" in stream:
        return _YEAR_2000_S + values[:, 5] * DAY_S + values[:, 6]
    utc_s = np.full(len(values), np.nan)
    with suppress(KeyError, ValueError):
        moment = datetime.strptime(stream[b"GPSU"].decode(), "%y%m%d%H%M%S.%f")
        utc_s[:1] = moment.replace(tzinfo=UTC).timestamp()
    return utc_s


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """GPMF is a key, a type, a size and a count, then the value padded to four bytes."""
    offset = 0
    while offset + 8 <= len(data):
        key, size, count = struct.unpack_from(">4sxBH", data, offset)
        yield key, data[offset + 8 : offset + 8 + size * count]
        offset += 8 + (size * count + 3) // 4 * 4
