"""Thinkware and others that write NMEA as subtitles, and DJI, which writes its own captions."""

import re

from roadsight.gps.embedded.source import Source
from roadsight.gps.nmea import parse_sentence
from roadsight.gps.records import playback_log
from roadsight.gps.srt import caption_fix
from roadsight.gps.track import Log

_RMC = re.compile(rb"G[A-Z]RMC,[\w.,-]{0,120}(?:\*\w\w)?")


def read(source: Source) -> Log | None:
    for stream in source.container.streams.subtitles:
        fixes = ((one.time_s, parse(one.data)) for one in source.samples(stream))
        if log := playback_log([(time_s, *fix) for time_s, fix in fixes if fix]):
            return log
    return None


def parse(caption: bytes) -> tuple[float, ...] | None:
    """Latitude, longitude, speed and UTC, or None if the caption is not about GPS."""
    if sentence := _RMC.search(caption):
        midnight_s, of_day_s, *fix = parse_sentence(f"${sentence[0].decode()}", checksummed=False)
        return *fix, midnight_s + of_day_s
    return caption_fix(caption.decode("latin-1"))
