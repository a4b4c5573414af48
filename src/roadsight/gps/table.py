"""GPS logs saved as tables."""

from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.gps.timestamps import read_times
from roadsight.gps.track import MPH_MPS, Log
from roadsight.tables.reader import read_table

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
    latitude = table.numbers("latitude", allow_empty=True)
    longitude = table.numbers("longitude", allow_empty=True)
    if np.mean((abs(latitude) > 90) | (abs(longitude) > 180)) > 0.5:
        raise InputError(f"{path}: positions must be decimal degrees, such as 50.8467 and -4.3525.")
    # A column named only `speed` has no known unit, so speed then comes from the positions.
    speed = np.full(len(table), np.nan)
    for column, unit in _SPEED_UNITS_MPS.items():
        if table.has(column):
            speed = table.numbers(column, allow_empty=True) * unit
    times = read_times(table, table.layout[0])
    return Log(times.seconds, latitude, longitude, speed, times.clock, times.other_dates_s)
