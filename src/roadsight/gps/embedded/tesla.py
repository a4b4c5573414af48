"""TeslaCam, which puts a protocol buffer in an SEI message before each frame."""

import math
import re
import struct
from collections.abc import Iterator

from roadsight.gps.embedded.source import Source
from roadsight.gps.records import playback_log
from roadsight.gps.track import Log

_MESSAGE = re.compile(rb"(?s)(\0\0[\0\x01].)(?:\x06|\x4e\x01)\x05.B{1,16}i")
_FRAME_HEAD_BYTES = 2048
_FRAMES_LOOKED_AT = 30
_SPEED, _LATITUDE, _LONGITUDE = 4, 11, 12
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")
_FLOATS = {1: struct.Struct("<d"), 5: struct.Struct("<f")}


def read(source: Source) -> Log | None:
    if not source.is_mp4:
        return None
    stream = source.container.streams.video[0]
    # A parked car writes no messages, so look all through the file.
    for entry in stream.index_entries[:: len(stream.index_entries) // _FRAMES_LOOKED_AT + 1]:
        source.file.seek(max(entry.pos, 0))
        if parse(source.file.read(_FRAME_HEAD_BYTES)):
            fixes = ((one.time_s, parse(one.data)) for one in source.samples(stream))
            return playback_log([(time_s, *fix) for time_s, fix in fixes if fix])
    return None


def parse(frame: bytes) -> tuple[float, ...] | None:
    """Latitude, longitude, speed and an unknown UTC, or None if the frame has no message."""
    if not (found := _MESSAGE.search(frame, 0, _FRAME_HEAD_BYTES)):
        return None
    last = found.end(1) + int.from_bytes(found[1]) - 1
    fields = dict(_floats(frame[found.end() : last].replace(b"\0\0\x03", b"\0\0")))
    # A field that is zero is left out.
    latitude, longitude, speed = (fields.get(key, 0.0) for key in (_LATITUDE, _LONGITUDE, _SPEED))
    return latitude, longitude, abs(speed), math.nan


def _floats(message: bytes) -> Iterator[tuple[int, float]]:
    at = 0
    while key := _VARINT.match(message, at):
        number, kind, at = key[0][0] >> 3, key[0][0] & 7, key.end()
        if kind in _FLOATS and at + _FLOATS[kind].size <= len(message):
            yield number, _FLOATS[kind].unpack_from(message, at)[0]
            at += _FLOATS[kind].size
        elif kind == 0 and (value := _VARINT.match(message, at)):
            at = value.end()
        else:
            return
