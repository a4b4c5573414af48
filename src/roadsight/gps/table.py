"""GPS logs saved as tables."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.gps.timestamps import Times, are_times, read_times
from roadsight.gps.track import KNOT_MPS, MPH_MPS, Log
from roadsight.tables.reader import read_table
from roadsight.tables.table import Table, blank_if_missing, column_key

_VIDEO_TIMES = ("time_s", "time_ms")
_UTC_TIMES = ("utc", "time_utc", "utc_time", "timestamp_utc", "datetime_utc", "date_time_utc")
_TIME_COLUMNS = (
    *(*_VIDEO_TIMES, "t", "seconds", "elapsed_s", "seconds_elapsed", "timestamp_s", "timestamp_ms"),
    *("time_sec", "time_seconds"),
    *("timestamp", "datetime", "date_time", *_UTC_TIMES, "gps_time", "epoch", "unix_time"),
    *("time", "frame"),
)
_SPEED_UNITS_MPS = {
    **dict.fromkeys(("mps", "m_s"), 1.0),
    **dict.fromkeys(("kmh", "km_h", "kph"), 1 / 3.6),
    **dict.fromkeys(("kn", "kt", "knots"), KNOT_MPS),
    "mph": MPH_MPS,
}
_ALIASES = {
    "latitude": ["lat", "latitude_deg", "lat_deg", "gps_lat", "gps_latitude"],
    "longitude": ["lon", "lng", "long", "longitude_deg", "lon_deg", "gps_lon", "gps_longitude"],
}
_HEMISPHERES = {"latitude": ("(lat_)?n_?s", "s|south"), "longitude": ("(lon_)?e_?w", "w|west")}


def read_gps_table(path: Path) -> Log:
    whole = read_table(path, tuple(_ALIASES), aliases=_ALIASES)
    column, table, times = _best_clock(whole)
    # What stands in a first row that has no time is its column's unit.
    units = {} if table.cells.index[0] == whole.cells.index[0] else whole.cells.iloc[0].to_dict()
    units = {name: column_key(str(unit)) for name, unit in units.items()}
    if times.clock == "video" and units.get(column) == "ms" and not column.endswith("_ms"):
        times = times._replace(seconds=times.seconds / 1000)
    latitude, longitude = (_degrees(table, name) for name in _ALIASES)
    placed = np.isfinite(latitude + longitude)
    written = blank_if_missing(table.text("latitude", allow_empty=True)).to_numpy() != ""
    off_earth = (abs(latitude) > 90) | (abs(longitude) > 180)
    if off_earth.sum() > placed.sum() / 2 or (written.any() and not placed.any()):
        raise InputError(f"{path}: positions must be decimal degrees, such as 50.8467 and -4.3525.")
    skipped = len(whole) - len(table) + int((written & ~placed).sum())
    notice = f"{path}: skipped {skipped} of {len(whole)} rows that hold no time or no position."
    is_utc = times.is_utc or column in _UTC_TIMES or units.get(column) in ("utc", "gmt")
    return Log(
        times.seconds,
        latitude,
        longitude,
        _speed_mps(table, units),
        times.clock,
        times.other_dates_s,
        utc_ahead_s=0.0 if is_utc and times.clock == "epoch" else None,
        video_start_s=None if times.clock == "video" else _video_start_s(table, times),
        notice=notice if skipped else "",
    )


def _degrees(table: Table, column: str) -> Floats:
    """Some loggers give the hemisphere a column of its own."""
    degrees, (names, negative) = table.numbers(column, lenient=True), _HEMISPHERES[column]
    for name in table.cells.filter(regex=f"^({names}|(gps_?)?{column[:3]}\\w*(ref|dir|hem)\\w*)$"):
        is_negative = table.cells[name].str.fullmatch(negative, case=False)
        degrees = np.where(is_negative, -abs(degrees), degrees)
    return degrees


def _best_clock(table: Table) -> tuple[str, Table, Times]:
    """A clock if the table has one: a logger's elapsed time need not start with the video."""
    readings, errors = [], []
    for column in filter(table.has, _TIME_COLUMNS):
        timed = are_times(table.text(column, allow_empty=True))
        # If few cells are times, the error about the first other one says more.
        kept = replace(table, cells=table.cells[timed]) if timed.mean() >= 0.5 else table
        try:
            readings.append((column, kept, read_times(kept, column)))
        except InputError as error:
            errors.append(error)
    if not readings:
        needed = "a column of times is needed, such as timestamp, time, time_s or frame"
        raise next(iter(errors), InputError(f"{table.path}: {needed}."))
    return min(readings, key=lambda one: (one[2].clock != "epoch", one[2].clock != "time of day"))


def _video_start_s(table: Table, times: Times) -> float | None:
    for column in filter(table.has, _VIDEO_TIMES):
        with suppress(InputError):
            elapsed = read_times(table, column)
            if elapsed.clock == "video":
                return float(np.median(times.seconds - elapsed.seconds))
    return None


def _speed_mps(table: Table, units: dict[object, str]) -> Floats:
    """A column of no known unit is left alone, and speed then comes from the positions."""
    for unit, factor in _SPEED_UNITS_MPS.items():
        column = "speed" if units.get("speed") == unit else f"speed_{unit}"
        if table.has(column):
            return table.numbers(column, lenient=True) * factor
    return np.full(len(table), np.nan)
