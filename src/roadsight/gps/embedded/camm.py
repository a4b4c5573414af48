"""Google's camera motion metadata, which 360-degree cameras and Mapillary's tools write."""

import math
import struct

from roadsight.gps.embedded.source import Source
from roadsight.gps.records import NO_FIX, playback_log
from roadsight.gps.track import Log
from roadsight.recordings.container import creation_time_s

_POSITION = struct.Struct("<4x2d")
_FULL_FIX = struct.Struct("<4xdi2d12x2f")
_GPS_EPOCH_S = 315_964_800
_LEAP_SECONDS = 18
_YEAR_S = 365 * 86_400
_FIRST_CAMERAS_S = 40 * _YEAR_S


def read(source: Source) -> Log | None:
    if (stream := source.track(b"camm")) is None:
        return None
    latest_s = source.path.stat().st_mtime
    if (created_s := creation_time_s(source.container)) and created_s > _FIRST_CAMERAS_S:
        latest_s = created_s
    fixes = ((one.time_s, parse(one.data, latest_s)) for one in source.samples(stream))
    return playback_log([(time_s, *fix) for time_s, fix in fixes if fix])


def parse(sample: bytes, latest_s: float = math.inf) -> tuple[float, ...] | None:
    """Latitude, longitude, speed and UTC, or None for another sensor's sample."""
    kind = int.from_bytes(sample[2:4], "little")
    if kind == 5 and len(sample) >= _POSITION.size:
        return *_POSITION.unpack_from(sample), math.nan, math.nan
    if kind != 6 or len(sample) < _FULL_FIX.size:
        return None
    time_s, lock, latitude, longitude, east, north = _FULL_FIX.unpack_from(sample)
    if lock < 2:
        return NO_FIX
    # The standard counts from 1980, but many cameras count from 1970, which would be in the future.
    if time_s + _GPS_EPOCH_S < latest_s + _YEAR_S:
        time_s = time_s + _GPS_EPOCH_S - _LEAP_SECONDS if time_s > 0 else math.nan
    # Writers that know no velocity give zeros.
    return latitude, longitude, math.hypot(east, north) or math.nan, time_s
