"""Cameras on Novatek's chips, such as Viofo's. A record a second, in MP4 or in TS."""

import math
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import BinaryIO

import numpy as np

from roadsight.gps.embedded.source import Source
from roadsight.gps.records import NO_FIX, own_log
from roadsight.gps.track import KNOT_MPS, Log, step_lengths_m

_RECORD = struct.Struct("<6Ix2cx3f")
_LOCKED = re.compile(rb"(?s)(?:.\0\0\0){3}..\0\0(?:.\0\0\0){2}A[NS][EW].{13}")
_BLOCK_BYTES = 368
_MOST_RECORDS = 200_000
_TS_PACKET, _TS_SYNC, _GPS_PID = 188, 0x47, 0x300
_TS_READ_BYTES = _TS_PACKET * 20_000


def read(source: Source) -> Log | None:
    is_ts = source.container.format.name == "mpegts"
    return parse_blocks(ts_blocks(source.file) if is_ts else _mp4_blocks(source))


def parse_blocks(blocks: Iterable[bytes]) -> Log | None:
    log = own_log([_parse(block) for block in islice(blocks, _MOST_RECORDS)])
    return log if log and _speeds_agree(log) else None


def _parse(block: bytes) -> tuple[float, ...]:
    """Makers put the record at different places in the block."""
    if found := _LOCKED.search(block):
        *clock, year, month, day, north, east, latitude, longitude, knots = _RECORD.unpack(found[0])
        with suppress(ValueError):
            hour, minute, second = clock
            moment = datetime(2000 + year % 100, month, day, hour, minute, second, tzinfo=UTC)
            place = _degrees(latitude, north == b"S"), _degrees(longitude, east == b"W")
            return *place, knots * KNOT_MPS, moment.timestamp()
    return NO_FIX


def _degrees(degrees_and_minutes: float, negative: bool) -> float:
    degrees, minutes = divmod(abs(degrees_and_minutes), 100)
    return (degrees + minutes / 60) * (-1 if negative else 1) if minutes <= 60 else math.nan


def _speeds_agree(log: Log) -> bool:
    """Some makers scramble the position, which then does not move at the logged speed."""
    with np.errstate(all="ignore"):
        moved_mps = step_lengths_m(log.latitude, log.longitude) / np.diff(log.times_s)
        ratios = (moved_mps / log.speed_mps[1:])[log.speed_mps[1:] > 5]
    ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
    return len(ratios) < 5 or bool(0.4 < np.median(ratios) < 1.8)


def _mp4_blocks(source: Source) -> Iterator[bytes]:
    for box in source.boxes(b"moov", b"gps "):
        index = box.read(source.file, 8 + 8 * _MOST_RECORDS)
        for place, _ in struct.iter_unpack(">II", index[8 : len(index) // 8 * 8]):
            source.file.seek(place)
            yield source.file.read(_BLOCK_BYTES)


def ts_blocks(file: BinaryIO) -> Iterator[bytes]:
    """The start of each message of the GPS stream, which the file's table does not list."""
    block = b""
    file.seek(0)
    while data := file.read(_TS_READ_BYTES):
        whole = np.frombuffer(data, np.uint8, len(data) // _TS_PACKET * _TS_PACKET)
        packets = whole.reshape(-1, _TS_PACKET)
        streams = (packets[:, 1].astype(int) & 0x1F) << 8 | packets[:, 2]
        for packet in map(bytes, packets[(packets[:, 0] == _TS_SYNC) & (streams == _GPS_PID)]):
            if packet[1] & 0x40 and block:
                yield block
                block = b""
            block = (block + packet[5 + packet[4] if packet[3] & 0x20 else 4 :])[:_BLOCK_BYTES]
    if block:
        yield block
