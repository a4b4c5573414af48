"""GPS logs in their own files: GPX, NMEA and tables."""

import re
from datetime import UTC
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.errors import InputError
from roadsight.model import Floats
from roadsight.recordings.gps.track import DAY_S, Clock, Log
from roadsight.tables import MAX_TABLE_BYTES, Table, read_table, read_text

_NMEA_SUFFIXES = (".nmea", ".nma", ".gps")
SUFFIXES = (".gpx", *_NMEA_SUFFIXES, ".csv", ".tsv", ".log", ".txt")
_SENTENCE = re.compile(rb"(?:\[(\d{12,14})\][ \t]*)?(\$[A-Z]{2}(?:RMC|GGA),[\w.,-]*(?:\*\w\w)?)")
_KNOT_MPS = 1852 / 3600
_TIME_COLUMNS = ("time_s", "time_ms", "timestamp", "time", "frame")
_SPEED_UNITS_MPS = {"speed_mps": 1.0, "speed_kmh": 1 / 3.6, "speed_mph": 0.44704}
_ALIASES = {
    "latitude": ["lat", "latitude_deg", "lat_deg", "gps_lat", "gps_latitude"],
    "longitude": ["lon", "lng", "long", "longitude_deg", "lon_deg", "gps_lon", "gps_longitude"],
    "time_s": ["t", "seconds", "elapsed_s", "seconds_elapsed", "timestamp_s"],
    "time_ms": ["timestamp_ms"],
    "timestamp": ["datetime", "date_time", "utc", "time_utc", "utc_time", "gps_time", "epoch"],
    "speed_mps": ["speed_m_s"],
    "speed_kmh": ["speed_km_h", "speed_kph"],
}


def read_log(path: Path) -> Log:
    if not path.is_file():
        raise InputError(f"{path}: there is no such GPS file.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_TABLE_BYTES >> 20} MB.")
    if path.suffix.lower() == ".gpx":
        return _read_gpx(path)
    if path.suffix.lower() in _NMEA_SUFFIXES or _SENTENCE.search(_opening(path)):
        return _read_nmea(path)
    return _read_gps_table(path)


def looks_like_log(path: Path) -> bool:
    """Tell a GPS log from other tables and notes that share a video's name."""
    if path.suffix.lower() in (".gpx", *_NMEA_SUFFIXES):
        return True
    opening = _opening(path)
    return bool(_SENTENCE.search(opening) or re.search(rb"(?i)(\b|_)lat(itude)?(\b|_)", opening))


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8192).replace(b"\0", b"")


def _read_gpx(path: Path) -> Log:
    import gpxpy

    try:
        gpx = gpxpy.parse(read_text(path).lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path}: the GPX cannot be read ({error}).") from None
    records = [
        (
            point.time.replace(tzinfo=point.time.tzinfo or UTC).timestamp(),
            None if point.type_of_gpx_fix == "none" else point.latitude,
            point.longitude,
            point.speed,
        )
        for point in gpx.walk(only_points=True)
        if point.time
    ]
    if not records:
        raise InputError(f"{path}: the GPX has no track points with times.")
    times, latitude, longitude, speed = np.array(records, float).T
    return Log(times, latitude, longitude, speed, "epoch")


def _read_nmea(path: Path) -> Log:
    # Cameras pad their files with zeros and leave stray bytes, so look only for whole sentences.
    found = _SENTENCE.findall(path.read_bytes().replace(b"\0", b""))
    # RMC has the date and speed, which GGA lacks.
    rmc = [match for match in found if match[1][3:6] == b"RMC"]
    found = rmc if 3 * len(rmc) > len(found) else [m for m in found if m[1][3:6] == b"GGA"]
    checksummed = 2 * sum(b"*" in sentence for _, sentence in found) > len(found)
    records = [
        (int(prefix) / 1000 if prefix else np.nan, *_parse_sentence(sentence.decode(), checksummed))
        for prefix, sentence in found
    ]
    camera, midnight, of_day, *values = np.array(records, float).reshape(-1, 6).T
    fixed = np.isfinite(of_day + values[0])
    if not fixed.any():
        if not found:
            raise InputError(f"{path}: there are no NMEA RMC or GGA sentences in this file.")
        nothing = np.full(1, np.nan)
        return Log(np.zeros(1), nothing, nothing, nothing, "video")
    timed = np.isfinite(of_day)
    # Before lock a receiver's clock may be anywhere; keep only times that lead up to the first fix.
    first = np.argmax(fixed)
    timed[:first] &= (of_day[first] - of_day[:first]) % DAY_S <= 2 * (first - np.arange(first)) + 2
    times = np.full(len(of_day), np.nan)
    times[timed] = np.unwrap(of_day[timed], period=DAY_S)
    dated = np.isfinite(midnight[fixed]).all()
    if dated:
        # Some receivers change the date a moment after the time; others skip whole days.
        days = np.round((midnight + of_day - times)[fixed] / DAY_S)
        days = pd.Series(days).rolling(7, center=True, min_periods=1).quantile(0.5, "nearest")
        times += DAY_S * np.interp(np.arange(len(times)), np.flatnonzero(fixed), days).round()
    prefixed = np.isfinite(camera[fixed]).any()
    if prefixed:
        times = np.where(fixed, times + np.nanmedian((camera - times)[fixed]), camera)
    known = np.isfinite(times)
    latitude, longitude, speed = (column[known] for column in values)
    clock: Clock = "epoch" if dated or prefixed else "time of day"
    return Log(times[known], latitude, longitude, speed, clock)


