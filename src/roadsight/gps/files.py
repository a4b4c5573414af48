"""Telling which kind of GPS log a file is."""

import re
from pathlib import Path

from roadsight.core.text_files import check_size
from roadsight.gps.gpx import read_gpx
from roadsight.gps.nmea import SENTENCE, read_nmea
from roadsight.gps.table import read_gps_table
from roadsight.gps.track import Log

_NMEA_SUFFIXES = (".nmea", ".nma", ".gps")
SUFFIXES = (".gpx", *_NMEA_SUFFIXES, ".csv", ".tsv", ".log", ".txt")


def read_log(path: Path) -> Log:
    check_size(path)
    if path.suffix.lower() == ".gpx":
        return read_gpx(path)
    if path.suffix.lower() in _NMEA_SUFFIXES or SENTENCE.search(_opening(path)):
        return read_nmea(path)
    return read_gps_table(path)


def looks_like_log(path: Path) -> bool:
    """Tell a GPS log from other tables and notes that share a video's name."""
    if path.suffix.lower() in (".gpx", *_NMEA_SUFFIXES):
        return True
    opening = _opening(path)
    return bool(SENTENCE.search(opening) or re.search(rb"(?i)(\b|_)lat(itude)?(\b|_)", opening))


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8192).replace(b"\0", b"")
