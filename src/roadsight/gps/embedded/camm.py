"""Google's camera motion metadata, which 360-degree cameras and Mapillary's tools write."""

import math
import struct

from roadsight.gps.embedded.source import Source
from roadsight.gps.records import NO_FIX, playback_log
from roadsight.gps.track import Log

_POSITION = struct.Struct("<4x2d")
_FULL_FIX = struct.Struct("<4xdi2d12x2f")
_GPS_EPOCH_S = 315_964_800
_LEAP_SECONDS = 18
# The standard counts from 1980, but many cameras count from 1970. This is mid-2016 by the second
# count and mid-2026 by the first, so from then on only the video's own date can tell them apart.
_FIRST_UNIX_S = 1_467_000_000


def read(source: Source) -> Log | None:
    if (stream := source.track(b"camm")) is None:
        return None
    year = source.container.metadata.get("creation_time", "")[:4]
    made_s = (int(year) - 1970) * 365.25 * 86_400 if year.isdecimal() and year > "2010" else None
    fixes = ((one.time_s, parse(one.data, made_s)) for one in source.samples(stream))
    return playback_log([(time_s, *fix) for time_s, fix in fixes if fix])


def parse(sample: bytes, made_s: float | None = None) -> tuple[float, ...] | None:
    """Latitude, longitude, speed and UTC, or None for another sensor's sample."""
    kind = int.from_bytes(sample[2:4], "little")
    if kind == 5 and len(sample) >= _POSITION.size:
        return *_POSITION.unpack_from(sample), math.nan, math.nan
    if kind != 6 or len(sample) < _FULL_FIX.size:
        return None
    time_s, lock, latitude, longitude, east, north = _FULL_FIX.unpack_from(sample)
    if lock < 2:
        return NO_FIX
    if time_s < (_FIRST_UNIX_S if made_s is None else made_s - _GPS_EPOCH_S / 2):
        time_s = time_s + _GPS_EPOCH_S - _LEAP_SECONDS if time_s > 0 else math.nan
    # Writers that know no velocity give zeros.
    return latitude, longitude, math.hypot(east, north) or math.nan, time_s