def _parse_sentence(sentence: str, checksummed: bool) -> tuple[float, ...]:
    """Return the date and the time of day in seconds, latitude, longitude and speed."""
    import pynmea2

    try:
        message = pynmea2.parse(sentence, check=checksummed)
        stamp, date = message.timestamp, getattr(message, "datestamp", None)
        of_day = stamp.hour * 3600 + stamp.minute * 60 + stamp.second + stamp.microsecond / 1e6
        midnight = (date.toordinal() - 719_163) * DAY_S if date else np.nan
        if not (message.is_valid and message.lat and message.lon_dir):
            return midnight, of_day, np.nan, np.nan, np.nan
        knots = getattr(message, "spd_over_grnd", None)
        speed = np.nan if knots is None else float(knots) * _KNOT_MPS
        return midnight, of_day, message.latitude, message.longitude, speed
    except (ValueError, AttributeError, TypeError):  # pynmea2 leaves a bad field as text or None
        return (np.nan,) * 5


def _read_gps_table(path: Path) -> Log:
    layouts = [(time, "latitude", "longitude") for time in _TIME_COLUMNS]
    table = read_table(path, *layouts, aliases=_ALIASES)
    table.cells.replace(r"(?i)^(nan|n/?a|null|none)$", "", regex=True, inplace=True)
    latitude = table.numbers("latitude", allow_empty=True)
    longitude = table.numbers("longitude", allow_empty=True)
    if np.mean((abs(latitude) > 90) | (abs(longitude) > 180)) > 0.5:
        raise InputError(f"{path}: positions must be decimal degrees, such as 50.8467 and -4.3525.")
    # A column named only `speed` has no known unit, so speed then comes from the positions.
    speed = np.full(len(table), np.nan)
    for column, unit in _SPEED_UNITS_MPS.items():
        if table.has(column):
            speed = table.numbers(column, allow_empty=True) * unit
    times, clock = _table_times(table)
    return Log(times, latitude, longitude, speed, clock)


def _table_times(table: Table) -> tuple[Floats, Clock]:
    column = table.layout[0]
    text = table.text(column)
    if column == "frame":
        return table.numbers(column), "frames"
    if not text.str.contains(":").any():
        times = table.numbers(column) / (1000 if column == "time_ms" else 1)
        while np.median(times) > 1e11:  # milliseconds, or finer, since 1970
            times = times / 1000
        return times, "epoch" if np.median(times) > 1e8 else "video"
    if column == "time" and table.has("date") and text.str.match(r"\d\d?:").all():
        text = table.text("date") + " " + text
    if text.str.match(r"\d{4}[-/]\d\d[-/]\d\d").all():
        moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        if moments.notna().all():
            return (moments - pd.Timestamp(0, tz=UTC)).dt.total_seconds().to_numpy(), "epoch"
    # 01/02/2024 is ambiguous, and the time of day is enough to align a log.
    clock = text.str.extract(r"(?i)(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)\s*([ap]m)?")
    table.refuse(clock[0].isna(), column, "is not a time with hours, minutes and seconds")
    hours, half = clock[0].astype(float), clock[3].str.lower()
    hours = hours.where(half.isna(), hours % 12 + 12 * (half == "pm"))
    seconds = (
        hours * 3600 + clock[1].astype(float) * 60 + clock[2].str.replace(",", ".").astype(float)
    )
    return np.unwrap(seconds.to_numpy(), period=DAY_S), "time of day"
