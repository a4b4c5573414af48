"""BlackVue, which keeps NMEA sentences in the file's padding."""

from dataclasses import replace

from roadsight.gps.embedded.source import Source
from roadsight.gps.nmea import parse_nmea
from roadsight.gps.track import Log
from roadsight.recordings.boxes import find_boxes

_MOST_BYTES = 16 << 20


def read(source: Source) -> Log | None:
    for padding in source.boxes(b"free"):
        for box in find_boxes(source.file, b"gps ", inside=padding):
            if log := parse_nmea(box.read(source.file, _MOST_BYTES)):
                return replace(log, of_one_video=True)
    return None
