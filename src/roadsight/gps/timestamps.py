"""A GPS table's times, in the spellings that loggers and spreadsheets give them."""

from contextlib import suppress
from datetime import UTC
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser

from roadsight.core.model import Floats
from roadsight.gps.track import DAY_S, Clock
from roadsight.tables.table import Table
from roadsight.tables.times import iso_seconds

_SPREADSHEET_DAYS_TO_1970 = 25_569
_TIME_IN_TEXT = (
    r"(?i)^(?P<before>.*?)(?<![\d:])(?P<hours>\d\d?):(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,]\d+)?)"
    r"\s*(?:(?P<half>[ap])\.? ?m\b\.?)?\s*(?:Z\b|UTC|GMT)?"
    r"(?:(?P<zone_hours>[+-]\d\d):?(?P<zone_minutes>\d\d)?\b)?(?P<after>.*)$"
)
_DATE_ORDERS = ({"dayfirst": True}, {"dayfirst": False}, {"yearfirst": True})


class Times(NamedTuple):
    seconds: Floats
    clock: Clock
    other_dates_s: tuple[float, ...] = ()
    is_utc: bool = False
    """A date that names no zone may be local."""


def are_times(cells: pd.Series) -> np.ndarray:
    """Which cells are spelled like most of the column: as times with seconds, or as numbers."""
    written = cells.str.contains(r"\d:\d\d:\d\d|^20\d{6}[T_ ]?\d{6}Z?$").to_numpy(bool)
    counted = cells.str.fullmatch(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?").to_numpy(bool)
    return written if written.sum() >= counted.sum() else counted


def unix_seconds(counts: Floats) -> Floats:
    """Milliseconds since 1970, or finer units, as seconds."""
    return counts / 1000.0 ** np.digitize(counts, [1e11, 1e14, 1e17])


def read_times(table: Table, column: str) -> Times:
    text = table.text(column)
    zoned = bool(text.str.contains(r"(?i)\d ?Z\b|UTC|GMT|:[\d.,]+ ?[+-]\d\d").all())
    if column == "frame":
        return Times(table.numbers(column), "frames")
    if text.str.match(r"\d{4}[-/]\d\d[-/]\d\d").all():
        seconds = iso_seconds(text)
        if np.isfinite(seconds).all():
            return Times(seconds, "epoch", is_utc=zoned)
    if text.str.fullmatch(r"20\d{6}[T_ ]?\d{6}Z?").all():
        text = text.str.replace(r"(\d{8})\D?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4", regex=True)
    if not text.str.contains(":").any():
        return _counted(table.numbers(column) / (1000 if column.endswith("_ms") else 1))
    if table.has("date") and text.str.fullmatch(r"(?i)\d\d?:[\d:., apmz]*").all():
        text = table.text("date") + " " + text

    parts = text.str.extract(_TIME_IN_TEXT).fillna("")
    table.refuse(parts["hours"] == "", column, "is not a time with hours, minutes and seconds")
    of_day = _seconds_of_day(parts)
    day, written = (parts["before"] + " " + parts["after"]).factorize()
    dates = written.str.replace(r"(?<=\d)T\s*$|[^0-9A-Za-z]+", " ", regex=True).str.strip()
    if (dates == "").all():
        return Times(np.unwrap(of_day, period=DAY_S), "time of day")
    readings = _midnights(dates)
    why = "has a date that cannot be read; write it as 2024-03-09"
    table.refuse(np.full(len(table), not readings), column, why)
    shifts_s = {other[0] - readings[0][0] for other in readings[1:]} - {0}
    return Times(readings[0][day] + of_day, "epoch", tuple(shifts_s), zoned)


def _seconds_of_day(parts: pd.DataFrame) -> Floats:
    hours, minutes, seconds, zone_hours, zone_minutes = (
        parts[name].str.replace(",", ".").replace("", "0").to_numpy(float)
        for name in ("hours", "minutes", "seconds", "zone_hours", "zone_minutes")
    )
    hours = np.where(parts["half"] == "", hours, hours % 12 + 12 * parts["half"].isin(["p", "P"]))
    zone_s = zone_hours * 3600 + np.copysign(zone_minutes, zone_hours) * 60
    return hours * 3600 + minutes * 60 + seconds - zone_s


def _counted(times: Floats) -> Times:
    times = unix_seconds(times)
    # No receiver logs a thousand fixes a second, so such steps are days.
    if 30_000 < times.min() < times.max() < 80_000 and np.median(np.diff(np.unique(times))) < 9e-4:
        return Times(((times - _SPREADSHEET_DAYS_TO_1970) * DAY_S).round(3), "epoch")
    return Times(times, "epoch", is_utc=True) if np.median(times) > 1e8 else Times(times, "video")


def _midnights(dates: pd.Index) -> list[Floats]:
    """Each way to read the dates that keeps them closest together, as a drive's are."""
    readings = []
    # Nobody writes the year, the day and then the month.
    orders = _DATE_ORDERS[-1:] if dates.str.match(r"\d{4}\b|\d{8}$").all() else _DATE_ORDERS
    for order in orders if dates.str.contains(r"\d.*\D.*\d|\d{6}").all() else ():
        with suppress(ValueError, OverflowError):
            days = (parser.parse(date, ignoretz=True, **order) for date in dates)
            readings.append(np.array([day.replace(tzinfo=UTC).timestamp() for day in days]))
    return [days for days in readings if np.ptp(days) == min(map(np.ptp, readings))]
