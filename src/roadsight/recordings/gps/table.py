"""GPS logs saved as tables."""

from datetime import UTC
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.errors import InputError
from roadsight.model import Floats
from roadsight.recordings.gps.track import DAY_S, MPH_MPS, Clock, Log
from roadsight.tables.reader import read_table
from roadsight.tables.table import Table

_TIME_COLUMNS = ("time_s", "time_ms", "timestamp", "time", "frame")
_SPEED_UNITS_MPS = {"speed_mps": 1.0, "speed_kmh": 1 / 3.6, "speed_mph": MPH_MPS}
_ALIASES = {
    "latitude": ["lat", "latitude_deg", "lat_deg", "gps_lat", "gps_latitude"],
    "longitude": ["lon", "lng", "long", "longitude_deg", "lon_deg", "gps_lon", "gps_longitude"],
    "time_s": ["t", "seconds", "elapsed_s", "seconds_elapsed", "timestamp_s"],
    "time_ms": ["timestamp_ms"],
    "timestamp": ["datetime", "date_time", "utc", "time_utc", "utc_time", "gps_time", "epoch"],
    "speed_mps": ["speed_m_s"],
    "speed_kmh": ["speed_km_h", "speed_kph"],
}


def read_gps_table(path: Path) -> Log:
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
