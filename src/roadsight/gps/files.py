"""Telling which kind of GPS log a file is."""

import re
from collections.abc import Callable
from pathlib import Path

from roadsight.core.errors import InputError, cause_of
from roadsight.core.text_files import check_size
from roadsight.gps import card_log
from roadsight.gps.fit import read_fit
from roadsight.gps.geojson import read_geojson
from roadsight.gps.gpx import read_gpx
from roadsight.gps.nmea import SENTENCE, read_nmea
from roadsight.gps.srt import read_srt
from roadsight.gps.table import read_gps_table
from roadsight.gps.track import Log
from roadsight.gps.xml_tracks import read_kml, read_tcx

ONLY_FOR_GPS: dict[str, Callable[[Path], Log]] = {
    ".gpx": read_gpx,
    **dict.fromkeys((".nmea", ".nma", ".gps"), read_nmea),
    ".fit": read_fit,
    ".tcx": read_tcx,
    ".kml": read_kml,
    ".geojson": read_geojson,
}
_READERS = ONLY_FOR_GPS | {".srt": read_srt, ".json": read_geojson}
SUFFIXES = (*ONLY_FOR_GPS, ".csv", ".tsv", ".log", ".txt", ".srt")
_POSITIONS = re.compile(rb"(?i)(\b|_)lat(itude)?(\b|_)|GPS ?\(-?\d")


def read_log(path: Path) -> Log:
    try:
        check_size(path)
        if path.suffix.lower() not in ONLY_FOR_GPS and SENTENCE.search(_opening(path)):
            return read_nmea(path)
        return _READERS.get(path.suffix.lower(), read_gps_table)(path)
    except InputError, Warning:
        raise
    except Exception as error:  # no log may cost a run its scores
        raise InputError(f"{path}: the log cannot be read ({cause_of(error)}).") from None


def looks_like_log(path: Path) -> bool:
    """Tell a GPS log from other tables, notes and subtitles."""
    if path.suffix.lower() in ONLY_FOR_GPS:
        return True
    opening = _opening(path)
    return bool(SENTENCE.search(opening) or _POSITIONS.search(opening))


def is_card_log(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and bool(card_log.ROW.search(_opening(path)))


def _opening(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(8192).replace(b"\0", b"")
    except OSError:
        return b""
